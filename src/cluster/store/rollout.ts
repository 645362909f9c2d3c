import { type DeepReadonly, equal } from '../../core/base/json.js';
import { diffObjects } from '../../core/kube/diff.js';
import { getField } from '../../core/kube/field-path.js';
import { type AnyObject, isKind } from '../../core/kube/identity.js';
import { kindOf } from '../../core/kube/kinds.js';
import type { PersistentVolumeClaim, Pod } from '../../core/kube/types.js';
import { claimNamesOf, containersOf, isInTemplate, podTemplateOf, splitOrdinal } from '../../core/kube/workloads.js';
import type { Store } from './store.js';

const STUCK_CONTAINER = /BackOff$|^Err|Error$|^InvalidImageName$/;

function numberAt(object: AnyObject, ...path: string[]): number | undefined {
  return getField(object, path) as number | undefined;
}

export function replicasOf(workload: AnyObject): number {
  if (isKind(workload, 'DaemonSet')) return workload.status?.desiredNumberScheduled ?? 0;
  return numberAt(workload, 'spec', 'replicas') ?? 1;
}

export function readyOf(workload: AnyObject): number {
  if (isKind(workload, 'Pod')) return Number(hasCondition(workload, 'Ready', 'True'));
  return numberAt(workload, 'status', 'readyReplicas') ?? numberAt(workload, 'status', 'numberReady') ?? 0;
}

function updatedOf(workload: AnyObject): number {
  return numberAt(workload, 'status', 'updatedReplicas') ?? numberAt(workload, 'status', 'updatedNumberScheduled') ?? 0;
}

/** How many pods Kubernetes replaces by itself for a new template: none under `OnDelete`, fewer under a partition. */
export function rollingPodsOf(workload: AnyObject): number {
  const isManual =
    getField(workload, ['spec', 'updateStrategy', 'type']) === 'OnDelete' || getField(workload, ['spec', 'paused']);
  if (isManual || kindOf(workload) === 'CronJob' || kindOf(workload) === 'ReplicaSet') return 0;
  return Math.max(
    0,
    replicasOf(workload) - (numberAt(workload, 'spec', 'updateStrategy', 'rollingUpdate', 'partition') ?? 0),
  );
}

export function restartsOf(before: AnyObject, after: AnyObject): number {
  const [old, template] = [podTemplateOf(before), podTemplateOf(after)];
  if (!old || !template) return 0;
  if (isKind(before, 'Pod')) {
    const [had, has] = [old, template].map(({ spec }) => containersOf(spec).map(({ image }) => image));
    return equal(had, has) ? 0 : 1;
  }
  // `equal` alone is not enough: `[]` differs from no list, but the API server stores the two alike.
  const isChanged = !equal(old, template) && diffObjects(before, after).some(({ path }) => isInTemplate(after, path));
  if (isChanged) return rollingPodsOf(after);
  // Lifting a partition, a pause or `OnDelete` restarts the pods that still lack an earlier change.
  const isLifted = rollingPodsOf(after) - rollingPodsOf(before) > replicasOf(after) - replicasOf(before);
  return isLifted ? Math.max(0, rollingPodsOf(after) - updatedOf(before)) : 0;
}

/** How many pods keep an old template, because a partition, a pause or `OnDelete` stops the rollout. */
export function outdatedPodsOf(workload: AnyObject): number {
  return rollingPodsOf(workload) < replicasOf(workload) ? replicasOf(workload) - updatedOf(workload) : 0;
}

export function brokenPodsOf(workload: AnyObject, store: Store): AnyObject[] {
  return store.podsOf(workload).filter((pod) => podFault(pod as Pod));
}

export function isMidRollout(workload: AnyObject): boolean {
  if (isKind(workload, 'Pod')) return false;
  const isUnseen = (numberAt(workload, 'status', 'observedGeneration') ?? 0) < (workload.metadata.generation ?? 0);
  const hasOldPods = isKind(workload, 'Deployment') && (workload.status?.replicas ?? 0) > updatedOf(workload);
  // A StatefulSet that waits for its first pod has fewer updated pods than replicas, but only one revision.
  const status = isKind(workload, 'StatefulSet') ? workload.status : undefined;
  const isOneRevision = status?.updateRevision !== undefined && status.updateRevision === status.currentRevision;
  return isUnseen || hasOldPods || (!isOneRevision && updatedOf(workload) < rollingPodsOf(workload));
}

export interface Progress {
  /** The rollout will not finish without someone's help. */
  readonly isStuck: boolean;
  readonly message: string;
}

/** Why a workload is not yet rolled out and ready, with its claims bound. Undefined once it is. */
export function progressOf(workload: AnyObject, store: Store): Progress | undefined {
  const claims = (isKind(workload, 'StatefulSet') ? claimNamesOf(workload) : []).flatMap(
    (name) => (store.get('PersistentVolumeClaim', name, workload.metadata.namespace) as PersistentVolumeClaim) ?? [],
  );
  const unbound = claims.find(({ status }) => status?.phase !== 'Bound');
  if (unbound) {
    const phase = unbound.status?.phase ?? 'Pending';
    return { isStuck: phase === 'Lost', message: `claim ${unbound.metadata.name} is ${phase}` };
  }
  const [ready, replicas] = [readyOf(workload), replicasOf(workload)];
  if (!isMidRollout(workload) && ready >= replicas) return undefined;

  const pods = isKind(workload, 'Pod') ? [workload] : store.podsOf(workload);
  const isOverdue = isKind(workload, 'Deployment') && hasCondition(workload, 'Progressing', 'False');
  const fault =
    pods.map((pod) => podFault(pod as Pod)).find(Boolean) ??
    (isOverdue ? 'it has passed its progress deadline' : undefined);
  return {
    isStuck: fault !== undefined,
    message: fault ?? `${updatedOf(workload)} of ${replicas} pods updated, ${ready} ready`,
  };
}

function podFault(pod: DeepReadonly<Pod>): string | undefined {
  const statuses = [...(pod.status?.initContainerStatuses ?? []), ...(pod.status?.containerStatuses ?? [])];
  const reason = statuses
    .map(({ state }) => state?.waiting?.reason ?? '')
    .find((waiting) => STUCK_CONTAINER.test(waiting));
  if (reason) return `pod ${pod.metadata.name} is in ${reason}`;
  return hasCondition(pod, 'PodScheduled', 'False') ? `pod ${pod.metadata.name} cannot be scheduled` : undefined;
}

function hasCondition(object: AnyObject, type: string, status: string): boolean {
  return getField(object, ['status', 'conditions', { type }, 'status']) === status;
}

/** Whether a new template of its workload replaces this pod: under a partition, only the upper ordinals. */
export function isReplacedByRollout(pod: AnyObject, workload: AnyObject): boolean {
  if (!isKind(workload, 'StatefulSet')) return rollingPodsOf(workload) > 0;
  const position = (splitOrdinal(pod.metadata.name)?.ordinal ?? 0) - (workload.spec.ordinals?.start ?? 0);
  return position >= replicasOf(workload) - rollingPodsOf(workload);
}

export function isOutdated(pod: AnyObject, workload: AnyObject): boolean {
  const wanted = getField(workload, ['status', 'updateRevision']);
  return wanted !== undefined && pod.metadata.labels?.['controller-revision-hash'] !== wanted;
}
