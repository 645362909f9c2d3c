export const readiness = (isReady) => ({ conditions: [{ type: 'Ready', status: isReady ? 'True' : 'False' }] });

export const conditionOf = ({ status }, wanted) => status?.conditions?.find(({ type }) => type === wanted)?.status;
export const isReady = (podOrNode) => conditionOf(podOrNode, 'Ready') === 'True';
export const isFinished = ({ status }) => ['Succeeded', 'Failed'].includes(status.phase);
export const ownerOf = ({ metadata }) => metadata.ownerReferences?.[0];
export const isDaemon = (pod) => ownerOf(pod)?.kind === 'DaemonSet';

export const claimNamesOf = ({ spec }) =>
  (spec.volumes ?? []).flatMap(({ persistentVolumeClaim }) => persistentVolumeClaim?.claimName ?? []);

/** Nothing tells which pod of a ReplicaSet or a Job has replaced which, so those make a group. Any other is its own. */
export function groupOf(pod) {
  const owner = ownerOf(pod);
  return ['ReplicaSet', 'Job'].includes(owner?.kind) ? owner.name : pod.metadata.name;
}
