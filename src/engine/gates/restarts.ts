import { leavesItToOperator, rollingParts } from '../../cluster/store/operated-rollout.js';
import { changesData } from '../../cluster/store/reloader.js';
import { restartsOf } from '../../cluster/store/rollout.js';
import { applyDifferences, diffObjects } from '../../core/kube/diff.js';
import type { AnyObject } from '../../core/kube/identity.js';
import { policiesOf } from '../../core/plan/change.js';
import type { Delivery } from '../../deliver/delivery.js';
import type { Stopped, Stops } from '../../deliver/stops.js';
import type { Target } from '../../deliver/target.js';

type Subject = Pick<Target, 'operated' | 'isReloaded'>;

export function restartsBetween({ operated }: Subject, before: AnyObject, after: AnyObject): number {
  if (!operated) return restartsOf(before, after);
  return rollingParts(operated, before, after).reduce((sum, { replicas }) => sum + replicas, 0);
}

export function restartsOfDelivery(target: Target, delivery: Delivery | undefined): number {
  return delivery && !delivery.inertia ? restartsBetween(target, target.standing.baseline, delivery.desired) : 0;
}

/** True also if that is up to an operator or to Stakater Reloader, whose restarts cannot be counted. */
export function mayRestart(subject: Subject, before: AnyObject, after: AnyObject): boolean {
  if (restartsBetween(subject, before, after) > 0) return true;
  const differences = diffObjects(before, after);
  return subject.isReloaded ? changesData(differences) : leavesItToOperator(before, differences, subject.operated);
}

/** What makes this run write something that may restart pods. An app that is suspended does so when it resumes. */
export function freshRestartersOf(target: Target, delivery: Delivery | undefined, stops: Stops): Stopped[0][] {
  const { isNew, record, baseline } = target.standing;
  if (!delivery || isNew) return [];
  const { committed, desired, fresh } = delivery;
  // The live object may have the value only because an owner's edit is not synced yet, and it may be by the merge.
  const inGit = applyDifferences(
    desired,
    fresh.map(({ path, from }) => ({ path, to: from })),
  );
  if ([committed, inGit].some((version) => mayRestart(target, version, desired)))
    return restartersOf(target, delivery, stops);
  // A new revision also applies what the guard has refused of the last one.
  const isRenewed = delivery.manifest && delivery.memory?.revision !== record?.revision;
  return isRenewed && mayRestart(target, baseline, desired) ? [target] : [];
}

/** What to stop so that nothing restarts. A policy waits as a whole, so that a version label never runs ahead of its image. */
export function restartersOf(target: Target, { changes, fresh }: Delivery, stops: Stops): Stopped[0][] {
  const { baseline } = target.standing;
  const restarting = [...changes, ...fresh].filter(
    (change) => change.path[1] === 'template' || mayRestart(target, baseline, applyDifferences(baseline, [change])),
  );
  const intents = stops.activeOf(target).filter(({ policy }) => policiesOf(restarting).includes(policy.name));
  // A manifest that returns, or a patch that gives way to its source, restarts pods without any policy.
  return intents.length > 0 ? intents : [target];
}
