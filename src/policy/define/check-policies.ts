import { groupBy } from '../../core/base/collections.js';
import { formatViolation } from '../../core/base/json-schema.js';
import type { Problem } from '../../core/base/problems.js';
import { locationOf, type Policy } from './policy.js';

export function labelOf(name: unknown): string {
  return typeof name === 'string' ? `policy ${name}: ` : '';
}

/** Everything that keeps a set of policies from being evaluated. */
export function problemsOf(policies: readonly Policy[]): Problem[] {
  const invalid = policies.flatMap((policy) =>
    policy.violations.map((violation) => ({
      where: locationOf(policy),
      message: labelOf(policy.name) + formatViolation(violation),
    })),
  );
  const repeated = [...groupBy(policies, ({ name }) => name)].flatMap(([name, [first, ...others]]) =>
    name
      ? others.map((other) => ({
          where: locationOf(other),
          message: `${labelOf(name)}the name is taken by the policy at ${locationOf(first)}`,
        }))
      : [],
  );
  return [...invalid, ...repeated];
}
