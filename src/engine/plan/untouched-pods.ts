import { brokenPodsOf, readyOf, replicasOf, rollingPodsOf } from '../../cluster/store/rollout.js';
import type { Store } from '../../cluster/store/store.js';
import { equal } from '../../core/base/json.js';
import { count, listOf } from '../../core/base/words.js';
import { getField } from '../../core/kube/field-path.js';
import { type AnyObject, isKind } from '../../core/kube/identity.js';
import { podTemplateOf } from '../../core/kube/workloads.js';

/** Which pods a new template does not reach by itself, and what a person has to do about them. */
export function untouchedPodNotes(before: AnyObject, after: AnyObject, store: Store): string[] {
  if (isKind(after, 'Pod') || !podTemplateOf(before) || equal(podTemplateOf(before), podTemplateOf(after))) return [];
  if (isKind(after, 'CronJob')) return ['Jobs that are running stay as they are; the next one has the change.'];
  const staying = replicasOf(after) - rollingPodsOf(after);
  return [...(staying > 0 ? [stayingNote(after, staying)] : []), ...brokenNotes(before, after, store)];
}

function stayingNote(workload: AnyObject, staying: number): string {
  const first = isKind(workload, 'StatefulSet') ? (workload.spec.ordinals?.start ?? 0) : undefined;
  const names = [...new Set([0, staying - 1])].map((i) => `${workload.metadata.name}-${(first ?? 0) + i}`);
  const pods = first === undefined ? `Its ${count(staying, 'pod')}` : names.join(staying > 2 ? ' to ' : ' and ');
  if (getField(workload, ['spec', 'paused'])) return `${pods} will get this only when someone resumes the rollout.`;
  return getField(workload, ['spec', 'updateStrategy', 'rollingUpdate', 'partition'])
    ? `${pods} will get this only when someone lowers the partition.`
    : `${pods} will get this only when deleted: Kubernetes restarts nothing here. Delete one at a time.`;
}

/** A StatefulSet with OrderedReady replaces no pod while one is not ready, not even the broken pod itself. */
function brokenNotes(before: AnyObject, after: AnyObject, store: Store): string[] {
  const isOrdered = isKind(before, 'StatefulSet') && before.spec.podManagementPolicy !== 'Parallel';
  if (!isOrdered || rollingPodsOf(after) === 0 || readyOf(before) >= replicasOf(before)) return [];
  const broken = brokenPodsOf(before, store).map(({ metadata }) => metadata.name);
  const pods = broken.length > 0 ? listOf(broken.sort()) : 'any pod that is not ready';
  return [`Its rollout will wait for ${pods}. If this change repairs that, delete it after the sync.`];
}
