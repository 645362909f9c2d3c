import { groupBy, sortBy } from '../base/collections.js';
import { count } from '../base/words.js';
import { isPodField, operatedProgressOf } from '../cluster/operated-rollout.js';
import { progressOf, rollingPodsOf, workloadIdOf } from '../cluster/rollout.js';
import type { Store } from '../cluster/store.js';
import { applyDifferences } from '../kube/diff.js';
import { type AnyObject, idOf, refOf } from '../kube/identity.js';
import { podTemplateOf } from '../kube/workloads.js';
import type { Wave } from '../plan/plan.js';
import { type Target, unsyncedOf } from '../routes/correction.js';
import { type Delivery, deliveryOf } from '../routes/delivery.js';
import { restartersOf, restartsOf } from './restarts.js';
import type { Staged } from './stages.js';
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

/** Each stage has a wave of its own. */
export function planWaves(
  { targets, stageOf, store }: Pick<Staged, 'targets' | 'stageOf'> & { readonly store: Store },
  attempts: Attempts,
  stops: Stops,
  maxWorkloads: number,
): { wave: Wave; waits: Stopped[] } {
  const waves = [...groupBy(targets, ({ live }) => stageOf(live)).values()].map((own) =>
    planWave(own, attempts, stops, maxWorkloads, store),
  );
  return {
    wave: { maxWorkloads, inFlight: waves.flatMap(({ inFlight }) => inFlight) },
    waits: waves.flatMap(({ waits }) => waits),
  };
}

/** Of what is left for another run, or is in an app that does not build, only the record tells what is on its way. */
function committedOf(target: Target, delivery: Delivery | undefined, attempts: Attempts, stops: Stops): AnyObject {
  const { intents, standing } = target;
  const isLeftOut = [target, ...intents]
    .map((subject) => stops.on(subject))
    .some((stop) => stop?.type === 'waiting' && stop.waitsFor === 'another-run');
  if (!isLeftOut && attempts.has(target))
    return applyDifferences(delivery?.committed ?? standing.baseline, delivery?.unsynced ?? []);
  const start = delivery?.committed ?? (standing.hasManifest ? standing.expected : standing.baseline);
  return applyDifferences(start, unsyncedOf(target));
}

/** Lets restarting changes through while there is room, and gives the waits of the others. */
function planWave(
  all: readonly Target[],
  attempts: Attempts,
  stops: Stops,
  maxWorkloads: number,
  store: Store,
): { inFlight: Wave['inFlight']; waits: Stopped[] } {
  const workloads = all.filter(({ live, operated }) => operated ?? (podTemplateOf(live) && !workloadIdOf(live)));
  const targets = sortBy(workloads, ({ live }) => `${live.metadata.namespace} ${live.metadata.name} ${live.kind}`);
  const effectiveOf = (target: Target) => [deliveryOf(attempts.get(target))].find((delivery) => !delivery?.inertia);
  const inFlight = new Map<Target, Wave['inFlight'][number]>();
  for (const target of targets) {
    const { live, standing } = target;
    const delivery = effectiveOf(target);
    const committed = committedOf(target, delivery, attempts, stops);
    // A change that is taken back before the state shows it frees its place, as the next run would find.
    const isPending = [committed, applyDifferences(committed, delivery?.fresh ?? [])].every(
      (version) => restartsOf(target, standing.baseline, version) > 0,
    );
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
    if (!delivery || inFlight.has(target)) return [];
    const restarts = [target.standing.baseline, delivery.committed].every(
      (version) => restartsOf(target, version, delivery.final) > 0,
    );
    return restarts ? [{ target, delivery }] : [];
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
          ...restartersOf(target, delivery, stops).map(
            (subject): Stopped => [subject, { type: 'waiting', waitsFor: 'wave', message }],
          ),
        );
    }
  }
  return { inFlight: [...inFlight.values()], waits };
}
