import { movedPods, placementOf } from '../../cluster/store/placements.js';
import type { Store } from '../../cluster/store/store.js';
import { getOrCreate } from '../../core/base/collections.js';
import { applyDifferences } from '../../core/kube/diff.js';
import type { AnyObject } from '../../core/kube/identity.js';
import { type Candidate, whyUnschedulable } from '../../core/kube/scheduling.js';
import { policiesOf } from '../../core/plan/change.js';
import type { Hold } from '../../core/plan/plan.js';
import type { Attempts } from '../../deliver/delivery.js';
import { type Delivery, deliveryTo } from '../../deliver/delivery.js';
import type { Stopped, Stops } from '../../deliver/stops.js';
import type { Target } from '../../deliver/target.js';
import type { NodePool } from '../../policy/settings/settings.js';

const knownHolds = new WeakMap<Delivery, Hold | undefined>();

/** Holds a policy if a pod that fits some node today would fit none after the change. */
export function schedulingHolds(
  targets: readonly Target[],
  attempts: Attempts,
  stops: Stops,
  store: Store,
  pools: readonly NodePool[],
): Stopped[] {
  return targets.flatMap((target) => {
    const delivery = deliveryTo(target, attempts);
    const hold =
      delivery &&
      delivery.fresh.length > 0 &&
      getOrCreate(knownHolds, delivery, () => judge(target, delivery, store, pools));
    if (!hold) return [];
    return stops
      .activeOf(target)
      .filter(({ policy }) => hold.policies?.includes(policy.name))
      .map((intent): Stopped => [intent, { type: 'held', hold, isBlamed: true }]);
  });
}

/** A warning for the plan if the state lacks the nodes or volumes that tell whether changed pods still fit a node. */
export function uncheckedRisk(before: AnyObject, after: AnyObject, store: Store): string | undefined {
  const pods = movedPods(before, after, store);
  if (pods.length === 0) return undefined;
  if (store.list('Node').length === 0)
    return 'Whether its pods will still fit a node was not checked, since the state has no Nodes.';
  const isComplete = pods.every(([, pod]) => placementOf(pod, before.metadata.namespace, store).isComplete);
  return isComplete ? undefined : 'The zones of its volumes were not checked, since the state lacks those.';
}

function judge(
  { standing: { baseline } }: Target,
  { desired, fresh }: Delivery,
  store: Store,
  pools: readonly NodePool[],
): Hold | undefined {
  const moved = movedPods(baseline, desired, store);
  if (moved.length === 0) return undefined;
  const alone = (policy: string) =>
    applyDifferences(
      baseline,
      fresh.filter(({ policies }) => policies.includes(policy)),
    );
  const movers = policiesOf(fresh).filter((policy) => movedPods(baseline, alone(policy), store).length > 0);
  const lacksVolumes =
    store.hasOnlyPartOf('PersistentVolume') &&
    moved.some(([, pod]) => !placementOf(pod, baseline.metadata.namespace, store).isComplete);
  if (store.hasOnlyPartOf('Node') || lacksVolumes) {
    const message =
      'The snapshot leaves out the nodes and volumes that tell whether its pods will still fit. Run trueup snapshot again.';
    return { reason: 'not-in-snapshot', message, policies: movers };
  }
  const nodes = store.list('Node') as Candidate[];
  const candidates = nodes.length > 0 ? [...nodes, ...pools.map(candidateOf)] : [];
  const faultOf = (version: AnyObject) => {
    for (const [old, pod] of movedPods(baseline, version, store)) {
      const [before, after] = [old, pod].map((one) =>
        whyUnschedulable(placementOf(one, baseline.metadata.namespace, store), candidates),
      );
      if (!before && after) return `Pod ${pod.name} would fit no node: ${after}.`;
    }
    return undefined;
  };
  const fault = faultOf(desired);
  if (!fault) return undefined;
  const culprits = movers.filter((policy) => faultOf(alone(policy)));
  return {
    reason: 'unschedulable',
    message: `${fault} Change the policy or, if a pool that scales from zero would take it, list that under nodePools in trueup.yaml.`,
    policies: culprits.length > 0 ? culprits : movers,
  };
}

function candidateOf({ name, labels, taints, allocatable }: NodePool): Candidate {
  return { metadata: { name: `pool ${name}`, labels }, spec: { taints }, status: { allocatable }, isPool: true };
}
