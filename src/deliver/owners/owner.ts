import type { Store } from '../../cluster/store/store.js';
import { isObject } from '../../core/base/json.js';
import { annotationOf, HELM_RELEASE_NAME, LAST_APPLIED } from '../../core/kube/annotations.js';
import { type AnyObject, controllerOf, isKind, refOf } from '../../core/kube/identity.js';
import { kindOf } from '../../core/kube/kinds.js';
import { FIELD_MANAGERS, isController, KUBECTL_APPLY, managersOf } from '../../core/kube/managers.js';
import { WORKLOAD_KINDS } from '../../core/kube/workloads.js';
import { compileMatch, type Matcher } from '../../policy/define/match.js';
import type { SourceEntry } from '../../policy/settings/settings.js';
import { type AppRef, describeApp, isNamed } from './apps.js';
import type { Site } from './site.js';

export interface GitOwner {
  readonly type: 'git';
  readonly app?: AppRef;
  readonly entry?: SourceEntry;
}

export interface OperatorOwner {
  readonly type: 'operator';
  /** What a policy lists in `allowOwners`: the kind of the operator's resource or, if none is known, its own name. */
  readonly kind: string;
  readonly name?: string;
}

export type Owner =
  | OperatorOwner
  | GitOwner
  /** Some app of a GitOps controller, of which only its field manager tells. */
  | { readonly type: 'controller'; readonly manager: string }
  | { readonly type: 'helm'; readonly release: string }
  | { readonly type: 'kubectl' }
  | { readonly type: 'none' };

// These create their pods and claims, but never set their fields back.
const PASSIVE_CONTROLLERS: readonly string[] = [...WORKLOAD_KINDS, 'ReplicaSet', 'ReplicationController', 'Job'];

/** Whether the files under an entry of `sources` have an object's definition. */
export type Defines = (entry: SourceEntry, object: AnyObject) => boolean;

/** Tells the owners of a cluster's objects by references, annotations and labels, and by `managedFields` if the state has them. */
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
    const parent = store.operated.parentOf(object)?.resource;
    const reference = controllerOf(object) ?? (parent && refOf(parent));
    const isPodOrClaim = object.kind === 'Pod' || object.kind === 'PersistentVolumeClaim';
    if (reference && !(isPodOrClaim && PASSIVE_CONTROLLERS.includes(kindOf(reference))))
      return { type: 'operator', kind: kindOf(reference), name: reference.name };
    if (reference && object.kind === 'Pod') return { type: 'none' };

    const app = finder.appOf(object);
    const release = annotationOf(object, HELM_RELEASE_NAME);
    const isApplied =
      lastAppliedOf(object) !== undefined || managersOf(object).some(({ manager }) => manager === KUBECTL_APPLY);
    const manager = controllerManagerOf(object);
    const entry = entryFor(object, app, Boolean(app ?? release ?? manager) || isApplied);
    if (app || entry) return { type: 'git', app, entry };
    if (release) return { type: 'helm', release };
    if (manager) return { type: 'controller', manager };
    return isApplied ? { type: 'kubectl' } : (unreferencedOperatorOf(object, store) ?? { type: 'none' });
  };
}

function controllerManagerOf(object: AnyObject): string | undefined {
  // Before a sync that is refused, Argo CD takes over kubectl's fields. Those are still kubectl's.
  const isKubectls = lastAppliedOf(object) !== undefined;
  const found = managersOf(object).find(
    (entry) => isController(entry) && entry.fieldsV1 !== undefined && (entry.operation === 'Update' || !isKubectls),
  );
  // Argo CD leaves no tracking id on a namespace that it manages, but it does leave this.
  const isManaged =
    isKind(object, 'Namespace') && annotationOf(object, 'argocd.argoproj.io/sync-options') === 'ServerSideApply=true';
  return found?.manager ?? (isManaged ? FIELD_MANAGERS.argocd : undefined);
}

/** Some operators leave no controlling reference, so that a database outlives its resource. None sets a volume back. */
function unreferencedOperatorOf(object: AnyObject, store: Store): OperatorOwner | undefined {
  if (object.kind.startsWith('PersistentVolume')) return undefined;
  const reference = object.metadata.ownerReferences?.find((owner) => kindOf(owner).includes('.'));
  if (reference) return { type: 'operator', kind: kindOf(reference), name: reference.name };
  const described = store.operated.unseenOperatorOf(object);
  if (described) return { type: 'operator', kind: described.kind };
  const label = object.metadata.labels?.['app.kubernetes.io/managed-by'];
  return label && /operator/i.test(label) ? { type: 'operator', kind: label } : undefined;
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
      return owner.name ? `${owner.kind} ${owner.name}` : owner.kind;
    case 'controller':
      return `an app of ${owner.manager}`;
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
