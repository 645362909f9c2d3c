import { SKETCHED_KINDS, type SketchedKind } from '../cluster/sketches/kinds.js';
import { type Listing, type Need, need } from '../cluster/state/state.js';
import { controllerOf } from '../core/kube/identity.js';
import type { KubeObject } from '../core/kube/types.js';
import { AUTOSCALER_STATUS } from './place/new-nodes.js';

/** A restart reads these only in its own namespace. Pods take room from all others, so they are read everywhere. */
export const NAMESPACED: readonly SketchedKind[] = [
  'PersistentVolumeClaim',
  'PodDisruptionBudget',
  'LimitRange',
  'ResourceQuota',
  'ServiceAccount',
  'ConfigMap',
];

/** The kinds that a rehearsal needs sketches of, for the pods in some namespaces or in all. */
export function sketchedFor(namespaces?: readonly string[]): Listing[] {
  return SKETCHED_KINDS.map((kind) => {
    if (!namespaces || !NAMESPACED.includes(kind)) return { kind };
    return { kind, namespaces: kind === 'ConfigMap' ? [...namespaces, AUTOSCALER_STATUS.namespace] : namespaces };
  });
}

const hasNoTemplate = (pod: KubeObject) => controllerOf(pod)?.apiVersion !== 'apps/v1';

/** What `rehearse` needs whole: the workloads, and the pods that have no workload to tell what their next one is like. */
export const REHEARSAL_NEEDS: readonly Need[] = [
  ...['StatefulSet', 'Deployment', 'Job'].map((kind) => need(kind, undefined, true)),
  { ...need('Pod', undefined, true), onlyOf: { kinds: ['Pod'], wants: hasNoTemplate } },
];
