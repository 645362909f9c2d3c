import { groupBy } from '../../core/base/collections.js';
import { listOf } from '../../core/base/words.js';
import { annotationOf, LAST_APPLIED } from '../../core/kube/annotations.js';
import { diffObjects } from '../../core/kube/diff.js';
import { formatPath, getField, withField } from '../../core/kube/field-path.js';
import { type AnyObject, idOf } from '../../core/kube/identity.js';
import { fitsRecorded } from '../../core/kube/left-out.js';
import { redact } from '../../core/kube/redact.js';
import { asTolerations, isTolerationsPath, withoutTolerations } from '../../core/kube/tolerations.js';
import { touches } from '../../core/plan/change.js';
import type { AppKind } from '../../deliver/controllers/app-kind.js';
import { APP_KINDS, appKindOf, controllerNamed } from '../../deliver/controllers/catalog.js';
import type { App } from '../../deliver/git/apps/app.js';
import { builtFor, type Renderer } from '../../deliver/git/build/renderer.js';
import { noiseOf } from '../../deliver/git/proof/proof.js';
import { differencesIn, isDerivedIn } from '../../deliver/git/proof/shifts.js';
import { ignoredIn } from '../../deliver/git/sync/inertia.js';
import type { Memory } from '../../memory/memory.js';
import type { Answer, DryRun, Verified } from './dry-run.js';
import { describeServerRefusal } from './refusal.js';
import type { DryRunResult } from './templates.js';
import { unplannedChanges } from './unplanned.js';

/** An object that was corrected in its app's source. */
export interface Edited {
  readonly memory: Memory;
  readonly live: AnyObject;
  readonly app: App;
}

export interface EditsVerified extends Verified {
  readonly results: DryRunResult[];
}

/** What Helm and the controllers add to an object that they apply. */
const OWNER_MARKS = [
  ...APP_KINDS.flatMap(({ marks }) => marks),
  ...['meta.helm.sh/release-name', 'meta.helm.sh/release-namespace'].map((key) => ['metadata', 'annotations', key]),
  ...['app.kubernetes.io/managed-by', 'app.kubernetes.io/instance'].map((key) => ['metadata', 'labels', key]),
];

/** Only under the field manager of an app's own kind does a dry run show what leaves the object. */
export function applierOf({ ref, site }: App): AppKind {
  return ref ? appKindOf(ref) : controllerNamed(site.settings.gitops.controller).syncKind;
}

/** A server-side dry run would keep a field that was applied client-side, although the app's own sync removes it. */
function losesFieldsClientSide({ memory, live }: Edited, { fieldManager }: AppKind): boolean {
  return (
    memory.fields.some(({ value }) => value === undefined) &&
    annotationOf(live, LAST_APPLIED) !== undefined &&
    !live.metadata.managedFields?.some(({ manager, operation }) => manager === fieldManager && operation === 'Apply')
  );
}

/** Whether the live object lacks a value that was written for it. */
export function isOutstanding({ fields }: Pick<Memory, 'fields'>, live: AnyObject): boolean {
  return fields.some(({ path, value }) => {
    const current = getField(live, path);
    if (isTolerationsPath(path)) return withoutTolerations(asTolerations(value), asTolerations(current)).length > 0;
    return !fitsRecorded(current, value) && touches(diffObjects(live, withField(live, path, value)), path);
  });
}

/** The fields that are neither what was reviewed nor what was written. */
function overtaken({ fields }: Memory, live: AnyObject): string[] {
  const safe = redact(live, () => [JSON.stringify(fields)]);
  return fields
    .filter(
      ({ path, value, was }) =>
        was &&
        ![was.value, value].some((known) => fitsRecorded(getField(safe, path), known)) &&
        isOutstanding({ fields: [{ path, value, policies: [] }] }, live),
    )
    .map(({ path }) => `${formatPath(path)} has changed since the correction was reviewed`);
}

/** Builds each object as its app does, and asks the API server what applying that would change. */
export async function verifyEdited(
  edited: readonly Edited[],
  renderer: Renderer,
  dryRun: DryRun,
): Promise<EditsVerified> {
  const { tree } = renderer.repository;
  const verified: EditsVerified = { failures: [], skipped: [], results: [] };
  const builds = await Promise.all(edited.map(async (one) => ({ ...one, build: await renderer.build(one.app, tree) })));
  const due = builds.flatMap(({ build, ...one }) => {
    const [built, subject, [failure]] = [builtFor(one.live, build), idOf(one.live), build.failures];
    const message = failure?.hold.message ?? 'its app no longer builds it';
    if (!built) verified[failure?.isBroken === false ? 'skipped' : 'failures'].push({ subject, message });
    if (!built || !isOutstanding(one.memory, one.live)) return [];
    if (built.unread.length === 0) return [{ ...one, built, build }];
    verified.skipped.push({ subject, message: `it cannot be built without ${listOf(built.unread)}` });
    return [];
  });

  const results = new Map<string, Answer>();
  for (const [applier, group] of groupBy(due, ({ app }) => applierOf(app))) {
    for (const [isClientSide, alike] of groupBy(group, (one) => losesFieldsClientSide(one, applier))) {
      const objects = alike.map(({ built, live }) =>
        withField(built.object, ['metadata', 'namespace'], live.metadata.namespace),
      );
      for (const [id, result] of await dryRun.apply(objects, applier, isClientSide)) results.set(id, result);
    }
  }
  for (const { memory, live, app, built, build } of due) {
    const [subject, after] = [idOf(live), results.get(idOf(live))];
    if (typeof after !== 'object') {
      verified.failures.push({ subject, message: describeServerRefusal(String(after), [live, built.object], memory) });
      continue;
    }
    const alongside = [...build.objects.values()].map(({ object }) => object);
    verified.results.push({ live, after, memory, alongside });
    const random = differencesIn(await noiseOf(app, tree, renderer), idOf(built.object));
    const leftAlone = ignoredIn(live, app);
    const explained = diffObjects(live, after).filter((one) => isDerivedIn(built, one) || leftAlone?.has(one.path));
    const ignored = [...OWNER_MARKS, ...[...explained, ...random].map(({ path }) => path)];
    for (const message of [...overtaken(memory, live), ...unplannedChanges(live, after, memory, ignored)])
      verified.failures.push({ subject, message });
  }
  return verified;
}
