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
