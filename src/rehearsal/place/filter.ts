import type { PodSketch } from '../../cluster/sketches/pod.js';
import type { Setback } from '../setback.js';
import type { SimulatedNode, Simulation } from '../simulation.js';

/** Why a node does not fit, in words that follow its name: "is cordoned". Undefined if it fits. */
export type NodeCheck = (node: SimulatedNode) => string | undefined;

/** One of kube-scheduler's filters. */
export interface Filter extends Omit<Setback, 'cause'> {
  /** Does once what does not depend on the node. Undefined if the pod asks nothing of this filter. */
  prepare(pod: PodSketch, simulation: Simulation): NodeCheck | undefined;
}
