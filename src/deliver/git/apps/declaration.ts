import { equal } from '../../../core/base/json.js';
import type { AnyObject } from '../../../core/kube/identity.js';
import { controllerOf } from '../../../core/kube/identity.js';
import { kindOf } from '../../../core/kube/kinds.js';
import type { Hold } from '../../../core/plan/plan.js';
import { appKindOf } from '../../controllers/catalog.js';
import type { AppRef } from '../../owners/apps.js';
import type { App } from './app.js';
import { nameOfApp } from './app.js';
import type { Declaration } from './place.js';
import type { Surroundings } from './surroundings.js';

/** The set that has made an app. If the state lacks that set, only its identity is known. */
export function setOf({ ref, site }: App): AnyObject | undefined {
  const maker = ref?.facts && controllerOf(ref.facts);
  if (!maker || kindOf(maker) !== appKindOf(ref).set?.kind) return undefined;
  const { apiVersion, kind, name } = maker;
  const { namespace } = ref;
  return site.facts.get(kindOf(maker), name, namespace) ?? { apiVersion, kind, metadata: { name, namespace } };
}

/** For an app without a folder, an entry under `sources` says where the app is declared, unless the entry maps values. */
export function isEntryOfParent({ ref, entry }: App): boolean {
  return Boolean(ref && appKindOf(ref).isDeclarationOnly) && !entry?.values;
}

/** Whether an object in Git declares an app of the state. Environments often share an app's name and its chart. */
export function isSameApp(ref: AppRef, declared: AnyObject): boolean {
  const kind = appKindOf(ref);
  const signatureOf = (app: AnyObject) => [kind.locationsOf(app), kind.variantOf?.(app)];
  return !ref.facts || equal(signatureOf(ref.facts), signatureOf(declared));
}

/** An app as Git has it, since that may be ahead of the state and has the inline values. Failing that, as the state has it. */
export function declarationOf(ref: AppRef, around: Surroundings): Declaration | undefined {
  const { app, parentBuild } = around;
  const [appKind, set] = [appKindOf(ref), setOf(app)];
  const [kind, name] = set ? [kindOf(set), set.metadata.name] : [ref.kind, ref.name];
  const known = ref.facts && !set ? appKind.locationsOf(ref.facts) : undefined;
  const failure = parentBuild?.failures[0]?.hold;
  // A parent app may patch the declaration. So if the parent's build fails here, the file alone cannot be trusted.
  const maySearch = !failure || !app.parent?.ref?.facts || failure.reason === 'other-repository';
  const search = (fits: (value: AnyObject) => boolean) =>
    maySearch ? around.inRepository(kind, name, ref.namespace, ({ value }) => fits(value)) : undefined;
  const found: Declaration | undefined =
    around.inParent(kind, name, ref.namespace) ??
    search((value) => !known || equal(appKind.locationsOf(value), known)) ??
    search((value) => known !== undefined && isSameApp(ref, value));

  if (!found) return ref.facts && { value: ref.facts, obstacle: failure ?? undeclared(nameOfApp(app)) };
  return (set && ref.facts && appKind.set?.declarationOf(ref.facts, found, around)) ?? found;
}

function undeclared(app: string): Hold {
  return {
    reason: 'not-rendered',
    message: `No file of this repository, or more than one, declares ${app}. Commit its manifest, or make the change by hand.`,
  };
}
