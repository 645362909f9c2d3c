import { getOrCreate, sortBy, unique } from '../base/collections.js';
import type { DeepReadonly } from '../base/json.js';
import { parseQuantity } from './quantity.js';
import { satisfies } from './selector.js';
import { tolerates } from './tolerations.js';
import type { Container, Node, PersistentVolume, PodSpec } from './types.js';

type Pod = DeepReadonly<PodSpec>;
type Volume = DeepReadonly<PersistentVolume>;
type Terms = NonNullable<NonNullable<Volume['spec']['nodeAffinity']>['required']>['nodeSelectorTerms'];

/** A pod to schedule, with its volumes, whose zones limit the nodes that it can run on. */
export interface Placement {
  readonly spec: Pod;
  readonly volumes: readonly Volume[];
}

export type Candidate = Pick<DeepReadonly<Node>, 'metadata' | 'spec' | 'status'> & {
  /** True for a pool of nodes that an autoscaler would make. Some of its labels and sizes may be unknown. */
  readonly isPool?: boolean;
};

const ZONE_LABELS = ['zone', 'region'].flatMap((level) => [
  [`topology.kubernetes.io/${level}`, `topology.kubernetes.io/${level}`],
  [`failure-domain.beta.kubernetes.io/${level}`, `topology.kubernetes.io/${level}`],
]);
const CORDON = { key: 'node.kubernetes.io/unschedulable', effect: 'NoSchedule' };

/** Each gives a reason why a node does not fit. The node that gets furthest down this list is the closest fit. */
const CHECKS: ((placement: Placement, node: Candidate) => string | undefined)[] = [
  ({ spec }, { metadata }) =>
    spec.nodeName && spec.nodeName !== metadata.name ? `is not node ${spec.nodeName}` : undefined,
  ({ spec }, { metadata }) => {
    const [key, value] =
      Object.entries(spec.nodeSelector ?? {}).find(([name, wanted]) => metadata.labels?.[name] !== wanted) ?? [];
    return key && `lacks the label ${key}=${value} of its nodeSelector`;
  },
  ({ spec }, node) => {
    const required = spec.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution;
    return required && !fitsTerms(required.nodeSelectorTerms, node)
      ? 'does not fit its required node affinity'
      : undefined;
  },
  ({ spec }, node) => {
    const taints = [...(node.spec?.taints ?? []), ...(node.spec?.unschedulable ? [CORDON] : [])];
    const taint = taints.find(
      (one) => one.effect !== 'PreferNoSchedule' && !spec.tolerations?.some((toleration) => tolerates(toleration, one)),
    );
    return taint && `has the taint ${taint.key}:${taint.effect}, which it does not tolerate`;
  },
  ({ volumes }, node) => {
    const volume = volumes.find((one) => !isWithinReach(one, node));
    return volume && `is not in the zone of its volume ${volume.metadata.name}`;
  },
  ({ spec }, { status, isPool }) => {
    const allocatable = (name: string) =>
      parseQuantity(status?.allocatable?.[name]) ?? (isPool ? Number.POSITIVE_INFINITY : 0);
    const [name] = requestsOf(spec).find(([resource, amount]) => amount > allocatable(resource) * (1 + 1e-12)) ?? [];
    return name && `has less ${name} to allocate than it requests`;
  },
];

/**
 * Why kube-scheduler would find no node for a pod even in an empty cluster: the reason of the node that comes closest.
 * Undefined if a node fits.
 */
export function whyUnschedulable(placement: Placement, nodes: readonly Candidate[]): string | undefined {
  let closest = { rank: -1, cause: 'there is none' };
  for (const node of nodes) {
    const rank = CHECKS.findIndex((check) => check(placement, node));
    if (rank < 0) return undefined;
    if (rank > closest.rank)
      closest = { rank, cause: `the closest, ${node.metadata.name}, ${CHECKS[rank]?.(placement, node)}` };
  }
  return closest.cause;
}

/** Whether a node fits any of a node affinity's terms. As in Kubernetes, a term without conditions fits no node. */
function fitsTerms(terms: Terms, { metadata }: Candidate, isUnknown = (_key: string) => false): boolean {
  const requirementsOf = (list: Terms[number]['matchFields'] = []) =>
    list.filter(({ key }) => !isUnknown(key)).map(({ key, operator, values = [] }) => ({ key, operator, values }));
  return terms.some(
    ({ matchExpressions = [], matchFields = [] }) =>
      matchExpressions.length + matchFields.length > 0 &&
      satisfies(metadata.labels, requirementsOf(matchExpressions)) &&
      satisfies({ 'metadata.name': metadata.name }, requirementsOf(matchFields)),
  );
}

function isWithinReach({ metadata, spec }: Volume, node: Candidate): boolean {
  const { labels = {} } = node.metadata;
  const required = spec.nodeAffinity?.required?.nodeSelectorTerms;
  // If a node pool has no zone label, its autoscaler may make a node in any zone.
  const isUnknown = (key: string) => Boolean(node.isPool) && /zone|region/.test(key) && labels[key] === undefined;
  if (required && !fitsTerms(required, node, isUnknown)) return false;
  // Older volumes name their zones in labels. kube-scheduler skips that check for a node that has no zone label.
  if (!ZONE_LABELS.some(([key = '']) => labels[key] !== undefined)) return true;
  return ZONE_LABELS.every(([key = '', newer = '']) => {
    const zones = metadata.labels?.[key]?.split('__');
    return !zones || isUnknown(newer) || zones.includes(labels[key] ?? labels[newer] ?? '');
  });
}

const requests = new WeakMap<Pod, [string, number][]>();

/** What a pod requests of each resource, as kube-scheduler counts it. */
export function requestsOf(pod: Pod): [string, number][] {
  return getOrCreate(requests, pod, () => sumRequests(pod));
}

function sumRequests(pod: Pod): [string, number][] {
  const { containers, initContainers = [], overhead } = pod;
  const ofPod = (pod as { resources?: DeepReadonly<Container>['resources'] }).resources;
  const all = [...containers, ...initContainers].map(({ resources }) => resources);
  const names = unique(
    [overhead, ofPod?.requests, ...all.flatMap((one) => [one?.requests, one?.limits])].flatMap((map) =>
      Object.keys(map ?? {}),
    ),
  );
  return sortBy(names, String).map((name): [string, number] => {
    // Kubernetes defaults a missing request to the limit.
    const amountOf = ({ resources }: DeepReadonly<Container>) =>
      parseQuantity(resources?.requests?.[name] ?? resources?.limits?.[name]) ?? 0;
    // Init containers run one at a time, each beside the sidecars that have started before it.
    let [sidecars, peak] = [0, 0];
    for (const container of initContainers) {
      peak = Math.max(peak, sidecars + amountOf(container));
      if (container.restartPolicy === 'Always') sidecars += amountOf(container);
    }
    const running = containers.reduce((sum, container) => sum + amountOf(container), sidecars);
    const amount = parseQuantity(ofPod?.requests?.[name]) ?? Math.max(peak, running);
    return [name, amount + (parseQuantity(overhead?.[name]) ?? 0)];
  });
}
