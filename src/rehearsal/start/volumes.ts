import { heldVolumeOf, STOP_SHARING } from '../place/volumes.js';
import type { Setback } from '../setback.js';
import { itsPod } from '../setback.js';
import type { SimulatedPod, Simulation } from '../simulation.js';

/** kube-scheduler does not look at ReadWriteOnce. A pod that it puts on a second node waits there for the volume. */
export function attachSetback({ sketch, node, today }: SimulatedPod, simulation: Simulation): Setback | undefined {
  const { volume, holder } = heldVolumeOf(sketch, simulation, 'one-node', node) ?? {};
  if (!volume || !holder) return undefined;
  return {
    reason: 'volume-in-use',
    ...itsPod(
      `cannot start on another node while ${holder.today === today ? 'the old pod' : `pod ${holder.sketch.name}`} holds the ReadWriteOnce volume ${volume.name}.`,
    ),
    fix: STOP_SHARING,
    endsWith: 'neighbours',
  };
}
