import { groupBy, sumOf } from '../../core/base/collections.js';
import type { SimulatedNode, SimulatedPod, Simulation } from '../simulation.js';
import { allocatableOf } from './room.js';

/** Picks as kube-scheduler tends to: a node that is little used even with the pod, away from the pod's siblings. */
export function pickNode(pod: SimulatedPod, fits: readonly SimulatedNode[], simulation: Simulation): SimulatedNode {
  const siblings = simulation.membersOf(pod.set).onNodes;
  const crowdingOf = compileCrowding(pod, simulation);
  const scoreOf = (node: SimulatedNode) => {
    const usedShareOf = (resource: string) =>
      ((node.used[resource] ?? 0) + (pod.sketch.requests[resource] ?? 0)) / (allocatableOf(node, resource) || 1);
    return -crowdingOf(node) - (siblings.get(node) ?? 0) - usedShareOf('cpu') - usedShareOf('memory');
  };
  return simulation.chooser.pick(fits, scoreOf) as SimulatedNode;
}

/** How many of the pod's siblings are in a node's domains, by the spread constraints that are only preferences. */
function compileCrowding({ sketch, set }: SimulatedPod, simulation: Simulation): (node: SimulatedNode) => number {
  const preferred = sketch.topologySpreadConstraints?.filter((one) => one.whenUnsatisfiable === 'ScheduleAnyway') ?? [];
  const counts = preferred.map(({ topologyKey, matchLabelKeys = [] }) => {
    const isAlike = (other: SimulatedPod) =>
      other.node && matchLabelKeys.every((key) => other.sketch.labels?.[key] === sketch.labels?.[key]);
    const alike = [...simulation.membersOf(set).pods].filter(isAlike);
    return { topologyKey, byDomain: groupBy(alike, ({ node }) => node?.labels?.[topologyKey]) };
  });
  // kube-scheduler gives the spread twice the weight of free room.
  return ({ labels }) => 2 * sumOf(counts, (one) => one.byDomain.get(labels?.[one.topologyKey])?.length ?? 0);
}
