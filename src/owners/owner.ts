import { isObject } from '../base/json.js';
import type { Store } from '../cluster/store.js';
import { annotationOf, HELM_RELEASE_NAME, LAST_APPLIED } from '../kube/annotations.js';
import { type AnyObject, controllerOf } from '../kube/identity.js';
import { kindOf } from '../kube/kinds.js';
import type { OwnerReference } from '../kube/types.js';
import { WORKLOAD_KINDS } from '../kube/workloads.js';
import { compileMatch, type Matcher } from '../policy/match.js';
import type { SourceEntry } from '../settings/settings.js';
import { type AppRef, describeApp, isNamed } from './apps.js';
import type { Site } from './site.js';

export interface GitOwner {
  readonly type: 'git';
  readonly app?: AppRef;
  readonly entry?: SourceEntry;
}

export type Owner =
  | { readonly type: 'operator'; readonly reference: Readonly<OwnerReference> }
  | GitOwner
  | { readonly type: 'helm'; readonly release: string }
  | { readonly type: 'kubectl' }
  | { readonly type: 'none' };

// These create their pods and claims, but never set their fields back.
const PASSIVE_CONTROLLERS: readonly string[] = [...WORKLOAD_KINDS, 'ReplicaSet', 'ReplicationController', 'Job'];

/** Whether the files under an entry of `sources` have an object's definition. */
export type Defines = (entry: SourceEntry, object: AnyObject) => boolean;

/** Tells the owners of a cluster's objects by annotations, labels and references, since kubectl hides `managedFields`. */
export function compileOwners(
  store: Store,
  { finder, settings }: Site,
  defines: Defines,
): (object: AnyObject) => Owner {
  const matchers = settings.sources.map((entry): [SourceEntry, Matcher] => [
    entry,
    compileMatch(entry.match ?? {}, store),
  ]);

  function entryFor(object: AnyObject, app: AppRef | undefined, isDeployed: boolean): SourceEntry | undefined {
    if (matchers.length === 0) return undefined;
    const apps = [app, app?.kind === 'HelmRelease' && app.facts ? finder.appOf(app.facts) : undefined];
    const fitting = matchers
      .filter(
        ([{ owner }, mismatchOf]) => (!owner || apps.some((one) => one && isNamed(one, owner))) && !mismatchOf(object),
      )
      .map(([entry]) => entry);
    // A `match` may be as wide as a namespace, so it takes what nobody deployed only if its files define that.
    const defining = fitting.find((entry) => defines(entry, object));
    return defining ?? (isDeployed ? (fitting.find(({ values }) => values) ?? fitting[0]) : undefined);
  }

  return (object) => {
    const reference = controllerOf(object);
    const isPodOrClaim = object.kind === 'Pod' || object.kind === 'PersistentVolumeClaim';
    if (reference && !(isPodOrClaim && PASSIVE_CONTROLLERS.includes(kindOf(reference))))
      return { type: 'operator', reference };
    if (reference && object.kind === 'Pod') return { type: 'none' };

    const app = finder.appOf(object);
    const release = annotationOf(object, HELM_RELEASE_NAME);
    const isApplied = lastAppliedOf(object) !== undefined;
    const entry = entryFor(object, app, Boolean(app ?? release) || isApplied);
    if (app || entry) return { type: 'git', app, entry };
    if (release) return { type: 'helm', release };
    return { type: isApplied ? 'kubectl' : 'none' };
  };
}

/** What `kubectl apply` last sent for this very object, or 'unreadable'. Operators copy the annotation to children. */
export function lastAppliedOf(object: AnyObject): AnyObject | 'unreadable' | undefined {
  const text = annotationOf(object, LAST_APPLIED);
  if (!text) return undefined;
  try {
    const applied = JSON.parse(text);
    if (!isObject(applied)) return 'unreadable';
    const isCopy = (applied.kind ?? object.kind) !== object.kind;
    return isCopy
      ? undefined
      : { metadata: { name: object.metadata.name }, ...applied, apiVersion: object.apiVersion, kind: object.kind };
  } catch {
    return 'unreadable';
  }
}

export function describeOwner(owner: Owner): string {
  switch (owner.type) {
    case 'operator':
      return `${kindOf(owner.reference)} ${owner.reference.name}`;
    case 'git':
      return owner.app ? describeApp(owner.app) : `the source ${owner.entry?.path}`;
    case 'helm':
      return `Helm release ${owner.release}`;
    case 'kubectl':
      return 'kubectl apply';
    case 'none':
      return 'nothing else';
  }
}
