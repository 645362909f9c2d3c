import { ignoring } from '../api.ts';
import { conditionOf, isFinished, isReady, ownerOf } from './pods.ts';
import { awaitedNodeOf } from './storage.ts';

const MAX_BEATS = 200;

/** Waits until nothing more will happen to the pods of a namespace, unless someone acts. */
export async function settle(lab, namespace) {
  const { mirror, pulse } = lab;
  let before = '';
  let quietBeats = 0;
  for (let beats = 0; beats < MAX_BEATS; beats++) {
    const now = JSON.stringify(pictureOf(mirror, namespace));
    quietBeats = now === before && !(await workInHand(lab, namespace)) ? quietBeats + 1 : 0;
    before = now;

    const short = workloadsShortOfPods(mirror, namespace);
    const mayBeRetried = short.length > 0 || mirror.list('Pod', namespace).some(({ spec }) => !spec.nodeName);
    if (quietBeats >= (mayBeRetried ? 3 : 2)) return;
    if (quietBeats === 1) await Promise.all(short.map((workload) => wake(lab, workload)));
    await pulse.beat();
  }
  throw new Error(`${namespace} does not settle: ${(await workInHand(lab, namespace)) ?? 'it keeps changing'}`);
}

function pictureOf(mirror, namespace) {
  return [
    mirror.list('Pod', namespace).map((pod) => [pod.metadata.uid, pod.spec.nodeName, pod.status.phase, isReady(pod)]),
    ...['PersistentVolumeClaim', 'PodDisruptionBudget', 'ResourceQuota'].map((kind) =>
      mirror.list(kind, namespace).map(({ metadata, status }) => [metadata.uid, status]),
    ),
    mirror.list('ReplicaSet', namespace).map(({ spec }) => spec.replicas),
  ];
}

/** Something that is known to be under way, in words. */
async function workInHand({ api, mirror, kubelets, overlooked }, namespace) {
  const pods = mirror.list('Pod', namespace);
  const isOnItsWay = (pod) =>
    pod.spec.nodeName
      ? pod.status.phase === 'Pending' && !kubelets.isStuck(pod)
      : !conditionOf(pod, 'PodScheduled') || pod.status.nominatedNodeName || overlooked.mayInclude(pod);
  const busy =
    pods.find((pod) => pod.metadata.deletionTimestamp || isOnItsWay(pod)) ??
    mirror.list('PersistentVolumeClaim', namespace).find(awaitedNodeOf);
  if (busy) return `${busy.kind} ${busy.metadata.name} is on its way`;

  // A Job waits ten seconds or more before it replaces a pod.
  for (const job of mirror.list('Job', namespace)) {
    const own = pods.filter((pod) => ownerOf(pod)?.uid === job.metadata.uid && !isFinished(pod));
    if (conditionOf(job, 'Failed') || own.length >= job.spec.parallelism) continue;
    const trial = {
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { name: 'trial', namespace },
      spec: job.spec.template.spec,
    };
    if (await api.create(trial, '?dryRun=All').catch(ignoring(403, 422))) return `Job ${job.metadata.name} lacks a pod`;
  }
  return undefined;
}

function workloadsShortOfPods(mirror, namespace) {
  return ['StatefulSet', 'ReplicaSet', 'DaemonSet']
    .flatMap((kind) => mirror.list(kind, namespace))
    .filter(
      ({ spec, status }) =>
        (status.replicas ?? status.currentNumberScheduled) < (spec.replicas ?? status.desiredNumberScheduled),
    );
}

/** After each refused pod, a controller waits twice as long. Any change to the workload makes it try again at once. */
function wake({ api, pulse }, workload) {
  return api.patch(workload, { metadata: { annotations: { 'example.com/woken': String(pulse.beats) } } });
}
