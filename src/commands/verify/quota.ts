import { type Amounts, amountsOf, limitsOf, requestsOf } from '../../core/kube/amounts.js';
import type { Pod, PodSpec } from '../../core/kube/types.js';
import type { Answer } from './dry-run.js';

interface Excess {
  readonly quota: string;
  /** These have only the resources of which there is too little. */
  readonly requested: Amounts;
  readonly used: Amounts;
  readonly limited: Amounts;
}

const EXCEEDED = /exceeded quota: (\S+), requested: (\S+), used: (\S+), limited: (\S+)/;

/** Quotas are the last step of admission, so a pod that exceeds one has passed all the others. */
export function excessIn(answer: Answer): Excess | undefined {
  const [, quota, ...lists] = (typeof answer === 'string' && EXCEEDED.exec(answer)) || [];
  const [requested = {}, used = {}, limited = {}] = lists.map((list) =>
    amountsOf(Object.fromEntries(list.split(',').map((entry) => entry.split('=')))),
  );
  return quota === undefined ? undefined : { quota, requested, used, limited };
}

/**
 * A dry run adds its pod to those that run, while a rollout replaces them. This tells whether the quota is exceeded even
 * so, and only since the change. `old` is the pod of the unchanged template, of which `running` exist.
 */
export function outgrowsQuota(excess: Excess, old: Pod, oldAnswer: Answer, running: number): boolean {
  const oldExcess = excessIn(oldAnswer);
  // Admission fills in a LimitRange's defaults, and may add containers.
  const { spec } = typeof oldAnswer === 'string' ? old : (oldAnswer as Pod);
  return Object.entries(excess.requested).some(([resource, amount]) => {
    const reported = oldExcess?.quota === excess.quota ? oldExcess.requested[resource] : undefined;
    const own = reported ?? usageOf(spec, resource);
    // If as large a pod is admitted, it is outside this quota's scope, as with another priority class.
    const before = typeof oldAnswer !== 'string' && own >= amount ? 0 : own;
    const [used = 0, limit = 0] = [excess.used[resource], excess.limited[resource]];
    const totalWith = (each: number) => used - before * running + each * Math.max(running, 1);
    return totalWith(before) <= limit && totalWith(amount) > limit;
  });
}

function usageOf(spec: PodSpec, resource: string): number {
  if (resource.endsWith('pods')) return 1;
  const amounts = resource.startsWith('limits.') ? limitsOf(spec) : requestsOf(spec);
  return amounts[resource.replace(/^(requests|limits)\./, '')] ?? 0;
}
