import { podsIn } from '../../core/kube/workloads.js';

type Amount = number | string | undefined;

export interface BudgetLimits {
  readonly minAvailable?: Amount;
  readonly maxUnavailable?: Amount;
}

/** How many of the `expected` pods a budget wants healthy. The disruption controller rounds shares up. */
export function desiredHealthyOf({ minAvailable, maxUnavailable }: BudgetLimits, expected: number): number {
  if (maxUnavailable != null) return Math.max(0, expected - podsIn(maxUnavailable, expected));
  return podsIn(minAvailable ?? 0, expected);
}

/** The number under a key that lets as many of these pods go as some other limits do. */
export function limitLike(limits: BudgetLimits, key: keyof BudgetLimits, pods: number): number {
  const needed = desiredHealthyOf(limits, pods);
  return key === 'minAvailable' ? needed : pods - needed;
}
