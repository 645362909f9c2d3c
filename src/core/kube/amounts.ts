import { memoized } from '../base/collections.js';
import type { DeepReadonly } from '../base/json.js';
import { formatBytes, parseQuantity } from './quantity.js';
import type { Container, PodSpec } from './types.js';

/** An amount of each resource. As in kube-scheduler they are whole numbers, and CPU is in thousandths of a core. */
export type Amounts = Readonly<Record<string, number>>;

type Quantities = Readonly<Record<string, unknown>> | undefined;
type Resources = DeepReadonly<Container>['resources'];

const wholeOf = memoized((quantity) => Math.ceil(parseQuantity(quantity) ?? 0));
const thousandthsOf = memoized((quantity) => Math.ceil(Number(((parseQuantity(quantity) ?? 0) * 1000).toFixed(6))));

/** A quota calls CPU `requests.cpu` or `limits.cpu`. */
const isCpu = (resource: string) => resource === 'cpu' || resource.endsWith('s.cpu');

/** The amounts of some quantities, in place of any that `amounts` has for the same resources. */
export function amountsOf(quantities: Quantities, amounts: Record<string, number> = {}): Record<string, number> {
  for (const resource in quantities)
    amounts[resource] = (isCpu(resource) ? thousandthsOf : wholeOf)(String(quantities[resource]));
  return amounts;
}

export function addAmounts(total: Record<string, number>, amounts: Amounts | undefined, times = 1): Amounts {
  for (const resource in amounts) total[resource] = (total[resource] ?? 0) + times * (amounts[resource] ?? 0);
  return total;
}

export function formatAmount(resource: string, amount: number): string {
  if (isCpu(resource)) return amount % 1000 === 0 ? String(amount / 1000) : `${amount}m`;
  return /memory|storage|hugepages/.test(resource) ? formatBytes(amount) : String(amount);
}

/** What a pod requests, as kube-scheduler counts it. Kubernetes defaults a missing request to the limit. */
export function requestsOf(pod: DeepReadonly<PodSpec>): Amounts {
  const requests = totalOf(pod, (resources) => amountsOf(resources?.requests, amountsOf(resources?.limits)));
  return addAmounts(amountsOf(podLevelOf(pod)?.requests, requests), pod.overhead && amountsOf(pod.overhead));
}

/** A pod's limits, as a ResourceQuota counts them. */
export function limitsOf(pod: DeepReadonly<PodSpec>): Amounts {
  const limits = totalOf(pod, (resources) => amountsOf(resources?.limits));
  amountsOf(podLevelOf(pod)?.limits, limits);
  for (const resource in pod.overhead) if (limits[resource]) limits[resource] += amountsOf(pod.overhead)[resource] ?? 0;
  return limits;
}

/** The resources that are set for the pod as a whole. They count in place of its containers'. */
export function podLevelOf(pod: DeepReadonly<PodSpec>): Resources {
  return (pod as { resources?: Resources }).resources;
}

function totalOf(pod: DeepReadonly<PodSpec>, read: (resources: Resources) => Record<string, number>) {
  const running: Record<string, number> = {};
  const peaks: Amounts[] = [];
  // Init containers run one at a time, each beside the sidecars that have started before it.
  for (const { resources, restartPolicy } of pod.initContainers ?? []) {
    if (restartPolicy === 'Always') addAmounts(running, read(resources));
    else peaks.push(addAmounts(read(resources), running));
  }
  for (const { resources } of pod.containers) addAmounts(running, read(resources));
  for (const peak of peaks)
    for (const resource in peak) running[resource] = Math.max(running[resource] ?? 0, peak[resource] ?? 0);
  return running;
}
