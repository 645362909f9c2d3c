type Amount = number | string | undefined;

export interface BudgetLimits {
  readonly minAvailable?: Amount;
  readonly maxUnavailable?: Amount;
}

/** A number of pods, or a share such as `25%` of `total`. */
export function podsIn(amount: number | string, total: number, round = Math.ceil): number {
  return typeof amount === 'string' ? round((Number.parseInt(amount, 10) * total) / 100) : amount;
}

/** How many of the `expected` pods a budget wants healthy. The disruption controller rounds shares up. */
export function desiredHealthyOf({ minAvailable, maxUnavailable }: BudgetLimits, expected: number): number {
  if (maxUnavailable != null) return Math.max(0, expected - podsIn(maxUnavailable, expected));
  return podsIn(minAvailable ?? 0, expected);
}
