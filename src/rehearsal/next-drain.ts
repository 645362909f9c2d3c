import type { PodSketch } from '../cluster/sketches/pod.js';
import type { PodTemplate } from '../core/kube/types.js';
import { modelFor, scalableNodesOf } from './place/new-nodes.js';
import { nodesFor } from './place/place.js';
import type { Rolled } from './replace/roll.js';
import type { Rollout } from './replace/rollouts.js';
import type { Foreseen } from './setback.js';
import { isSetback, itsPod } from './setback.js';
import type { Simulation } from './simulation.js';

const requiredIn = ({ spec }: PodTemplate) =>
  spec.topologySpreadConstraints?.filter(({ whenUnsatisfiable }) => whenUnsatisfiable === 'DoNotSchedule') ?? [];

/** A pod that a rollout's new spread constraint would strand in a later drain of its node, and that could move without. */
export function strandedByNewSpread(
  { before, after }: Rollout,
  { made }: Rolled,
  simulation: Simulation,
): (Foreseen & { pod: string }) | undefined {
  const topologySpreadConstraints = requiredIn(before);
  if (requiredIn(after).length <= topologySpreadConstraints.length) return undefined;
  const findsNode = (sketch: PodSketch) =>
    !isSetback(nodesFor(sketch, simulation)) || modelFor(sketch, scalableNodesOf(simulation.scene), simulation).model;
  for (const { pod, sketch, today } of made) {
    const node = pod?.node;
    if (!pod || !node || node.isCordoned) continue;
    simulation.unbind(pod);
    node.isCordoned = true;
    const isStranded = !findsNode(sketch) && findsNode({ ...sketch, topologySpreadConstraints });
    node.isCordoned = false;
    simulation.bind(pod, node);
    if (isStranded) {
      return {
        pod: today.name,
        reason: 'spread',
        ...itsPod(`would be stranded by the new spread constraint once node ${node.name} is drained.`),
        fix: 'Add a node where it has to go, or make the spread a preference.',
      };
    }
  }
  return undefined;
}
