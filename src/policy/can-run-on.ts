import type { DeepReadonly } from '../core/base/json.js';
import { whyUnschedulable } from '../core/kube/scheduling.js';
import type { Node, PersistentVolume, PodSpec } from '../core/kube/types.js';

export function canRunOn(
  node: DeepReadonly<Node>,
  spec: DeepReadonly<PodSpec>,
  volumes: readonly DeepReadonly<PersistentVolume>[] = [],
): boolean {
  return !whyUnschedulable({ spec, volumes }, [node]);
}
