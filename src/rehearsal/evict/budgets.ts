import type { SketchOf } from '../../cluster/sketches/kinds.js';
import type { PodSketch } from '../../cluster/sketches/pod.js';
import { replicasOf } from '../../cluster/store/rollout.js';
import { memoized, perObject, sumOf } from '../../core/base/collections.js';
import { count, listOf } from '../../core/base/words.js';
import { requirementsOf } from '../../core/kube/selector.js';
import { type PodSelector, SelectorIndex } from '../indexes.js';
import type { PodSet } from '../pod-sets.js';
import type { Trouble } from '../result.js';
import type { Scene } from '../scene.js';
import type { SimulatedPod, Simulation } from '../simulation.js';
import { desiredHealthyOf } from './arithmetic.js';
import { isPrimary } from './operators.js';

type Budget = SketchOf<'PodDisruptionBudget'> & PodSelector;

/** What the disruption controller writes into a budget's status. */
interface BudgetStatus {
  readonly expected: number;
  readonly healthy: number;
  readonly desired: number;
  readonly allowed: number;
  /** A workload among the budget's pods that has no scale. The controller then gives up, and allows nothing. */
  readonly uncountable?: PodSet;
}

const SCALABLE = new Set(['StatefulSet', 'Deployment', 'ReplicaSet', 'ReplicationController']);
const UNSCALABLE = new Set(['Job', 'DaemonSet', 'Node']);

/** Gives the budgets of a pod. One without a selector covers no pods, and one with an empty selector all of its namespace. */
const coverageIn = perObject((scene: Scene) => {
  const index = new SelectorIndex<Budget>();
  for (const budget of scene.sketches.all('PodDisruptionBudget'))
    if (budget.selector)
      index.add({ namespaces: [budget.namespace ?? ''], requirements: requirementsOf(budget.selector), ...budget });
  return memoized((pod: PodSketch) => index.fitting(pod));
});

/** The disruption controller, and the eviction API that goes by it. */
export class Budgets {
  constructor(private readonly simulation: Simulation) {}

  /** Why the eviction API refuses to evict a pod now. */
  refusalOf(pod: SimulatedPod): Trouble | undefined {
    if (pod.today.phase === 'pending' && pod.sketch === pod.today) return undefined;
    const budgets = this.covering(pod);
    const [budget] = budgets;
    if (!budget) return undefined;
    if (budgets.length > 1) {
      const cause = `It has the budgets ${listOf(budgets.map(({ name }) => name).sort())}, and a pod with more than one cannot be evicted.`;
      return { reason: 'two-budgets', cause, fix: 'Delete all but one, or narrow their selectors.' };
    }
    const status = this.statusOf(budget);
    const isMet = status.desired > 0 && status.healthy >= status.desired;
    if (status.allowed > 0 || (!pod.isReady && (budget.letsUnreadyGo || isMet))) return undefined;
    return { reason: 'budget', ...explain(budget, status, pod) };
  }

  /** Those of the pods that some budget would not allow to go, after the ones before them. */
  overdrawnBy(pods: readonly SimulatedPod[]): Set<SimulatedPod> {
    const left = new Map<Budget, number>();
    const draw = (budget: Budget) => {
      const allowed = left.get(budget) ?? this.statusOf(budget).allowed;
      left.set(budget, allowed - 1);
      return allowed <= 0;
    };
    // For preemption, a budget with an empty selector fits no pod.
    const counting = (pod: SimulatedPod) => this.covering(pod).filter(({ requirements }) => requirements.length > 0);
    return new Set(pods.filter((pod) => counting(pod).map(draw).includes(true)));
  }

  private covering({ sketch }: SimulatedPod): Budget[] {
    return coverageIn(this.simulation.scene)(sketch);
  }

  private statusOf(budget: Budget): BudgetStatus {
    const { pods, inSets, ready: healthy } = this.simulation.crowdOf(budget);
    // Only a whole `minAvailable` goes by the pods that are there. The rest go by what their owners ask for.
    const isByScale = budget.maxUnavailable != null || typeof budget.minAvailable === 'string';
    const sets = isByScale ? [...inSets.keys()] : [];
    const uncountable = sets.find(
      ({ ref }) => UNSCALABLE.has(ref.kind) || (budget.isUncountable && !SCALABLE.has(ref.kind)),
    );
    if (uncountable) return { expected: 0, healthy: 0, desired: 0, allowed: 0, uncountable };
    const byCount = budget.minAvailable == null ? 0 : pods.size;
    const expected = isByScale ? sumOf(sets, (set) => scaleOf(set, this.simulation.scene)) : byCount;
    const desired = desiredHealthyOf(budget, expected);
    return { expected, healthy, desired, allowed: expected > 0 ? Math.max(0, healthy - desired) : 0 };
  }
}

/** How many pods a set's owner asks for. */
export function scaleOf(set: PodSet, scene: Scene): number {
  const workload = SCALABLE.has(set.ref.kind) ? scene.workloadOf(set) : undefined;
  return workload ? replicasOf(workload) : set.pods.length;
}

function explain({ name, minAvailable }: Budget, status: BudgetStatus, pod: SimulatedPod): Omit<Trouble, 'reason'> {
  const { isReady, set } = pod;
  const { expected, healthy, desired, uncountable } = status;
  if (uncountable) {
    return {
      cause: `The budget ${name} allows nothing, since it cannot count the pods of ${uncountable.ref.kind} ${uncountable.ref.name}.`,
      fix: 'Narrow its selector, or give it a whole number as minAvailable.',
    };
  }
  if (expected === 0) {
    return {
      cause: `The budget ${name} allows nothing, since it expects no pods.`,
      fix: 'Give it a whole number as minAvailable, or delete it.',
    };
  }
  if (desired >= expected && isPrimary(pod) && set.pods.length > 1) {
    return {
      cause: 'It is the primary, and its operator has no ready replica on another node to switch over to.',
      fix: 'Get a replica running first.',
    };
  }
  if (desired >= expected) {
    const orScale = typeof minAvailable === 'number' ? ', or have more replicas than that' : '';
    return {
      cause: `The budget ${name} needs ${desired} of ${count(expected, 'pod')}, so it never allows an eviction.`,
      fix: set.component?.drain?.ifBlocked ?? `Give it maxUnavailable: 1 in place of its limit${orScale}.`,
    };
  }
  return {
    cause: `The budget ${name} needs ${count(desired, 'ready pod')}, and has ${healthy} of ${expected}.`,
    fix: isReady
      ? 'Get its other pods running first.'
      : 'Get its pods running first, or give it unhealthyPodEvictionPolicy: AlwaysAllow.',
  };
}
