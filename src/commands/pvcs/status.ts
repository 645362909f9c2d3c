import type { State } from '../../cluster/state/state.js';
import { type Claim, type ClaimSelection, narrowed, selectClaims, warnOfNothing } from './select-claims.js';

export interface StatusOptions extends ClaimSelection {
  /** @default what the selected StatefulSets imply or, if there are none, the claims that are there */
  readonly expected?: number;
}

export interface ClaimStatus {
  readonly expected: number;
  readonly created: number;
  readonly bound: number;
  readonly pending: number;
  readonly lost: number;
  /** The expected claims are bound or, if none are expected, none are left. */
  readonly isMet: boolean;
  /** The claims that a StatefulSet should have and does not, as `namespace/name`. */
  readonly missing: readonly string[];
  readonly claims: readonly Claim[];
}

export function claimStatus(state: State, options: StatusOptions = {}): ClaimStatus {
  const { claims, implied } = selectClaims(state, narrowed(options, [state]));
  if (claims.size === 0 && !implied && options.expected === undefined) warnOfNothing(options);
  const inPhase = (phase: string) => [...claims.values()].filter((claim) => claim.phase === phase).length;
  const named = options.expected === undefined ? implied : undefined;
  const expected = options.expected ?? named?.length ?? claims.size;
  // A claim that a scale-down left behind must not stand in for one that is still pending.
  const areBound = named ? named.every((key) => claims.get(key)?.phase === 'Bound') : inPhase('Bound') >= expected;
  return {
    expected,
    created: claims.size,
    bound: inPhase('Bound'),
    pending: inPhase('Pending'),
    lost: inPhase('Lost'),
    isMet: expected === 0 ? claims.size === 0 : areBound && !(named && inPhase('Pending') > 0),
    missing: named?.filter((key) => !claims.has(key)) ?? [],
    claims: [...claims.values()],
  };
}

export function formatClaimStatus({ created, expected, bound, pending, lost }: ClaimStatus): string {
  return `PVCs: ${created} out of ${expected} created, ${bound} bound, ${pending} pending, ${lost} lost`;
}
