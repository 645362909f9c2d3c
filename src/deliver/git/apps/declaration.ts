import { posix } from 'node:path';
import { equal } from '../../../core/base/json.js';
import type { AnyObject } from '../../../core/kube/identity.js';
import type { Hold } from '../../../core/plan/plan.js';
import { listAt, mapAt, textAt } from '../../../core/yaml/location.js';
import { withTemplate } from '../../controllers/argocd/application-set.js';
import { APP_KINDS, APPLICATION_SET, type AppRef, argoSourcesOf } from '../../owners/apps.js';
import { nameOfApp, setNameOf } from './app.js';
import { type Declaration, within } from './place.js';
import type { Surroundings } from './surroundings.js';

/** The folders and charts that an app names. Two declarations of one name are told apart by these. */
function locationsOf(app: AnyObject): string[] {
  const sources = app.kind === 'Application' ? argoSourcesOf(app).map(({ source }) => source) : [mapAt(app, 'spec')];
  return sources.map((source) =>
    posix.join(
      '.',
      textAt(source, 'path') ??
        textAt(source, 'chart') ??
        textAt(source, 'chart', 'spec', 'chart') ??
        textAt(source, 'chartRef', 'name') ??
        '',
      '.',
    ),
  );
}

/** Environments often share a name and a chart, and differ only in their values files or their destination. */
export function isSameApp(one: AnyObject, other: AnyObject): boolean {
  const signatureOf = (app: AnyObject) => [
    locationsOf(app),
    app.kind === 'Application' ? argoSourcesOf(app).map(({ source }) => listAt(source, 'helm', 'valueFiles')) : [],
    mapAt(app, 'spec', 'destination'),
  ];
  return equal(signatureOf(one), signatureOf(other));
}

/** An app as Git has it, since that may be ahead of the state and has the inline values. Failing that, as the state has it. */
export function declarationOf(ref: AppRef, around: Surroundings): Declaration | undefined {
  const { app, parentBuild } = around;
  const setName = setNameOf(app);
  const [kind, name] = setName ? [APPLICATION_SET, setName] : [APP_KINDS[ref.kind], ref.name];
  // A snapshot of format 1 does not have the chart of a release.
  const known =
    ref.facts && !setName && (ref.kind !== 'HelmRelease' || locationsOf(ref.facts)[0] !== '.')
      ? locationsOf(ref.facts)
      : undefined;
  const failure = parentBuild?.failures[0]?.hold;
  // A parent may patch what a file says, so the file alone counts only without a parent in this repository.
  const maySearch = !failure || !app.parent?.ref?.facts || failure.reason === 'other-repository';
  const search = (fits: (value: AnyObject) => boolean) =>
    maySearch ? around.inRepository(kind, name, ref.namespace, ({ value }) => fits(value)) : undefined;
  const found: Declaration | undefined =
    around.inParent(kind, name, ref.namespace) ??
    search((value) => !known || equal(locationsOf(value), known)) ??
    search((value) => Boolean(known && ref.facts && isSameApp(ref.facts, value)));

  if (!found) return ref.facts && { value: ref.facts, obstacle: failure ?? undeclared(nameOfApp(app)) };
  if (!setName || !ref.facts) return found;
  const { value, unread } = withTemplate(ref.facts, found.value);
  return { value, place: within(found.place, 'spec', 'template'), unread: [...(found.unread ?? []), ...unread] };
}

function undeclared(app: string): Hold {
  return {
    reason: 'not-rendered',
    message: `No file of this repository, or more than one, declares ${app}. Commit its manifest, or make the change by hand.`,
  };
}
