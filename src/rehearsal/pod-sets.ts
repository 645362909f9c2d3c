import { hasLabelsOf } from '../cluster/operators/components.js';
import type { ComponentDefinition } from '../cluster/operators/operator.js';
import type { PodSketch } from '../cluster/sketches/pod.js';
import type { Store } from '../cluster/store/store.js';
import { getOrCreate } from '../core/base/collections.js';
import { type AnyObject, idOf, type ObjectRef } from '../core/kube/identity.js';

/** Pods that do one job together: those of a workload, or of one component of an operator's resource. */
export interface PodSet {
  /** The workload. For a pod without an owner, that pod. */
  readonly ref: ObjectRef;
  /** The description of the operator's component that the pods belong to, going by their labels. */
  readonly component?: ComponentDefinition;
  readonly pods: PodSketch[];
}

const WORKLOADS = new Set(['StatefulSet', 'Deployment', 'DaemonSet', 'ReplicaSet', 'Job']);

export function ownerOf({ owner, namespace, name }: PodSketch): ObjectRef {
  return owner ? { ...owner, namespace } : { apiVersion: 'v1', kind: 'Pod', namespace, name };
}

/** Whether the pod belongs to its node: a DaemonSet's, or a static pod. A drain leaves those alone. */
export function isOfNode({ owner }: PodSketch): boolean {
  return owner?.kind === 'DaemonSet' || owner?.kind === 'Node';
}

/** Sorts pods into their sets. */
export class PodSets {
  private readonly byKey = new Map<string, PodSet>();
  private readonly byPod = new Map<PodSketch, PodSet>();
  private readonly components: readonly ComponentDefinition[];

  constructor(
    store: Store,
    readonly pods: readonly PodSketch[] = store.sketches.all('Pod'),
  ) {
    this.components = store.operated.operators.flatMap(({ components }) => components);
    for (const pod of this.pods) {
      const set = this.find(pod);
      set.pods.push(pod);
      this.byPod.set(pod, set);
    }
  }

  of(pod: PodSketch): PodSet {
    return this.byPod.get(pod) ?? this.find(pod);
  }

  podsOf(workload: AnyObject): readonly PodSketch[] {
    return this.byKey.get(idOf(workload))?.pods ?? [];
  }

  private find(pod: PodSketch): PodSet {
    const ref = ownerOf(pod);
    const componentOf = (kind: string) =>
      this.components.find(({ children }) => children.kind === kind && hasLabelsOf(children, pod.labels));
    // An operator that makes pods itself may give all its components one owner, or each pod an owner of its own.
    const direct = WORKLOADS.has(ref.kind) ? undefined : componentOf('Pod');
    const key = direct
      ? [pod.namespace, ...Object.keys(direct.children.labels).map((label) => `${label}=${pod.labels?.[label]}`)].join()
      : idOf(ref);
    return getOrCreate(this.byKey, key, () => ({ ref, component: direct ?? componentOf(ref.kind), pods: [] }));
  }
}
