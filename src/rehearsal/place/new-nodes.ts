import { ZONE_LABELS, zoneOfNode } from '../../cluster/sketches/kinds.js';
import type { PodSketch } from '../../cluster/sketches/pod.js';
import { groupBy, perObject, unique } from '../../core/base/collections.js';
import { mapValues } from '../../core/base/json.js';
import { addAmounts, amountsOf } from '../../core/kube/amounts.js';
import type { Labels } from '../../core/kube/labels.js';
import { isOfNode } from '../pod-sets.js';
import type { NodeSketch, Scene } from '../scene.js';
import type { SimulatedNode, Simulation } from '../simulation.js';
import { onlyNodeOf } from './node-affinity.js';
import type { Misfit } from './place.js';
import { compileFilters, rankOf } from './place.js';

/** A node that could be added. */
export type NodeModel = Pick<SimulatedNode, 'isScaledUp' | 'isTailored'> & { readonly like: NodeSketch };

const HOSTNAME = 'kubernetes.io/hostname';
const KARPENTER_LABELS = ['karpenter.sh/nodepool', 'karpenter.sh/provisioner-name'];
/** In the name of its pod or, where the cloud runs it, of its status ConfigMap. */
export const CLUSTER_AUTOSCALER = 'cluster-autoscaler';
export const AUTOSCALER_STATUS = { namespace: 'kube-system', name: `${CLUSTER_AUTOSCALER}-status` };
/** Taints that tell of one node's condition, and that a new node therefore lacks. */
const PASSING_TAINT =
  /^(node\.kubernetes\.io\/|karpenter\.sh\/disrupt|(ToBeDeletedBy|DeletionCandidateOf)ClusterAutoscaler$)/;

const isOfKarpenter = ({ labels }: NodeSketch) => KARPENTER_LABELS.some((key) => labels?.[key] !== undefined);

/** A node like another, under a new name. Labels that name the old node, such as its hostname, name the new one. */
function renamed(like: NodeSketch, name: string): NodeSketch {
  const names = [like.name, like.labels?.[HOSTNAME]];
  const labels = mapValues(like.labels ?? {}, (value) => (names.includes(value as string) ? name : value)) as Labels;
  const taints = like.taints?.filter(({ key }) => !PASSING_TAINT.test(key));
  return { name, labels, taints, isCordoned: undefined, allocatable: like.allocatable };
}

const podsOfNodes = perObject((scene: Scene) => groupBy(scene.pods.filter(isOfNode), onlyNodeOf));

/** Adds a node, with the DaemonSets' pods that its model has. */
export function addNode(model: NodeModel, simulation: Simulation): SimulatedNode {
  const node = addEmptyNode(model, simulation);
  for (const sketch of ownPodsOf(model.like, simulation.scene)) simulation.addSettled(sketch, sketch, node, true);
  return node;
}

export function addEmptyNode(model: NodeModel, simulation: Simulation): SimulatedNode {
  const { like, isTailored } = model;
  const plain = `a new node like ${like.name}`;
  const sketch = renamed(like, simulation.nodeNamed.has(plain) ? `${plain} (${simulation.nodeNamed.size})` : plain);
  return simulation.addNode(isTailored && isOfKarpenter(like) ? { ...sketch, allocatable: {} } : sketch, model);
}

/** The pods that belong to a node: those of DaemonSets, and static pods. */
export function ownPodsOf({ name }: NodeSketch, scene: Scene): readonly PodSketch[] {
  return podsOfNodes(scene).get(name) ?? [];
}

/** One of each sort of node that is there today. */
export function sortsOf(nodes: readonly NodeSketch[]): NodeSketch[] {
  return [...groupBy(nodes, (node) => JSON.stringify(renamed(node, ''))).values()].map(([first]) => first);
}

/** The nodes that an autoscaler of this cluster can add, and those of the pools in the settings. */
export const scalableNodesOf = perObject((scene: Scene): readonly NodeModel[] => {
  const { name, namespace } = AUTOSCALER_STATUS;
  const hasAutoscaler = scene.runs(CLUSTER_AUTOSCALER) || scene.sketches.get('ConfigMap', name, namespace);
  const pools = scene.pools.map(({ name, labels, taints, allocatable }) => ({
    name: `pool ${name}`,
    labels: { [HOSTNAME]: `pool ${name}`, ...labels },
    taints: taints?.map(({ key, value, effect }) => ({ key, value, effect })),
    isCordoned: undefined,
    allocatable: amountsOf(allocatable),
  }));
  return [
    ...sortsOf(scene.nodes.filter((node) => hasAutoscaler || isOfKarpenter(node))).map((like) => ({
      like,
      isScaledUp: true,
      isTailored: isOfKarpenter(like),
    })),
    ...pools.map((like) => ({ like, isScaledUp: true, isTailored: true })),
  ];
});

/** The first of some nodes that a pod would fit, if it were added. Without one, the one that comes closest. */
export function modelFor(
  pod: PodSketch,
  models: readonly NodeModel[],
  simulation: Simulation,
): { model?: NodeModel; closest?: Misfit } {
  const { scene } = simulation;
  let closest: Misfit | undefined;
  for (const model of pod.node === undefined ? models.flatMap((one) => inEachZone(one, pod, scene)) : []) {
    if (simulation.isRetired(model.like.labels)) continue;
    const trial = addEmptyNode(model, simulation);
    for (const { requests, sumOf = 1 } of ownPodsOf(model.like, scene))
      addAmounts(trial.used, { ...requests, pods: sumOf });
    const misfit = compileFilters(pod, simulation)(trial);
    simulation.nodes.removeLast();
    simulation.nodeNamed.delete(trial.name);
    simulation.roomChanges.pop();
    if (!misfit) return { model };
    if (rankOf(misfit) > rankOf(closest)) closest = misfit;
  }
  return { closest };
}

const ZONAL = /zone|region/;

/** A pool that names no zone may get a node in any: that of the pod's volumes, or one of the cluster's. */
function inEachZone(model: NodeModel, pod: PodSketch, scene: Scene): NodeModel[] {
  const { like, isTailored } = model;
  if (!isTailored || zoneOfNode(like) !== undefined) return [model];
  const ofVolumes = scene
    .volumesOf(pod)
    .flatMap(({ terms, zones }) => [
      ...Object.entries(zones ?? {}).map(([key, value]) => [key, value.split('__')[0]]),
      ...(terms?.[0]?.matchExpressions ?? []).flatMap(({ key, values }) =>
        ZONAL.test(key) && values ? [[key, values[0]]] : [],
      ),
    ]);
  return [undefined, ...unique(scene.nodes.flatMap((node) => zoneOfNode(node) ?? []))].map((zone) => {
    const labels = { ...(zone && { [ZONE_LABELS[0]]: zone }), ...Object.fromEntries(ofVolumes), ...like.labels };
    return { ...model, like: { ...like, labels } };
  });
}
