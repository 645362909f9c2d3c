import { isObject } from '../base/json.js';
import { annotationOf, HELM_RELEASE_NAME, LAST_APPLIED } from '../kube/annotations.js';
import { type AnyObject, controllerOf } from '../kube/identity.js';
import { kindOf } from '../kube/kinds.js';
import type { OwnerReference } from '../kube/types.js';
import { WORKLOAD_KINDS } from '../kube/workloads.js';
import type { Source } from '../settings/settings.js';
import type { AppFinder } from './app-finder.js';
import { type App, describeApp } from './apps.js';
import type { Sources } from './source/sources.js';

export interface GitOwner {
  readonly type: 'git';
  readonly app?: App;
  readonly source?: Source;
}

export type Owner =
  | { readonly type: 'operator'; readonly reference: Readonly<OwnerReference> }
  | GitOwner
  | { readonly type: 'helm'; readonly release: string }
  | { readonly type: 'kubectl' }
  | { readonly type: 'none' };

// These create their pods and claims, but never set their fields back.
const PASSIVE_CONTROLLERS: readonly string[] = [...WORKLOAD_KINDS, 'ReplicaSet', 'ReplicationController', 'Job'];

/** The first that fits wins. It goes by annotations, labels and references, since kubectl hides `managedFields`. */
export function ownerOf(object: AnyObject, apps: AppFinder, sources: Sources): Owner {
  const reference = controllerOf(object);
  const isPodOrClaim = object.kind === 'Pod' || object.kind === 'PersistentVolumeClaim';
  if (reference && !(isPodOrClaim && PASSIVE_CONTROLLERS.includes(kindOf(reference))))
    return { type: 'operator', reference };
  if (reference && object.kind === 'Pod') return { type: 'none' };

  const app = apps.appOf(object);
  const release = annotationOf(object, HELM_RELEASE_NAME);
  const isApplied = lastAppliedOf(object) !== undefined;
  const source = sources.entryFor(object, app, Boolean(app ?? release) || isApplied);
  if (app || source) return { type: 'git', app, source };
  if (release) return { type: 'helm', release };
  return { type: isApplied ? 'kubectl' : 'none' };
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
      return owner.app ? describeApp(owner.app) : `the source ${owner.source?.path}`;
    case 'helm':
      return `Helm release ${owner.release}`;
    case 'kubectl':
      return 'kubectl apply';
    case 'none':
      return 'nothing else';
  }
}
