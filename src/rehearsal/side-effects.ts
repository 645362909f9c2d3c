import type { PodSketch } from '../cluster/sketches/pod.js';
import type { Trouble } from './result.js';
import type { Foreseen } from './setback.js';
import { itsPod } from './setback.js';

export const NEEDS_NODE: Foreseen = {
  reason: 'new-node',
  ...itsPod('needs a new node, and waits until an autoscaler has added one.'),
  fix: 'Check that its pool may still grow, or add the node beforehand.',
};

export function preemptionOf(victim: PodSketch, by: PodSketch): Trouble {
  const whom = victim.sumOf ? `pods on node ${victim.node}` : `pod ${victim.namespace}/${victim.name}`;
  return {
    reason: 'preempted',
    cause: `kube-scheduler deletes ${whom}, of lower priority, to make room for pod ${by.namespace}/${by.name}.`,
    fix: 'Add a node.',
  };
}
