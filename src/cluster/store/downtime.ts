import type { AnyObject } from '../../core/kube/identity.js';
import { isKind } from '../../core/kube/identity.js';
import type { PersistentVolumeClaim } from '../../core/kube/types.js';
import { mountedClaimsOf, podsIn } from '../../core/kube/workloads.js';
import { replicasOf } from './rollout.js';
import type { Store } from './store.js';

/** Whether a rollout leaves a workload without any pod for a while. */
export function goesDownInRollout(workload: AnyObject, store: Store): boolean {
  const replicas = replicasOf(workload);
  if (!isKind(workload, 'Deployment') && !isKind(workload, 'DaemonSet')) return replicas === 1;
  const strategy = isKind(workload, 'Deployment') ? workload.spec.strategy : workload.spec.updateStrategy;
  if (strategy?.type === 'Recreate') return true;
  const [usualSurge, usualUnavailable] = workload.kind === 'Deployment' ? ['25%', '25%'] : [0, 1];
  const { maxSurge = usualSurge, maxUnavailable = usualUnavailable } = strategy?.rollingUpdate ?? {};
  const surge = podsIn(maxSurge, replicas, Math.ceil);
  const unavailable = podsIn(maxUnavailable, replicas, workload.kind === 'Deployment' ? Math.floor : Math.ceil);
  // Without a surge, or with a volume that only one pod can use, an old pod has to go before a new one starts.
  const canOverlap = surge > 0 && mountedClaimsOf(workload).every((claim) => isShared(claim, workload, store));
  return Math.max(unavailable, canOverlap ? 0 : 1) >= replicas;
}

function isShared(name: string, { metadata }: AnyObject, store: Store): boolean {
  const claim = store.get('PersistentVolumeClaim', name, metadata.namespace) as PersistentVolumeClaim | undefined;
  return claim?.spec.accessModes?.some((mode) => mode.endsWith('Many')) ?? false;
}
