import type { Sketch, SketchedKind } from '../../cluster/sketches/kinds.js';
import { SKETCHED_KINDS, sketchOf } from '../../cluster/sketches/kinds.js';
import type { PodSketch } from '../../cluster/sketches/pod.js';
import type { SketchList } from '../../cluster/sketches/sketches.js';
import { groupBy, sumOf } from '../../core/base/collections.js';
import { equal, isEmpty } from '../../core/base/json.js';
import { addAmounts } from '../../core/kube/amounts.js';
import type { AnyObject } from '../../core/kube/identity.js';
import { idOf } from '../../core/kube/identity.js';
import { podTemplateOf } from '../../core/kube/workloads.js';
import { looksAcrossNamespaces } from '../../rehearsal/admit/quota.js';
import { NAMESPACED } from '../../rehearsal/needs.js';
import { AUTOSCALER_STATUS, CLUSTER_AUTOSCALER } from '../../rehearsal/place/new-nodes.js';
import { attachedTo } from '../../rehearsal/place/volumes.js';
import { isOfNode } from '../../rehearsal/pod-sets.js';
import { Scene } from '../../rehearsal/scene.js';
import type { Survey } from '../survey.js';

/** No namespace can have this name. */
const SUMS_NAMESPACE = '_nodes';

/**
 * The sketches that a snapshot keeps, so that the restart of any workload in it can be rehearsed: all of those
 * workloads' namespaces, and of other pods only a sum for each node. `whole` are the objects that it keeps anyway.
 */
export function sketchesToKeep({ store, policies }: Survey, whole: readonly AnyObject[]): SketchList[] {
  const scene = new Scene(store);
  const { sketches } = scene;
  // A change to a budget may let its pods be evicted.
  const restartable = whole.filter(
    (object) =>
      (podTemplateOf(object) && object.kind !== 'Pod') ||
      object.kind === 'PodDisruptionBudget' ||
      store.operated.of(object),
  );
  const homes = new Set(restartable.map(({ metadata }) => metadata.namespace));
  if (homes.size === 0 && policies.length > 0) return [];
  // Without policies, nothing tells what will be needed.
  const keepsAll =
    policies.length === 0 || scene.pods.some((pod) => homes.has(pod.namespace) && looksAcrossNamespaces(pod));
  const isHome = ({ namespace }: Sketch) => keepsAll || namespace === undefined || homes.has(namespace);
  const bound = new Set(sketches.all('PersistentVolumeClaim').flatMap((claim) => (isHome(claim) ? claim.volume : [])));
  const byId = new Map(whole.map((object) => [idOf(object), object]));

  return SKETCHED_KINDS.flatMap((kind): SketchList | [] => {
    const list = sketches.listOf(kind);
    if (!list) return [];
    const all: Sketch[] = sketches.all(kind);
    const isNeeded = (sketch: Sketch) =>
      kind === 'PersistentVolume'
        ? keepsAll || bound.has(sketch.name)
        : isHome(sketch) || isAutoscalerStatus(kind, sketch);
    const isDerivable = (sketch: Sketch) => {
      const object = byId.get([kind, sketch.namespace, sketch.name].filter(Boolean).join('/'));
      return object && equal(sketchOf(kind, object), sketch);
    };
    const kept = all.filter((sketch) => isNeeded(sketch) && !isDerivable(sketch));
    const { namespaces, isPartial, hasSums } = list;
    if (keepsAll || isPartial || !(kind === 'Pod' || NAMESPACED.includes(kind)))
      return { kind, namespaces, isPartial: isPartial || !all.every(isNeeded) || undefined, hasSums, sketches: kept };
    const covered = [...homes].filter((namespace) => sketches.knows(kind, namespace)).sort() as string[];
    if (kind !== 'Pod') return { kind, namespaces: covered, sketches: kept };
    const helpers = store.operated.operators.flatMap(({ components }) =>
      components.flatMap(({ drain }) => drain?.helper ?? []),
    );
    // These matter by more than the room that they take. A pod that the snapshot has whole must not be in a sum too.
    const isOfInterest = (pod: PodSketch) =>
      looksAcrossNamespaces(pod) || [CLUSTER_AUTOSCALER, ...helpers].some((name) => pod.name.includes(name));
    const [apart, rest] = [true, false].map((wanted) =>
      scene.pods.filter(
        (pod) => !isHome(pod) && (byId.has(`Pod/${pod.namespace}/${pod.name}`) || isOfInterest(pod)) === wanted,
      ),
    ) as [PodSketch[], PodSketch[]];
    const others = [...apart.map((pod) => ({ ...pod, ...volumesOf([pod], scene) })), ...sumsOf(rest, scene)];
    return { kind, namespaces: covered, hasSums: hasSums || !namespaces || undefined, sketches: [...kept, ...others] };
  });
}

function isAutoscalerStatus(kind: SketchedKind, { name, namespace }: Sketch): boolean {
  return kind === 'ConfigMap' && equal({ name, namespace }, AUTOSCALER_STATUS);
}

function volumesOf(pods: readonly PodSketch[], scene: Scene): Pick<PodSketch, 'claims' | 'attached'> {
  const attached = scene.sketches.listOf('CSINode.storage.k8s.io') ? attachedTo(pods, scene) : {};
  return { claims: undefined, attached: isEmpty(attached) ? undefined : attached };
}

/** A sum for each priority, which decides on preemption. The node's own pods are apart, since a new node gets them too. */
function sumsOf(pods: readonly PodSketch[], scene: Scene): PodSketch[] {
  const groups = groupBy(
    pods.filter(({ node }) => node),
    (pod) => `${pod.node} ${isOfNode(pod) ? 'own' : 'other'} ${pod.priority ?? 0}`,
  );
  return [...groups].map(([name, group]) => {
    const [{ node, priority }] = group;
    const requests = {};
    for (const pod of group) addAmounts(requests, pod.requests);
    const hostPorts = group.flatMap((pod) => pod.hostPorts ?? []);
    return {
      name,
      namespace: SUMS_NAMESPACE,
      node,
      priority,
      owner: isOfNode(group[0]) ? { apiVersion: 'v1', kind: 'Node', name: node ?? '' } : undefined,
      sumOf: sumOf(group, (pod) => pod.sumOf ?? 1),
      requests,
      hostPorts: hostPorts.length > 0 ? hostPorts : undefined,
      ...volumesOf(group, scene),
    };
  });
}
