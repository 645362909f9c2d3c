import type { PodSketch } from '../../cluster/sketches/pod.js';
import { perObject, sumOf } from '../../core/base/collections.js';
import { satisfies } from '../../core/kube/selector.js';
import type { PodSelector } from '../indexes.js';
import type { SimulatedNode, Simulation } from '../simulation.js';
import type { Filter, NodeCheck } from './filter.js';
import { checkNodeAffinity, nodeRequirementsOf } from './node-affinity.js';
import { checkTaints } from './taints.js';
import { requirementsFor } from './terms.js';

type Constraint = NonNullable<PodSketch['topologySpreadConstraints']>[number] & PodSelector;

/** The constraints that a pod must meet. */
const constraintsOf = perObject((pod: PodSketch) =>
  (pod.topologySpreadConstraints ?? [])
    .filter((one) => one.whenUnsatisfiable === 'DoNotSchedule')
    .map((one): Constraint => ({ namespaces: [pod.namespace], requirements: requirementsFor(one, pod), ...one })),
);

export const spread: Filter = {
  reason: 'spread',
  endsWith: 'either',
  fix: 'Add a node where the pods are fewest, or give the constraint whenUnsatisfiable: ScheduleAnyway. If the domain with the fewest has only cordoned or lost nodes, nodeTaintsPolicy: Honor is enough.',
  prepare(pod, simulation) {
    const constraints = pod.topologySpreadConstraints ? constraintsOf(pod) : [];
    if (constraints.length === 0) return undefined;
    const checks = constraints.map((constraint) => checkSkew(constraint, constraints, pod, simulation));
    return (node) => checks.reduce<string | undefined>((fault, check) => fault ?? check(node), undefined);
  },
};

function checkSkew(
  constraint: Constraint,
  all: readonly Constraint[],
  pod: PodSketch,
  simulation: Simulation,
): NodeCheck {
  const { topologyKey, maxSkew, minDomains = 1, nodeAffinityPolicy, nodeTaintsPolicy } = constraint;
  const affinity = nodeAffinityPolicy === 'Ignore' ? undefined : checkNodeAffinity(pod);
  // By default a cordoned node still makes a domain, although no pod can go there.
  const taints = nodeTaintsPolicy === 'Honor' ? checkTaints(pod) : undefined;
  const isCounted = (node: SimulatedNode) =>
    !node.isGone &&
    all.every((one) => node.labels?.[one.topologyKey] !== undefined) &&
    !affinity?.(node) &&
    !taints?.(node);

  const { requirements } = constraint;
  const inDomains = new Map<string | undefined, number>();
  // kube-scheduler counts no pods for an empty selector.
  for (const [node, amount] of requirements.length > 0 ? simulation.crowdOf(constraint).onNodes : []) {
    const domain = node.labels?.[topologyKey];
    if (isCounted(node)) inDomains.set(domain, (inDomains.get(domain) ?? 0) + amount);
  }

  const isOfEmptyDomain = (node: SimulatedNode) => !inDomains.has(node.labels?.[topologyKey]) && isCounted(node);
  const hasEmptyDomain = () =>
    searchesFor(
      topologyKey,
      inDomains,
      simulation.nodes.candidates(affinity ? nodeRequirementsOf(pod) : []),
      simulation,
    ).some((nodes) => simulation.chooser.some(nodes, isOfEmptyDomain));
  const fewest = inDomains.size < minDomains || hasEmptyDomain() ? 0 : Math.min(...inDomains.values());
  const most = fewest + maxSkew - Number(satisfies(pod.labels, requirements));
  return ({ labels }) => {
    const domain = labels?.[topologyKey];
    if (domain === undefined) return `lacks the label ${topologyKey} of its spread constraint`;
    return (inDomains.get(domain) ?? 0) > most ? `would break its spread constraint over ${topologyKey}` : undefined;
  };
}

/** The lists in which to look for a node of an empty domain. If there are few domains, most nodes need no look. */
function searchesFor(
  topologyKey: string,
  occupied: ReadonlyMap<string | undefined, number>,
  candidates: readonly SimulatedNode[],
  { nodes }: Simulation,
): (readonly SimulatedNode[])[] {
  const domains = nodes.by(topologyKey);
  if (domains.size > 2 * occupied.size + 8) return [candidates];
  const empty = [...domains].filter(([domain]) => !occupied.has(domain)).map(([, list]) => list);
  return sumOf(empty, ({ length }) => length) < candidates.length ? empty : [candidates];
}
