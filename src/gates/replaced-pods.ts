import { isOutdated, isReplacedByRollout, workloadIdOf } from '../cluster/rollout.js';
import { idOf } from '../kube/identity.js';
import type { Target } from '../routes/correction.js';
import { deliveryOf } from '../routes/delivery.js';
import { restartsOfDelivery } from './restarts.js';
import type { Attempts, Stopped, Stops } from './stops.js';
import { hasRolled } from './waves.js';

/** A pod needs no correction of its own if its workload's rollout replaces it. */
export function replacedPods(targets: readonly Target[], attempts: Attempts, stops: Stops): Stopped[] {
  const pods = targets.filter(({ live }) => workloadIdOf(live));
  const byId = new Map((pods.length > 0 ? targets : []).map((target) => [idOf(target.live), target]));
  return pods.flatMap(({ live: pod, intents }) => {
    const workload = byId.get(workloadIdOf(pod) ?? '');
    const delivery = workload && deliveryOf(attempts.get(workload));
    if (!workload || !delivery || !isReplacedByRollout(pod, delivery.final)) return [];
    const isReplaced =
      restartsOfDelivery(workload, delivery) > 0 || (hasRolled(workload) && isOutdated(pod, workload.live));
    return intents
      .filter((intent) => isReplaced && stops.on(intent)?.type !== 'replaced')
      .map((intent): Stopped => [intent, { type: 'replaced' }]);
  });
}
