import type { Labels } from '../../core/kube/labels.js';
import type { Trouble } from '../result.js';
import type { SimulatedPod, Simulation } from '../simulation.js';

export function isPrimary({ set, sketch }: SimulatedPod): boolean {
  const primary = set.component?.drain?.primary;
  return primary !== undefined && Object.entries(primary).some(([key, value]) => sketch.labels?.[key] === value);
}

/**
 * Does what an operator does for a primary on a cordoned node: it trades roles with a ready replica elsewhere. Gives the
 * pod as it is afterwards, and a trouble if the operator may not be set up to do that.
 */
export function switchOver(pod: SimulatedPod, simulation: Simulation): { pod: SimulatedPod; doubt?: Trouble } {
  const { primary = {}, switchoverNeeds } = pod.set.component?.drain ?? {};
  if (!isPrimary(pod)) return { pod };
  const replicas = [...simulation.membersOf(pod.set).pods].filter(({ isReady, node }) => isReady && !node?.isCordoned);
  const successor = simulation.chooser.pick(replicas);
  if (!successor) return { pod };
  const doubt: Trouble | undefined = switchoverNeeds
    ? {
        reason: 'budget',
        cause: 'It is a primary, and can go only if its operator switches over.',
        fix: switchoverNeeds,
      }
    : undefined;
  const roleOf = ({ sketch }: SimulatedPod) =>
    Object.fromEntries(Object.keys(primary).map((key) => [key, sketch.labels?.[key]])) as Labels;
  relabel(successor, roleOf(pod), simulation);
  return { pod: relabel(pod, roleOf(successor), simulation), doubt };
}

function relabel(pod: SimulatedPod, labels: Labels, simulation: Simulation): SimulatedPod {
  const sketch = { ...pod.sketch, labels: { ...pod.sketch.labels, ...labels } };
  const relabelled = simulation.addSettled(sketch, pod.today, pod.node, pod.isReady);
  simulation.removePod(pod);
  return relabelled;
}

/** Whether the operator restarts the pod in place of an eviction. It does that only while all the others are ready. */
export function isRestartedByOperator(pod: SimulatedPod, simulation: Simulation): boolean {
  const helper = pod.set.component?.drain?.helper;
  if (helper === undefined || !simulation.scene.runs(helper)) return false;
  return simulation.membersOf(pod.set).ready - Number(pod.isReady) >= pod.set.pods.length - 1;
}
