import type { DisruptionBudget } from '../../cluster/store/budget-coverage.js';
import { BudgetCoverage } from '../../cluster/store/budget-coverage.js';
import { replicasOf } from '../../cluster/store/rollout.js';
import type { Store } from '../../cluster/store/store.js';
import { groupBy, lazy } from '../../core/base/collections.js';
import { declaredFleetingVolumesOf } from '../../core/kube/databases.js';
import { type AnyObject, idOf, isKind, type ObjectRef, refOf } from '../../core/kube/identity.js';
import { isSelectedBy } from '../../core/kube/selector.js';
import { isWorkload, podTemplateOf } from '../../core/kube/workloads.js';
import { touches } from '../../core/plan/change.js';
import type { Hold } from '../../core/plan/plan.js';
import { type Attempts, type Delivery, deliveryTo } from '../../deliver/delivery.js';
import type { Stopped, Stops } from '../../deliver/stops.js';
import type { Target } from '../../deliver/target.js';
import { blockingFault } from '../../policy/rules/blocking-budgets.js';
import { dataLossOf, fleetingDataOf, lossAmong } from '../../rehearsal/data-loss.js';
import type { Trouble } from '../../rehearsal/result.js';
import { Scene } from '../../rehearsal/scene.js';
import { acceptsDataLoss, dataLossHold } from './data-loss.js';
import { holdAuthors } from './hold-authors.js';

/** A budget that blocks no longer, and the owners of the pods that it has kept on their nodes. */
interface Lifted {
  readonly budget: string;
  readonly owners: readonly ObjectRef[];
}

/** A budget that allows no eviction may be all that keeps a drain from erasing a database. Holds a change that ends that. */
export function liftedBudgetHolds(
  targets: readonly Target[],
  attempts: Attempts,
  stops: Stops,
  store: Store,
): Stopped[] {
  const coverage = new BudgetCoverage(store, (lookup) => store.vouchFor(lookup));
  const scene = lazy(() => new Scene(store));
  const ownersIn = lazy(() => groupBy(scene().pods, (pod) => idOf(scene().sets.of(pod).ref)));
  function lossOf(owner: ObjectRef): Trouble | undefined {
    const pods = ownersIn().get(idOf(owner));
    if (pods) return lossAmong(pods, 'drain', scene());
    // An export may have the workload without its pods.
    const workload = store.find(owner);
    const spec = workload && podTemplateOf(workload)?.spec;
    return spec && dataLossOf(fleetingDataOf(declaredFleetingVolumesOf(spec), undefined), true);
  }

  function holdFor(lifted: Lifted | undefined): Hold | undefined {
    for (const owner of lifted?.owners ?? []) {
      const loss = lossOf(owner);
      const lead = `Only the budget ${lifted?.budget} keeps a drain from evicting ${owner.kind} ${owner.name}, which would lose data.`;
      if (loss) return dataLossHold(lead, loss);
    }
    return undefined;
  }

  return targets.flatMap((target) => {
    const isBudget = isKind(target.live, 'PodDisruptionBudget');
    const path = isBudget ? ['spec'] : ['spec', 'replicas'];
    const delivery = deliveryTo(target, attempts);
    if (!delivery || !(isBudget || isWorkload(target.live)) || !touches(delivery.fresh, path)) return [];
    const judge = () => holdFor(isBudget ? liftedByEdit(delivery, coverage) : liftedByScale(delivery, store));
    return holdAuthors(target, delivery, [path], stops, judge, acceptsDataLoss);
  });
}

function liftedByEdit({ committed, desired }: Delivery, coverage: BudgetCoverage): Lifted {
  const blockedBy = (version: AnyObject) => {
    const budget = version as DisruptionBudget;
    const covered = coverage.of(budget);
    return covered.length > 0 && blockingFault(budget.spec, covered) ? covered.map(({ owner }) => owner) : [];
  };
  const still = blockedBy(desired).map(idOf);
  return { budget: desired.metadata.name, owners: blockedBy(committed).filter((one) => !still.includes(idOf(one))) };
}

/** One more replica than a budget needs lets any of them go. */
function liftedByScale({ committed, desired }: Delivery, { sketches }: Store): Lifted | undefined {
  const owner = refOf(desired);
  const budget = sketches.in('PodDisruptionBudget', owner.namespace).find((one) => {
    const blocks = (version: AnyObject) =>
      isWorkload(version) && blockingFault(one, [{ owner, pods: replicasOf(version), replicas: replicasOf(version) }]);
    return (
      one.selector &&
      isSelectedBy(one.selector, podTemplateOf(desired)?.metadata?.labels) &&
      blocks(committed) &&
      !blocks(desired)
    );
  });
  return budget && { budget: budget.name, owners: [owner] };
}
