import { describeMove, versionMoves } from '../../cluster/store/version-moves.js';
import { unique } from '../../core/base/collections.js';
import { equal } from '../../core/base/json.js';
import { applyDifferences } from '../../core/kube/diff.js';
import { formatPath, overlaps } from '../../core/kube/field-path.js';
import type { AnyObject } from '../../core/kube/identity.js';
import { isLeftOut } from '../../core/kube/left-out.js';
import { orderOfImages } from '../../core/kube/version-order.js';
import { type Change, policiesOf, touches } from '../../core/plan/change.js';
import type { Intent } from '../../policy/evaluate/intent.js';
import type { Refusal } from '../delivery.js';
import type { Target } from '../target.js';
import type { Proposal } from './proposal.js';
import { earlierWritesTo } from './proposal.js';

const UNMERGED = ' If the newer version was never merged, take it back with git restore first.';

export interface Authorship {
  readonly intents: readonly Intent[];
  /** The version that the intents ran on. */
  readonly input: AnyObject;
  readonly asked: readonly Change[];
}

/**
 * A policy may lower an image's version if a policy raised it. Lowering what someone else raised takes
 * `allowDowngrade`.
 */
export function downgrade({ path, from, to, policies }: Change, proposal: Proposal): string | undefined {
  const { mayDowngrade = [], isUnderway } = proposal;
  if (path.at(-1) !== 'image' || !isOlder(to, from)) return undefined;
  const wasOurs = earlierWritesTo(path, proposal).some(
    ({ value }) => value === from || (isOlder(value, from) && isUnderway?.(path)),
  );
  if (wasOurs || policies.some((policy) => mayDowngrade.includes(policy))) return undefined;
  return `Someone else has moved ${formatPath(path)} to a newer version. Update the policy or, if you mean to go back, add allowDowngrade: true to it.`;
}

function isOlder(image: unknown, other: unknown): boolean {
  return orderOfImages(String(other), String(image)) === 'older';
}

/**
 * An older database rarely opens the files of a newer one. So its downgrade needs consent, even if a policy raised it.
 */
export function checkDatabases(
  proposal: Proposal,
  { standing: { baseline, committed }, operated }: Target,
  { intents, input, asked }: Authorship,
): Refusal | undefined {
  const { before, after, changes } = proposal;
  // The database may run any of these when the change arrives. The state may be older than the last sync, and someone
  // may have upgraded by hand past what Git says.
  for (const object of unique([baseline, before, committed])) {
    for (const move of versionMoves(object, after, operated)) {
      const own = [...asked, ...changes].filter(({ path }) => move.paths.some((other) => overlaps(path, other)));
      if (own.length === 0) continue;
      const policies = policiesOf(own);
      if (isLeftOut(move.from)) {
        const message = 'The snapshot leaves out the version that it has now. Run trueup snapshot again.';
        return { reason: 'not-in-snapshot', message, policies, marks: [move.from] };
      }
      if (move.order !== 'older' || isReviewed(own, asked, proposal)) continue;
      // Several policies may change one field. Each policy that lowers the version needs its own `allowDowngrade`.
      const lowering = intents.filter((intent) =>
        versionMoves(input, applyDifferences(input, intent.differencesFrom(input)), operated).some(
          ({ order, paths }) => order === 'older' && equal(paths, move.paths),
        ),
      );
      const authors = lowering.length > 0 ? lowering : intents.filter(({ policy }) => policies.includes(policy.name));
      const blamed = authors.filter((intent) => !allowsDowngrade(intent));
      if (authors.length > 0 && blamed.length === 0) continue;
      const remedy = blamed.some(({ reversals }) => reversals)
        ? 'If you mean that, run trueup undo again with --allow-downgrade.'
        : 'Update the policy or, if you mean to go back, add allowDowngrade: true to it.';
      return {
        reason: 'downgrade',
        message: `It would go back ${describeMove(move)}, which may not open the data that it has written. ${remedy}${object === baseline ? '' : UNMERGED}`,
        policies: blamed.length > 0 ? blamed.map(({ policy }) => policy.name) : policies,
        changes: own,
      };
    }
  }
  return undefined;
}

/** Whether an earlier run's manifest, not yet synced, already makes this downgrade. That run had the consent. */
function isReviewed(own: readonly Change[], asked: readonly Change[], proposal: Proposal): boolean {
  return own.every(
    ({ path }) => proposal.isUnderway?.(path) && earlierWritesTo(path, proposal).length > 0 && !touches(asked, path),
  );
}

export function allowsDowngrade({ policy, reversals }: Intent): boolean {
  return Boolean(reversals ? reversals.some(({ allowDowngrade }) => allowDowngrade) : policy.allowDowngrade);
}
