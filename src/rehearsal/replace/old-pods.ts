import type { PodSketch } from '../../cluster/sketches/pod.js';
import { sketchOfPod } from '../../cluster/sketches/pod.js';
import { declaredFleetingVolumesOf } from '../../core/kube/databases.js';
import { isKind } from '../../core/kube/identity.js';
import type { Pod } from '../../core/kube/types.js';
import { ordinalsOf } from '../../core/kube/workloads.js';
import { pickNode } from '../place/pick.js';
import { nodesFor } from '../place/place.js';
import { isSetback } from '../setback.js';
import type { SimulatedPod, Simulation } from '../simulation.js';
import type { Rollout } from './rollouts.js';

/** The pods that a workload's live template would give. */
export function podsBy({ workload, before, replicas }: Rollout): PodSketch[] {
  const { apiVersion, kind, metadata } = workload;
  const ownerReferences = [{ apiVersion, kind, name: metadata.name, uid: '', controller: true }];
  const isOrdered = isKind(workload, 'StatefulSet');
  const ordinals = isOrdered ? ordinalsOf({ ...workload, spec: { ...workload.spec, replicas: replicas || 1 } }) : [];
  const templates = (isOrdered && workload.spec.volumeClaimTemplates) || [];
  return Array.from({ length: isKind(workload, 'DaemonSet') ? 1 : replicas || 1 }, (_, i) => {
    const name = isOrdered ? `${metadata.name}-${ordinals[i]}` : metadata.name;
    const pod = {
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { ...before.metadata, name, namespace: metadata.namespace, ownerReferences },
      spec: before.spec,
    };
    const sketch = sketchOfPod(pod as Pod) as PodSketch;
    const claims = [...(sketch.claims ?? []), ...templates.map((template) => `${template.metadata?.name}-${name}`)];
    const fleeting = declaredFleetingVolumesOf(before.spec);
    return { ...sketch, phase: undefined, node: undefined, claims: claims.length > 0 ? claims : undefined, fleeting };
  });
}

/**
 * The pods that a rollout starts from. If the state lacks them, or the nodes that they run on, they are taken to run
 * wherever they fit.
 */
export function seatPodsOf(rollout: Rollout, simulation: Simulation): SimulatedPod[] {
  const { pods, restarts, replicas, workload } = rollout;
  const isUnknown = pods.length === 0 && restarts > 0 && replicas > 0 && !isKind(workload, 'DaemonSet');
  const old = isUnknown
    ? podsBy(rollout).map((sketch) => simulation.addPod(sketch, sketch))
    : pods.flatMap((sketch) => simulation.podFor.get(sketch) ?? []);
  for (const pod of simulation.scene.nodes.length > 0 ? old : []) {
    if (pod.node || pod.sketch.phase === 'pending') continue;
    const found = nodesFor({ ...pod.sketch, node: undefined }, simulation);
    if (!isSetback(found)) simulation.bind(pod, pickNode(pod, found, simulation));
  }
  return old;
}

/** The pods that have those places now. An earlier rollout may have preempted some. */
export function currentOf(originals: readonly SimulatedPod[], simulation: Simulation): SimulatedPod[] {
  const places = new Set(originals.map(({ today }) => today));
  const members = originals[0] ? simulation.membersOf(originals[0].set).pods : [];
  return [...members].filter(({ today }) => places.has(today));
}
