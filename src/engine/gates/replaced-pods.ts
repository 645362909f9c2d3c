import { isOutdated, isReplacedByRollout } from '../../cluster/store/rollout.js';
import { describeMove, versionMoves } from '../../cluster/store/version-moves.js';
import { idOf } from '../../core/kube/identity.js';
import { podTemplateOf, workloadIdOf } from '../../core/kube/workloads.js';
import type { Attempts } from '../../deliver/delivery.js';
import { deliveryTo } from '../../deliver/delivery.js';
import { allowsDowngrade } from '../../deliver/guards/downgrade.js';
import type { Stopped, Stops } from '../../deliver/stops.js';
import type { Target } from '../../deliver/target.js';
import { freshRestartersOf, restartsOfDelivery } from './restarts.js';
import { hasRolled } from './waves.js';

/** The pods that trueup corrects, each with the workload whose rollout would replace it. */
function rolledPods(targets: readonly Target[], attempts: Attempts) {
  const pods = targets.filter(({ live }) => workloadIdOf(live));
  const byId = new Map((pods.length > 0 ? targets : []).map((target) => [idOf(target.live), target]));
  return pods.flatMap((pod) => {
    const workload = byId.get(workloadIdOf(pod.live) ?? '');
    const delivery = workload && deliveryTo(workload, attempts);
    return workload && delivery && isReplacedByRollout(pod.live, delivery.desired) ? [{ pod, workload, delivery }] : [];
  });
}

/** A pod needs no correction of its own if its workload's rollout replaces it. */
export function replacedPods(targets: readonly Target[], attempts: Attempts, stops: Stops): Stopped[] {
  return rolledPods(targets, attempts).flatMap(({ pod, workload, delivery }) => {
    const isReplaced =
      restartsOfDelivery(workload, delivery) > 0 || (hasRolled(workload) && isOutdated(pod.live, workload.live));
    return pod.intents
      .filter((intent) => isReplaced && stops.on(intent)?.type !== 'replaced')
      .map((intent): Stopped => [intent, { type: 'replaced' }]);
  });
}

/**
 * Holds a restart that would downgrade a database: a pod that was upgraded in place returns to its template's image.
 */
export function podDowngrades(targets: readonly Target[], attempts: Attempts, stops: Stops): Stopped[] {
  return rolledPods(targets, attempts).flatMap(({ pod, workload, delivery }) => {
    const { committed } = pod.standing;
    const { containers, initContainers } = podTemplateOf(delivery.desired)?.spec ?? {};
    const successor = { ...committed, spec: { ...podTemplateOf(committed)?.spec, containers, initContainers } };
    const move = versionMoves(committed, successor).find(({ order }) => order === 'older');
    if (!move) return [];
    const message = `Its restart would take pod ${pod.live.metadata.name} back ${describeMove(move)}, which may not open the data that it has written. Give the template that version too or, if you mean to go back, add allowDowngrade: true to the policy.`;
    return freshRestartersOf(workload, delivery, stops)
      .filter((subject) => !('policy' in subject && allowsDowngrade(subject)))
      .map((subject): Stopped => [subject, { type: 'held', hold: { reason: 'downgrade', message } }]);
  });
}
