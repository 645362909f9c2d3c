import {
  type Cluster,
  canRunOn,
  type DeepReadonly,
  type Deployment,
  type Node,
  type PodSpec,
  type StatefulSet,
} from '../api.js';

export const HOST = 'kubernetes.io/hostname';

type Workload = StatefulSet | Deployment;
type Nodes = readonly DeepReadonly<Node>[];

/**
 * Why hard spread constraints with these keys may leave a pod Pending, which would get a node without them. It goes by
 * counts alone, so it holds for every choice of kube-scheduler's and the drain of any one node.
 */
export function strandingFault(workload: Workload, keys: readonly string[], cluster: Cluster): string | undefined {
  const pod = workload.spec.template.spec;
  if (pod.affinity?.podAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.length)
    return 'It has to run beside other pods, which may not be where the spread would send it.';
  const volumes = cluster.volumesByReplica(workload);
  const all = cluster.list('Node');
  if (all.length === 0 || !volumes)
    return 'The state lacks the nodes or volumes that tell whether a pod would be stranded.';
  // The spread counts every node that the pod's selectors and tolerations allow, even one that is too small for it.
  const counted = all.filter((node) => canRunOn(node, { ...pod, containers: [], initContainers: [] }));
  const reaches = volumes.map((own) => counted.filter((node) => canRunOn(node, pod, own)));

  for (const key of keys) {
    const unlabelled = counted.find((node) => domainOf(node, key) === undefined);
    const fault =
      (unlabelled && `Node ${unlabelled.metadata.name} has no label ${key}, so its pods could no longer run there.`) ??
      confinementFault(reaches, counted, key) ??
      [...keys, ...hardKeysOf(pod)].map((other) => pairFault(reaches.length, counted, key, other)).find(Boolean);
    if (fault) return fault;
  }
  return undefined;
}

function domainOf({ metadata }: Nodes[number], key: string): string | undefined {
  return metadata.labels?.[key];
}

function domainsOf(nodes: Nodes, key: string): (string | undefined)[] {
  return [...new Set(nodes.map((node) => domainOf(node, key)))];
}

/** A pod that can use only some of the nodes is stranded if the emptiest domain is one that it cannot use. */
function confinementFault(reaches: readonly Nodes[], counted: Nodes, key: string): string | undefined {
  const domains = domainsOf(counted, key);
  if (reaches.every(({ length }) => length === counted.length)) return undefined;
  const choices = reaches.map((nodes) => domainsOf(nodes, key));
  if (choices.every(({ length }) => length === 1)) {
    const counts = domains.map((domain) => choices.filter(([only]) => only === domain).length);
    const [most, fewest] = [Math.max(...counts), Math.min(...counts)];
    return most - fewest > 1
      ? `Its volumes or its size keep ${most} pods in ${domains[counts.indexOf(most)]} and ${fewest} in ${domains[counts.indexOf(fewest)]}, so one would not come back.`
      : undefined;
  }
  // Each pod needs an empty domain of its own to be left after a drain. With a single node, it has to wait anyway.
  const isSafe = choices.every((own, i) => {
    const rivals = choices.filter((other) => other.some((domain) => own.includes(domain))).length;
    return own.length > rivals || (reaches[i]?.length === 1 && rivals === 1);
  });
  return isSafe
    ? undefined
    : `Its volumes or its size keep its pods to so few values of ${key} that a drain could strand one. Add nodes where its volumes are.`;
}

/** The keys by which the pods are kept apart already. */
function hardKeysOf({ topologySpreadConstraints = [], affinity, containers, hostNetwork }: PodSpec): string[] {
  const terms = [
    ...topologySpreadConstraints.filter(({ whenUnsatisfiable }) => whenUnsatisfiable === 'DoNotSchedule'),
    ...(affinity?.podAntiAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? []),
  ];
  const hasHostPort = containers.some(({ ports }) => ports?.some(({ hostPort }) => hostNetwork || hostPort));
  return [...terms.map(({ topologyKey }) => topologyKey), ...(hasHostPort ? [HOST] : [])];
}

/** Under two keys, such as zone and host, the emptiest zone must still have an empty host once a node is drained. */
function pairFault(replicas: number, counted: Nodes, key: string, other: string): string | undefined {
  const [coarse = key, fine = other] = [key, other].sort(
    (a, b) => domainsOf(counted, a).length - domainsOf(counted, b).length,
  );
  const groups = domainsOf(counted, coarse).map((domain) =>
    counted.filter((node) => domainOf(node, coarse) === domain),
  );
  const sizes = groups.map((nodes) => domainsOf(nodes, fine).length);
  if (groups.length === 1 || sizes.every((size) => size === 1)) return undefined;
  const isEnough = (left: readonly number[]) => {
    const remaining = left.filter((size) => size > 0);
    return remaining.every((size) => size >= Math.ceil(replicas / remaining.length));
  };
  const isSafe = isEnough(sizes) && sizes.every((size, drained) => isEnough(sizes.with(drained, size - 1)));
  return isSafe
    ? undefined
    : `Some value of ${coarse} has too few of ${fine} for its ${replicas} pods to be even in both during a drain. Add nodes, or spread by one of the two.`;
}
