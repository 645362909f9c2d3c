import { count } from '../base/words.js';
import type { Store } from '../cluster/store.js';
import { applyDifferences } from '../kube/diff.js';
import { type AnyObject, idOf, refOf } from '../kube/identity.js';
import { podTemplateOf } from '../kube/workloads.js';
import { fromAnnotations } from '../memory/annotations.js';
import type { Memory } from '../memory/memory.js';
import { policiesOf } from '../plan/merge.js';
import type { Wave } from '../plan/plan.js';
import { progressOf, restartsOf, rollingPodsOf } from '../plan/rollout.js';
import type { Wait } from './decider.js';
import type { Decision } from './decision.js';

/** Whether trueup has ever changed this workload's pods. */
export function hasRolled(workload: AnyObject, memory: Memory | undefined): boolean {
  const changesPods = memory?.fields.some(({ path, policies }) => policies.length > 0 && path[1] === 'template');
  return Boolean(changesPods && podTemplateOf(workload)) && memory?.route !== 'create' && rollingPodsOf(workload) > 0;
}

/** The object once everything that is in Git has been synced. A file that has left is not in Git. */
function committedOf({ delivery, situation }: Decision): AnyObject {
  return delivery && (situation.hasFile || delivery.route === 'source') ? delivery.committed : situation.baseline;
}

/** The pods that restart because a patch that is in effect is no longer written. */
export function restartsOfRollback({ live, delivery, situation, keepsPatch }: Decision): number {
  const inEffect = fromAnnotations(live);
  const isLeaving = !delivery && !keepsPatch && situation.record?.route === 'patch' && inEffect?.route === 'patch';
  return isLeaving && hasRolled(live, inEffect) ? rollingPodsOf(live) : 0;
}

export function restartsAnew(decision: Decision): boolean {
  const { delivery, situation } = decision;
  return delivery
    ? restartsOf(committedOf(decision), delivery.final) > 0
    : situation.hasFile && restartsOfRollback(decision) > 0;
}

/** Lets restarting changes through, in the order given, while there is room. Gives the wait of each of the others. */
export function planWave(decisions: readonly Decision[], maxWorkloads: number, store: Store) {
  const inFlight = new Map<Decision, Wave['inFlight'][number]>();
  for (const decision of decisions) {
    const { live, situation } = decision;
    const isPending =
      restartsOf(situation.baseline, committedOf(decision)) > 0 ||
      (!situation.hasFile && restartsOfRollback(decision) > 0);
    const progress = isPending
      ? { isStuck: false, message: 'its change is in the output, but the state does not show it yet' }
      : hasRolled(live, situation.recollection?.memory) && progressOf(live, store);
    if (progress) inFlight.set(decision, { object: refOf(live), ...progress });
  }

  const stuck = [...inFlight.values()].find(({ isStuck }) => isStuck);
  const message = stuck
    ? `The wave has stopped at ${idOf(stuck.object)}: ${stuck.message}. Repair that workload; corrections to it still go through.`
    : `The wave is full, with ${count(maxWorkloads, 'workload')}. A later run admits it, once the state shows one of those rolled out and ready.`;
  const waits = new Map<Decision, Wait>();
  for (const decision of decisions.filter((candidate) => restartsAnew(candidate) && !inFlight.has(candidate))) {
    if (stuck || inFlight.size >= maxWorkloads)
      waits.set(decision, { policies: restartingPolicies(decision), message });
    else inFlight.set(decision, { object: refOf(decision.live), isStuck: false, message: 'admitted by this run' });
  }
  return { wave: { maxWorkloads, inFlight: [...inFlight.values()] }, waits };
}

/** A policy waits as a whole, so that a version label never runs ahead of its image. */
function restartingPolicies({ delivery, situation: { baseline } }: Decision): string[] {
  const changes = [...(delivery?.changes ?? []), ...(delivery?.fresh ?? [])];
  const restarting = changes.filter(
    (change) => change.path[1] === 'template' || restartsOf(baseline, applyDifferences(baseline, [change])) > 0,
  );
  return policiesOf(restarting);
}
