import type { Store } from '../../cluster/store/store.js';
import { annotationOf, HELM_RELEASE_NAME } from '../../core/kube/annotations.js';
import type { AnyObject } from '../../core/kube/identity.js';
import { controllerOf, refOf } from '../../core/kube/identity.js';
import { kindOf } from '../../core/kube/kinds.js';
import { isController, KUBECTL_APPLY, managersOf } from '../../core/kube/managers.js';
import { WORKLOAD_KINDS } from '../../core/kube/workloads.js';
import type { Matcher } from '../../policy/define/match.js';
import { compileMatch } from '../../policy/define/match.js';
import type { SourceEntry } from '../../policy/settings/settings.js';
import { APP_KINDS, appKindOf } from '../controllers/catalog.js';
import { deployingAppOf } from './app-finder.js';
import type { AppRef } from './apps.js';
import { isNamed } from './apps.js';
import type { OperatorOwner, Owner } from './owner.js';
import { lastAppliedOf } from './owner.js';
import type { Site } from './site.js';

// These kinds create their pods and claims, but never undo a change to them.
const PASSIVE_CONTROLLERS: readonly string[] = [...WORKLOAD_KINDS, 'ReplicaSet', 'ReplicationController', 'Job'];

/** Whether the files under an entry of `sources` have an object's definition. */
export type Defines = (entry: SourceEntry, object: AnyObject) => boolean;

/** Tells the owners of a cluster's objects by references, annotations and labels, and by `managedFields` if the state has them. */
export function compileOwners(store: Store, site: Site, defines: Defines): (object: AnyObject) => Owner {
  const matchers = site.settings.sources.map((entry): [SourceEntry, Matcher] => [
    entry,
    compileMatch(entry.match ?? {}, store),
  ]);

  function entryFor(object: AnyObject, app: AppRef | undefined, isDeployed: boolean): SourceEntry | undefined {
    if (matchers.length === 0) return undefined;
    // An entry may also name the app that declares a release.
    const apps = [app, app?.facts && appKindOf(app).isDeclarationOnly ? deployingAppOf(app.facts, site) : undefined];
    const fitting = matchers
      .filter(
        ([{ owner }, mismatchOf]) => (!owner || apps.some((one) => one && isNamed(one, owner))) && !mismatchOf(object),
      )
      .map(([entry]) => entry);
    // A `match` may be as wide as a namespace, so an object that nobody has deployed needs a definition in the entry's files.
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

    const app = deployingAppOf(object, site);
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
  // Argo CD takes over kubectl's fields even before a sync that is then refused. Such fields still count as kubectl's.
  const isKubectls = lastAppliedOf(object) !== undefined;
  const found = managersOf(object).find(
    (entry) => isController(entry) && entry.fieldsV1 !== undefined && (entry.operation === 'Update' || !isKubectls),
  );
  return found?.manager ?? APP_KINDS.find((kind) => kind.isManagedUnmarked?.(object))?.fieldManager;
}

/** Some operators leave no controlling reference, so that a database outlives its resource. No operator undoes a change to a volume. */
function unreferencedOperatorOf(object: AnyObject, store: Store): OperatorOwner | undefined {
  if (object.kind.startsWith('PersistentVolume')) return undefined;
  const reference = object.metadata.ownerReferences?.find((owner) => kindOf(owner).includes('.'));
  if (reference) return { type: 'operator', kind: kindOf(reference), name: reference.name };
  const described = store.operated.unseenOperatorOf(object);
  if (described) return { type: 'operator', kind: described.kind };
  const label = object.metadata.labels?.['app.kubernetes.io/managed-by'];
  return label && /operator/i.test(label) ? { type: 'operator', kind: label } : undefined;
}
