import { sketchOf } from '../../cluster/sketches/kinds.js';
import type { PodSketch } from '../../cluster/sketches/pod.js';
import { sketchOfPod } from '../../cluster/sketches/pod.js';
import type { DeepReadonly } from '../../core/base/json.js';
import type { Node, PersistentVolume, PodSpec } from '../../core/kube/types.js';
import type { NodeSketch, VolumeSketch } from '../scene.js';
import { emptyNodeOf } from '../simulation.js';
import { checkNodeAffinity } from './node-affinity.js';
import { checkSize } from './room.js';
import { checkTaints } from './taints.js';
import { isWithinReach } from './volumes.js';

/** Whether a pod could run on a node if that were empty, going by its selectors, tolerations, requests and volumes. */
export function canRunOn(
  node: DeepReadonly<Node>,
  spec: DeepReadonly<PodSpec>,
  volumes: readonly DeepReadonly<PersistentVolume>[] = [],
): boolean {
  const pod = sketchOfPod({ apiVersion: 'v1', kind: 'Pod', metadata: { name: '' }, spec }) as PodSketch;
  const empty = emptyNodeOf(sketchOf('Node', node) as NodeSketch);
  return (
    [checkNodeAffinity, checkTaints, checkSize].every((prepare) => !prepare(pod)?.(empty)) &&
    volumes.every((volume) => isWithinReach(sketchOf('PersistentVolume', volume) as VolumeSketch, empty))
  );
}
