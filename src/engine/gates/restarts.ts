import { leavesItToOperator, rollingParts } from '../../cluster/store/operated-rollout.js';
import { changesData } from '../../cluster/store/reloader.js';
import { replicasOf, restartsOf } from '../../cluster/store/rollout.js';
import { getOrCreate, sumOf } from '../../core/base/collections.js';
import { applyDifferences, diffObjects, withoutDifferences } from '../../core/kube/diff.js';
import type { AnyObject } from '../../core/kube/identity.js';
import type { Delivery } from '../../deliver/delivery.js';
import type { AppSync, SideChange } from '../../deliver/side-change.js';
import type { Stoppable, Stops } from '../../deliver/stops.js';
import type { Target } from '../../deliver/target.js';
import { activeAuthorsOf } from './hold-authors.js';

type Restartable = Pick<Target, 'operated' | 'isReloaded'>;

const sideRestarters = new WeakMap<AppSync, AnyObject[]>();

export function restartsBetween({ operated }: Restartable, before: AnyObject, after: AnyObject): number {
  if (!operated) return restartsOf(before, after);
  return sumOf(rollingParts(operated, before, after), ({ replicas }) => replicas);
}

export function restartsOfDelivery(target: Target, delivery: Delivery | undefined): number {
  return delivery && !delivery.inertia ? restartsBetween(target, target.standing.baseline, delivery.desired) : 0;
}

/** The pods that a sync restarts, besides those that the planned change of the object restarts anyway. */
export function sideRestartsOf(change: SideChange): number {
  const { object, planned, differences } = change;
  const whole = restartsBetween(change, object, applyDifferences(planned, differences));
  // Members that the sync adds are no restarts.
  const running = change.operated ? whole : Math.min(whole, replicasOf(object));
  return Math.max(0, running - restartsBetween(change, object, planned));
}

/** The workloads that restart only because a delivery makes their app sync. */
export function sideRestartersOf(delivery: Delivery | undefined): AnyObject[] {
  return (delivery?.syncs ?? []).flatMap((sync) =>
    getOrCreate(sideRestarters, sync, () =>
      sync.sideChanges.filter((change) => sideRestartsOf(change) > 0).map(({ object }) => object),
    ),
  );
}

/** Whether a change restarts pods, or may: an operator or Stakater Reloader decides that by itself. */
export function mayRestart(target: Restartable, before: AnyObject, after: AnyObject): boolean {
  if (restartsBetween(target, before, after) > 0) return true;
  const differences = diffObjects(before, after);
  return target.isReloaded ? changesData(differences) : leavesItToOperator(before, differences, target.operated);
}

/**
 * The intents, or the whole target, for which this run writes something new that may restart pods. A suspended app
 * counts too, since its pods restart when it is resumed.
 */
export function freshRestartersOf(target: Target, delivery: Delivery | undefined, stops: Stops): Stoppable[] {
  const { isNew, record, baseline } = target.standing;
  if (!delivery || isNew) return [];
  const { committed, desired, fresh } = delivery;
  // Compare with Git too: the live object may comply only until someone's edit in Git is synced.
  const inGit = withoutDifferences(desired, fresh);
  const bringsRestarts = fresh.length > 0 && sideRestartersOf(delivery).length > 0;
  if (bringsRestarts || [committed, inGit].some((version) => mayRestart(target, version, desired)))
    return restartersOf(target, delivery, stops);
  // A renewed manifest also applies the changes that the admission guard refused in the previous one.
  const isRenewed = delivery.manifest && delivery.memory?.revision !== record?.revision;
  return isRenewed && mayRestart(target, baseline, desired) ? [target] : [];
}

/** What to stop so that nothing restarts. A policy waits as a whole, so that a version label never runs ahead of its image. */
export function restartersOf(target: Target, delivery: Delivery, stops: Stops): Stoppable[] {
  const { changes, fresh } = delivery;
  const { baseline } = target.standing;
  const restarting = [...changes, ...fresh].filter(
    (change) => change.path[1] === 'template' || mayRestart(target, baseline, applyDifferences(baseline, [change])),
  );
  // Any edit brings the sync about, and with it whatever else that restarts.
  if (sideRestartersOf(delivery).length > 0) restarting.push(...fresh);
  const intents = activeAuthorsOf(restarting, target, stops);
  // Pods can restart without any intent, as when a manifest is written again or a patch of ours is dropped.
  return intents.length > 0 ? intents : [target];
}
