import type { SketchOf } from '../../cluster/sketches/kinds.js';
import type { PodSketch } from '../../cluster/sketches/pod.js';
import { type Amounts, formatAmount, podLevelOf } from '../../core/kube/amounts.js';
import { satisfies } from '../../core/kube/selector.js';
import type { PodSpec } from '../../core/kube/types.js';
import { containersOf } from '../../core/kube/workloads.js';
import type { Setback } from '../setback.js';
import { notAdmitted } from './refusal.js';

export type Quota = SketchOf<'ResourceQuota'>;

/** What a pod uses of a quota, under the names that the quota has. Empty if the quota's scopes leave it out. */
export function usageOf(pod: PodSketch, quota: Quota): Amounts {
  if (!isInScope(pod, quota)) return {};
  const amountOf = (name: string) => {
    if (name === 'pods' || name === 'count/pods') return 1;
    return name.startsWith('limits.')
      ? pod.limits?.[name.slice('limits.'.length)]
      : pod.requests[name.replace(/^requests\./, '')];
  };
  return Object.fromEntries(Object.keys(quota.hard).map((name) => [name, amountOf(name) ?? 0]));
}

/** `turnover` is how much more is in use than the quota's status says. */
export function quotaRefusal(pod: PodSketch, quota: Quota, turnover: Amounts = {}): Setback | undefined {
  for (const [name, amount] of Object.entries(usageOf(pod, quota))) {
    const left = (quota.hard[name] ?? 0) - (quota.used[name] ?? 0) - (turnover[name] ?? 0);
    if (amount > 0 && amount > left) {
      const [wanted, rest] = [amount, Math.max(0, left)].map((one) => formatAmount(name, one));
      const why = `it takes ${wanted} of ${name}, and the ResourceQuota ${quota.name} has ${rest} left`;
      return notAdmitted(why, 'Raise the quota, or let the pods ask for less.', 'neighbours');
    }
  }
  return undefined;
}

/** A quota on CPU or memory takes only pods in which every container says how much it wants. */
export function unstatedRefusal(spec: PodSpec, pod: PodSketch, quota: Quota): Setback | undefined {
  if (!isInScope(pod, quota) || podLevelOf(spec)) return undefined;
  for (const name of Object.keys(quota.hard)) {
    const [, section = 'requests', resource] = /^(?:(requests|limits)\.)?(cpu|memory)$/.exec(name) ?? [];
    const silent =
      resource &&
      containersOf(spec).find(
        ({ resources }) =>
          (resources?.limits?.[resource] ?? resources?.[section as 'requests']?.[resource]) === undefined,
      );
    if (silent)
      return notAdmitted(
        `the ResourceQuota ${quota.name} needs ${section}.${resource}, which container ${silent.name} does not set`,
        'Set it, or add a LimitRange with a default.',
      );
  }
  return undefined;
}

function isInScope(pod: PodSketch, { scopes }: Quota): boolean {
  const isBestEffort = !['cpu', 'memory'].some((resource) => pod.requests[resource] || pod.limits?.[resource]);
  return scopes.every(({ scopeName, operator, values = [] }) => {
    if (scopeName === 'PriorityClass')
      return satisfies(pod.priorityClassName ? { class: pod.priorityClassName } : {}, [
        { key: 'class', operator, values },
      ]);
    if (scopeName.endsWith('BestEffort')) return isBestEffort === (scopeName === 'BestEffort');
    if (scopeName.endsWith('Terminating')) return (pod.activeDeadlineSeconds != null) === (scopeName === 'Terminating');
    return scopeName === 'CrossNamespacePodAffinity' && looksAcrossNamespaces(pod);
  });
}

/** Whether a pod's affinity or anti-affinity is about pods in other namespaces. */
export function looksAcrossNamespaces({ affinity }: Pick<PodSketch, 'affinity'>): boolean {
  return [affinity?.podAffinity, affinity?.podAntiAffinity]
    .flatMap((terms) => [
      ...(terms?.requiredDuringSchedulingIgnoredDuringExecution ?? []),
      ...(terms?.preferredDuringSchedulingIgnoredDuringExecution ?? []).map(({ podAffinityTerm }) => podAffinityTerm),
    ])
    .some(({ namespaces, namespaceSelector }) => namespaces?.length || namespaceSelector);
}
