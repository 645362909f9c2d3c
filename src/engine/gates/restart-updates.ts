import { isSketched } from '../../cluster/sketches/kinds.js';
import { shapeFault } from '../../cluster/state/shape.js';
import { changesData, reloadedBy } from '../../cluster/store/reloader.js';
import type { Store } from '../../cluster/store/store.js';
import { groupBy } from '../../core/base/collections.js';
import { applyDifferences } from '../../core/kube/diff.js';
import type { AnyObject } from '../../core/kube/identity.js';
import { idOf } from '../../core/kube/identity.js';
import { kindOf } from '../../core/kube/kinds.js';
import type { Attempts, Delivery } from '../../deliver/delivery.js';
import { deliveryTo } from '../../deliver/delivery.js';
import type { Target } from '../../deliver/target.js';
import type { ObjectUpdate } from '../../rehearsal/scene.js';

/** An object that the merge changes, with the deliveries that bring that about. */
export interface PlannedUpdate extends ObjectUpdate {
  /** The object's own delivery, if it has one. */
  readonly own?: Delivered;
  /** The deliveries to other objects that change or restart this one: by making its app sync, or through Reloader. */
  readonly others: readonly Delivered[];
}

export interface Delivered {
  readonly target: Target;
  readonly delivery: Delivery;
}

/** All that the merge does to a cluster's objects, by their ids. What is in Git already comes first. */
export function updatesOf(targets: readonly Target[], attempts: Attempts, store: Store): Map<string, PlannedUpdate> {
  const delivered = targets.flatMap((target) => {
    const delivery = deliveryTo(target, attempts);
    return delivery && delivery.changes.length > 0 ? { target, delivery } : [];
  });
  const updates = new Map<string, PlannedUpdate>();
  for (const own of delivered.sort((a, b) => Number(isFresh(a)) - Number(isFresh(b)))) {
    const { isNew, baseline } = own.target.standing;
    updates.set(idOf(baseline), { before: isNew ? undefined : baseline, after: own.delivery.desired, own, others: [] });
  }
  const extend = (object: AnyObject, causes: readonly Delivered[], more: Partial<ObjectUpdate>) => {
    const known = updates.get(idOf(object)) ?? { before: object, after: object, others: [] };
    const others = [...known.others, ...causes.filter((cause) => cause !== known.own)];
    updates.set(idOf(object), { ...known, ...more, others });
  };
  const syncs = delivered.flatMap((cause) => (cause.delivery.syncs ?? []).map((sync) => ({ sync, cause })));
  for (const [{ sideChanges, objects }, group] of groupBy(syncs, ({ sync }) => sync)) {
    const causes = group.map(({ cause }) => cause);
    for (const { object, fate, planned, differences } of sideChanges)
      if (fate === 'changed' && object.kind !== 'Secret')
        extend(object, causes, { after: applyDifferences(planned, differences) });
    // The sync also makes what its pods need, such as a ConfigMap with a new hash in its name.
    for (const after of objects.filter((object) => isNewTo(store, object)))
      updates.set(idOf(after), { after, others: [] });
  }
  for (const cause of delivered.filter(({ target, delivery }) => target.isReloaded && changesData(delivery.changes)))
    for (const workload of reloadedBy(cause.target.live, store)) extend(workload, [cause], { isRestarted: true });
  return updates;
}

export function isFresh({ delivery }: Delivered): boolean {
  return delivery.fresh.length > 0;
}

function isNewTo({ sketches }: Store, object: AnyObject): boolean {
  const [kind, { name, namespace }] = [kindOf(object), object.metadata];
  return isSketched(kind) && !shapeFault(object) && !sketches.get(kind, name, namespace) && !sketches.get(kind, name);
}
