import type { PodSketch } from '../../cluster/sketches/pod.js';
import { sumOf } from '../../core/base/collections.js';
import type { Budgets } from '../evict/budgets.js';
import type { SimulatedNode, SimulatedPod, Simulation } from '../simulation.js';
import { candidatesFor, compileFilters, mayPreempt, NODE_FILTERS } from './place.js';

export interface Preemption {
  readonly node: SimulatedNode;
  readonly victims: readonly SimulatedPod[];
}

/** kube-scheduler too compares only some of the nodes of a large cluster. */
const ENOUGH_NODES = 20;

const priorityOf = ({ sketch }: SimulatedPod) => sketch.priority ?? 0;

/** The node on which kube-scheduler would make room for a pod, and the pods of lower priority that it would delete. */
export function preemptionFor(pod: PodSketch, simulation: Simulation, budgets: Budgets): Preemption | undefined {
  const { priority = 0 } = pod;
  if (!mayPreempt(pod, simulation)) return undefined;
  const misfitOf = compileFilters(pod, simulation, NODE_FILTERS);
  const options: (Preemption & { costs: number[] })[] = [];
  simulation.chooser.some(candidatesFor(pod, simulation), (node) => {
    const lower = node.isGone || misfitOf(node) ? [] : node.pods.filter((other) => priorityOf(other) < priority);
    const protectedPods = budgets.overdrawnBy(lower.sort((a, b) => priorityOf(b) - priorityOf(a)));
    const victims = lower.length > 0 && victimsOn(node, lower, protectedPods, pod, simulation);
    if (!victims) return false;
    const priorities = victims.map(priorityOf);
    const violations = victims.filter((victim) => protectedPods.has(victim)).length;
    // The sum is shifted to be positive, so that more victims never cost less.
    const costs = [violations, Math.max(...priorities), sumOf(priorities, (one) => one + 2 ** 31)];
    return options.push({ node, victims, costs }) >= ENOUGH_NODES;
  });
  const compare = (a: { costs: number[] }, b: { costs: number[] }) =>
    a.costs.map((cost, i) => cost - (b.costs[i] ?? 0)).find(Boolean) ?? 0;
  const [cheapest] = options.sort(compare);
  return simulation.chooser.pick(options.filter((option) => cheapest && compare(option, cheapest) === 0));
}

/** Takes all lower pods off the node, and gives back as many as still leave room: the protected and the highest first. */
function victimsOn(
  node: SimulatedNode,
  lower: readonly SimulatedPod[],
  protectedPods: ReadonlySet<SimulatedPod>,
  pod: PodSketch,
  simulation: Simulation,
): SimulatedPod[] | undefined {
  const fits = () => !compileFilters(pod, simulation)(node);
  const rankOf = (other: SimulatedPod) => priorityOf(other) + (protectedPods.has(other) ? 2 ** 32 : 0);
  for (const other of lower) simulation.unbind(other);
  const isPossible = fits();
  const victims = simulation.chooser
    .order(lower)
    .sort((a, b) => rankOf(b) - rankOf(a))
    .filter((other) => {
      simulation.bind(other, node);
      if (!isPossible || fits()) return false;
      simulation.unbind(other);
      return true;
    });
  for (const victim of victims) simulation.bind(victim, node);
  return isPossible ? victims : undefined;
}
