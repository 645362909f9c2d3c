import type { Operated } from '../../cluster/store/operated.js';
import { describeMove, versionMoves } from '../../cluster/store/version-moves.js';
import { equal } from '../../core/base/json.js';
import { applyDifferences } from '../../core/kube/diff.js';
import { formatPath, overlaps } from '../../core/kube/field-path.js';
import type { AnyObject } from '../../core/kube/identity.js';
import { isLeftOut } from '../../core/kube/left-out.js';
import { orderOfImages } from '../../core/kube/version-order.js';
import { type Change, policiesOf, touches } from '../../core/plan/change.js';
import type { Hold } from '../../core/plan/plan.js';
import type { Intent } from '../../policy/evaluate/intent.js';
import type { Proposal } from './proposal.js';

/** What a database may be running by the time that a change arrives. */
export interface Running {
  readonly object: AnyObject;
  /** Follows the hold's message. */
  readonly advice?: string;
}

export interface Authorship {
  readonly intents: readonly Intent[];
  /** The version that the intents ran on. */
  readonly input: AnyObject;
  readonly asked: readonly Change[];
}

/** For any container: what a policy has raised, a policy may lower. What someone else has raised stays. */
export function downgrade(
  { path, from, to, policies }: Change,
  { written = [], mayDowngrade = [], isUnderway }: Proposal,
): string | undefined {
  if (path.at(-1) !== 'image' || !isOlder(to, from)) return undefined;
  const isAgreed = written.some(
    ({ value, ...field }) =>
      field.policies.length > 0 &&
      equal(field.path, path) &&
      (value === from || (isOlder(value, from) && isUnderway?.(path))),
  );
  if (isAgreed || policies.some((policy) => mayDowngrade.includes(policy))) return undefined;
  return `Someone else has moved ${formatPath(path)} to a newer version. Update the policy or, if you mean to go back, add allowDowngrade: true to it.`;
}

function isOlder(image: unknown, other: unknown): boolean {
  return orderOfImages(String(other), String(image)) === 'older';
}

/** A database rarely opens files that a newer version has written, so it takes consent whoever has raised it. */
export function checkDatabases(
  proposal: Proposal,
  running: readonly Running[],
  { intents, input, asked }: Authorship,
  operated?: Operated,
): (Hold & { readonly changes?: readonly Change[] }) | undefined {
  const { after, changes } = proposal;
  for (const { object, advice = '' } of running) {
    for (const move of versionMoves(object, after, operated)) {
      const own = [...asked, ...changes].filter(({ path }) => move.paths.some((other) => overlaps(path, other)));
      if (own.length === 0) continue;
      const policies = policiesOf(own);
      if (isLeftOut(move.from)) {
        const message = 'The snapshot leaves out the version that it has now. Run trueup snapshot again.';
        return { reason: 'not-in-snapshot', message, policies, marks: [move.from] };
      }
      if (move.order !== 'older' || isReviewed(own, asked, proposal)) continue;
      // Policies may share a field, such as a list or an image, and the consent of one is not that of another.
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
        message: `It would go back ${describeMove(move)}, which may not open the data that it has written. ${remedy}${advice}`,
        policies: blamed.length > 0 ? blamed.map(({ policy }) => policy.name) : policies,
        changes: own,
      };
    }
  }
  return undefined;
}

/** A manifest of an earlier run takes this very step, for the object as it is now. That run had the consent. */
function isReviewed(own: readonly Change[], asked: readonly Change[], proposal: Proposal): boolean {
  const { written = [], isUnderway } = proposal;
  return own.every(
    ({ path }) =>
      isUnderway?.(path) &&
      written.some((field) => equal(field.path, path) && field.policies.length > 0) &&
      !touches(asked, path),
  );
}

export function allowsDowngrade({ policy, reversals }: Intent): boolean {
  return Boolean(reversals ? reversals.some(({ allowDowngrade }) => allowDowngrade) : policy.allowDowngrade);
}
