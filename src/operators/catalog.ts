import { cloudNativePg } from './known/cloudnative-pg.js';
import type { Operator } from './operator.js';

/** The operators that every project knows. */
export const KNOWN_OPERATORS: readonly Operator[] = [cloudNativePg];

/** One of the user's own takes the place of a known one of the same kind. */
export function withKnownOperators(own: readonly Operator[] = []): readonly Operator[] {
  return own.length === 0
    ? KNOWN_OPERATORS
    : [...own, ...KNOWN_OPERATORS.filter(({ kind }) => !own.some((one) => one.kind === kind))];
}
