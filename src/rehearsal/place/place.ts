import type { PodSketch } from '../../cluster/sketches/pod.js';
import type { Setback } from '../setback.js';
import { itsPod } from '../setback.js';
import type { SimulatedNode, Simulation } from '../simulation.js';
import type { Filter, NodeCheck } from './filter.js';
import { nodeAffinity, nodeRequirementsOf, onlyNodeOf } from './node-affinity.js';
import { podAffinity, podAntiAffinity } from './pod-affinity.js';
import { hostPorts, nodeSize, room } from './room.js';
import { spread } from './spread.js';
import { taints } from './taints.js';
import { exclusiveVolumes, hostOf, volumeLimits, volumeReach } from './volumes.js';

/** The filters whose answer does not depend on other pods. */
export const NODE_FILTERS = [nodeAffinity, taints, volumeReach, nodeSize];
const ROOM_FILTERS = [...NODE_FILTERS, room];
/** The node that gets furthest down this list is the closest fit, and explains why a pod fits none. */
const FILTERS = [...ROOM_FILTERS, hostPorts, volumeLimits, exclusiveVolumes, podAffinity, podAntiAffinity, spread];

/** Like kube-scheduler, the search ends once it has enough nodes to choose from. */
const ENOUGH_FITS = { few: 8, many: 3 };
const ENOUGH_TRIES = 64;

export interface Misfit {
  readonly node: SimulatedNode;
  readonly filter: Filter;
  readonly fault: string;
}

export interface Unplaced extends Setback {
  readonly misfit?: Misfit;
}

/** Gives the first filter that a node fails, as the other pods are now. */
export function compileFilters(
  pod: PodSketch,
  simulation: Simulation,
  filters: readonly Filter[] = FILTERS,
): (node: SimulatedNode) => Misfit | undefined {
  const checks: { filter: Filter; check: NodeCheck }[] = [];
  for (const filter of filters) {
    const check = filter.prepare(pod, simulation);
    if (check) checks.push({ filter, check });
  }
  return (node) => {
    for (const { filter, check } of checks) {
      const fault = check(node);
      if (fault) return { node, filter, fault };
    }
    return undefined;
  };
}

/** The nodes that a pod may fit, going by a few of their labels. Some may be gone. */
export function candidatesFor(pod: PodSketch, { nodes, nodeNamed, scene }: Simulation): readonly SimulatedNode[] {
  const name = onlyNodeOf(pod);
  if (name === undefined) return nodes.candidates(nodeRequirementsOf(pod, scene.volumesOf(pod)));
  const named = nodeNamed.get(name);
  return named ? [named] : [];
}

/** Some of the nodes that a pod fits or, if there is none, why not. */
export function nodesFor(
  pod: PodSketch,
  simulation: Simulation,
  filters?: readonly Filter[],
): SimulatedNode[] | Unplaced {
  const { chooser, nodes, scene } = simulation;
  const misfitOf = compileFilters(pod, simulation, filters);
  const fits: SimulatedNode[] = [];
  let [closest, tries] = [undefined as Misfit | undefined, 0];
  const enough = nodes.all.length > ENOUGH_TRIES ? ENOUGH_FITS.many : ENOUGH_FITS.few;
  const consider = (node: SimulatedNode) => {
    if (node.isGone) return false;
    const misfit = misfitOf(node);
    if (!misfit) fits.push(node);
    else if (fits.length === 0) {
      const lead = rankOf(misfit) - rankOf(closest);
      if (lead > 0 || (lead === 0 && closest && node.name < closest.node.name)) closest = misfit;
    }
    return ++tries >= ENOUGH_TRIES ? fits.length > 0 : fits.length >= enough;
  };
  const candidates = candidatesFor(pod, simulation);
  // In a full cluster, the newest node may be the only one with room.
  const newest = candidates.at(-1);
  if (newest) consider(newest);
  chooser.some(candidates, (node) => node !== newest && consider(node));
  if (fits.length > 0) return fits;

  tries = 0;
  if (pod.node === undefined && rankOf(closest) < NODE_FILTERS.length)
    nodes.all.some((node) => consider(node) || tries >= ENOUGH_TRIES);
  if (!closest) {
    const why = pod.node === undefined ? 'there is none' : `it names node ${pod.node}, which is gone`;
    return { reason: 'no-node', ...fitsNoNode(why), fix: nodeAffinity.fix, endsWith: 'room' };
  }
  // Only one node has its volume. If that is gone or bars the pod, nothing that happens later can help.
  const isTied = rankOf(closest) < NODE_FILTERS.length && scene.volumesOf(pod).some(hostOf);
  return isTied ? { ...setbackOf(closest), endsWith: 'nothing' } : setbackOf(closest);
}

/** Whether a change on these nodes may end a pod's setback. If no node had room, only they need a look. */
export function mayHelp(
  changed: readonly SimulatedNode[],
  pod: PodSketch,
  { misfit }: Unplaced,
  simulation: Simulation,
): boolean {
  if (!misfit || rankOf(misfit) >= ROOM_FILTERS.length) return true;
  const misfitOf = compileFilters(pod, simulation, mayPreempt(pod, simulation) ? NODE_FILTERS : ROOM_FILTERS);
  return changed.some((node) => !node.isGone && !misfitOf(node));
}

export function mayPreempt({ neverPreempts, priority = 0 }: PodSketch, { lowestPriority }: Simulation): boolean {
  return !neverPreempts && priority > lowestPriority;
}

export function rankOf(misfit: Misfit | undefined): number {
  return misfit ? FILTERS.indexOf(misfit.filter) : -1;
}

export function setbackOf(misfit: Misfit): Unplaced {
  const { reason, fix, endsWith } = misfit.filter;
  return {
    reason,
    ...fitsNoNode(`the closest, ${misfit.node.name}, ${misfit.fault}`),
    fix,
    endsWith,
    misfit,
  };
}

function fitsNoNode(why: string) {
  return itsPod(`fits no node: ${why}.`, `would fit no node: ${why}.`);
}
