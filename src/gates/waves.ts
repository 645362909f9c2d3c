import { groupBy, sortBy } from '../base/collections.js';
import { count } from '../base/words.js';
import { isPodField, operatedProgressOf, rollingParts } from '../cluster/operated-rollout.js';
import { progressOf, rollingPodsOf, workloadIdOf, restartsOf as workloadRestartsOf } from '../cluster/rollout.js';
import type { Store } from '../cluster/store.js';
import { applyDifferences } from '../kube/diff.js';
import { type AnyObject, idOf, refOf } from '../kube/identity.js';
import { podTemplateOf } from '../kube/workloads.js';
import { policiesOf } from '../plan/change.js';
import type { Wave } from '../plan/plan.js';
import type { Target } from '../routes/correction.js';
import { type Delivery, deliveryOf } from '../routes/delivery.js';
import type { Attempts, Stopped, Stops } from './stops.js';

/** Whether trueup has ever changed this workload's pods. */
export function hasRolled({ live, operated, standing: { recollection } }: Target): boolean {
  const { fields = [], route } = recollection?.memory ?? {};
  const written = fields.filter(({ policies }) => policies.length > 0);
  if (route === 'create') return false;
  if (operated) return written.some(({ path }) => isPodField(operated, path));
  return (
    written.some(({ path }) => path[1] === 'template') && podTemplateOf(live) !== undefined && rollingPodsOf(live) > 0
  );
}

export function restartsOfDelivery(target: Target, delivery: Delivery | undefined): number {
  return delivery && !delivery.isInert ? restartsOf(target, target.standing.baseline, delivery.final) : 0;
}

function restartsOf({ operated }: Target, before: AnyObject, after: AnyObject): number {
  if (!operated) return workloadRestartsOf(before, after);
  return rollingParts(operated, before, after).reduce((sum, { replicas }) => sum + replicas, 0);
}

/** Lets restarting changes through while there is room, and gives the waits of the others. */
export function planWave(
  all: readonly Target[],
  attempts: Attempts,
  stops: Stops,
  maxWorkloads: number,
  store: Store,
): { wave: Wave; waits: Stopped[] } {
  const workloads = all.filter(({ live, operated }) => operated ?? (podTemplateOf(live) && !workloadIdOf(live)));
  const targets = sortBy(workloads, ({ live }) => `${live.metadata.namespace} ${live.metadata.name} ${live.kind}`);
  const effectiveOf = (target: Target) => [deliveryOf(attempts.get(target))].find((delivery) => !delivery?.isInert);
  const inFlight = new Map<Target, Wave['inFlight'][number]>();
  for (const target of targets) {
    const { live, standing } = target;
    const isPending = restartsOf(target, standing.baseline, effectiveOf(target)?.committed ?? standing.baseline) > 0;
    const progress = isPending
      ? { isStuck: false, message: 'its change is in the output, but the state does not show it yet' }
      : hasRolled(target) && (target.operated ? operatedProgressOf(target.operated, store) : progressOf(live, store));
    if (progress) inFlight.set(target, { object: refOf(live), ...progress });
  }

  const stuck = [...inFlight.values()].find(({ isStuck }) => isStuck);
  const message = stuck
    ? `The wave has stopped at ${idOf(stuck.object)}: ${stuck.message}. Repair that workload; corrections to it still go through.`
    : `The wave is full, with ${count(maxWorkloads, 'workload')}. A later run admits it, once the state shows one of those rolled out and ready.`;
  const restarting = targets.flatMap((target) => {
    const delivery = effectiveOf(target);
    return delivery && !inFlight.has(target) && restartsOf(target, delivery.committed, delivery.final) > 0
      ? [{ target, delivery }]
      : [];
  });
  // Workloads that one edit changes go together, if any wave has room for them all.
  const batches = [...groupBy(restarting, ({ target, delivery }) => delivery.lines ?? target).values()].flatMap(
    (batch) => (batch.length > maxWorkloads ? batch.map((one) => [one]) : [batch]),
  );
  const waits: Stopped[] = [];
  for (const batch of batches) {
    const hasRoom = !stuck && inFlight.size + batch.length <= maxWorkloads;
    for (const { target, delivery } of batch) {
      if (hasRoom)
        inFlight.set(target, { object: refOf(target.live), isStuck: false, message: 'admitted by this run' });
      else
        waits.push(
          ...restartersOf(target, delivery, stops).map((subject): Stopped => [subject, { type: 'waiting', message }]),
        );
    }
  }
  return { wave: { maxWorkloads, inFlight: [...inFlight.values()] }, waits };
}

/** A policy waits as a whole, so that a version label never runs ahead of its image. */
function restartersOf(target: Target, { changes, fresh }: Delivery, stops: Stops): Stopped[0][] {
  const { baseline } = target.standing;
  const restarting = [...changes, ...fresh].filter(
    (change) => change.path[1] === 'template' || restartsOf(target, baseline, applyDifferences(baseline, [change])) > 0,
  );
  const intents = stops.activeOf(target).filter(({ policy }) => policiesOf(restarting).includes(policy.name));
  // A manifest that returns, or a patch that gives way to its source, restarts pods without any policy.
  return intents.length > 0 ? intents : [target];
}
