import type { State } from '../../cluster/state/state.js';
import { sortBy } from '../../core/base/collections.js';
import { type Claim, type ClaimSelection, narrowed, selectClaims, warnOfNothing } from './select-claims.js';

export interface DiffOptions extends ClaimSelection {
  /** Hides claims that were added in, or have moved to, one of these phases. */
  readonly ignorePhases?: readonly string[];
}

export interface ClaimChange {
  /** `recreated` has a new uid; `rebound` has the same uid and another volume. */
  readonly change: 'added' | 'deleted' | 'recreated' | 'rebound' | 'phase';
  readonly namespace: string;
  readonly name: string;
  readonly from?: Claim;
  readonly to?: Claim;
}

export function diffClaims(before: State, after: State, options: DiffOptions = {}): ClaimChange[] {
  const selection = narrowed(options, [before, after]);
  // A claim that is selected in one state counts in both, so that a lost label does not look like a deletion.
  const old = selectClaims(before, selection, selectClaims(after, selection).claims.keys()).claims;
  const current = selectClaims(after, selection, old.keys()).claims;
  if (old.size + current.size === 0) warnOfNothing(options);
  const changes = compareClaims([...old.values()], [...current.values()]);
  return changes.filter(
    ({ change, to }) => !(['added', 'phase'].includes(change) && options.ignorePhases?.includes(to?.phase ?? '')),
  );
}

export function compareClaims(before: readonly Claim[], after: readonly Claim[]): ClaimChange[] {
  const byKey = (claims: readonly Claim[]) =>
    new Map(claims.map((claim) => [`${claim.namespace} ${claim.name}`, claim]));
  const [old, current] = [byKey(before), byKey(after)];
  return sortBy(new Map([...old, ...current]), ([key]) => key).flatMap(([key, { namespace, name }]) => {
    const [from, to] = [old.get(key), current.get(key)];
    const change = changeBetween(from, to);
    return change ? [{ change, namespace, name, from, to }] : [];
  });
}

function changeBetween(from: Claim | undefined, to: Claim | undefined): ClaimChange['change'] | undefined {
  if (!from) return 'added';
  if (!to) return 'deleted';
  if (from.uid && to.uid && from.uid !== to.uid) return 'recreated';
  if (from.volume && to.volume && from.volume !== to.volume) return 'rebound';
  return from.phase === to.phase ? undefined : 'phase';
}

export function formatClaimChange({ change, namespace, name, from, to }: ClaimChange): string {
  const withVolume = change === 'recreated' || change === 'rebound';
  const states = [from, to].flatMap((claim) =>
    claim ? [withVolume && claim.volume ? `${claim.phase} to ${claim.volume}` : claim.phase] : [],
  );
  return `${change.padEnd(9)} ${namespace}/${name}  ${states.join(' -> ')}`;
}
