import type { Setback } from '../setback.js';
import { itsPod } from '../setback.js';
import type { SimulatedPod } from '../simulation.js';

/** To kube-scheduler, a lost node is an empty one with a taint. */
export function lostNodeSetback({ node }: SimulatedPod): Setback | undefined {
  if (!node?.isDown) return undefined;
  return {
    reason: 'no-node',
    ...itsPod(`is put on the lost node ${node.name}, since it tolerates the taint node.kubernetes.io/unreachable.`),
    fix: 'Let it tolerate only the taints that it needs to, each by its key.',
    endsWith: 'nothing',
  };
}
