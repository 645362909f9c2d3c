import { equal } from '../core/base/json.js';
import { applyDifferences, diffObjects } from '../core/kube/diff.js';
import type { AnyObject } from '../core/kube/identity.js';
import { attributed, type Change } from '../core/plan/change.js';
import { type Hold, isHold } from '../core/plan/plan.js';
import type { Versions } from '../core/plan/versions.js';
import type { WrittenField } from '../memory/memory.js';
import type { Intent } from '../policy/evaluate/intent.js';
import { mergeIntents } from '../policy/evaluate/merge.js';
import { checkDatabases } from './guards/downgrade.js';
import { checkProposal } from './guards/guards.js';
import { checkPodsOf } from './guards/operated.js';
import { checkPrivateText, type Repetition } from './guards/private-text.js';
import type { Abilities, Proposal } from './guards/proposal.js';
import type { Target } from './target.js';

/** The versions of an object on which a route runs the policies and the guards. */
export interface Start extends Pick<Proposal, 'isUnderway'> {
  /** The version that the policies run on. */
  readonly input: AnyObject;
  /** The version that this run's changes are measured from. */
  readonly before: AnyObject;
  /** What earlier runs have written. */
  readonly earlier: readonly WrittenField[];
  readonly abilities: Abilities;
}

/** What the policies together want of one object, after it has passed the guards. */
export interface Correction extends Pick<Versions, 'desired'> {
  readonly target: Target;
  /** What the policies have changed in the version that they ran on (`Start.input`). */
  readonly asked: readonly Change[];
  /** The differences from `Start.before` to `desired`. */
  readonly changes: readonly Change[];
  /** The policies that say `allowDelete: true`. */
  readonly mayDelete: readonly string[];
}

/** Merges the intents and checks the result. Every route calls this, so no change can bypass the guards. */
export function correct(
  target: Target,
  intents: readonly Intent[],
  { input, before, earlier, abilities, isUnderway }: Start,
  repetition: Repetition,
): Correction | Hold {
  const asked = mergeIntents(intents, input);
  const blind = intents.filter(({ isBlind }) => isBlind).map(({ policy }) => policy.name);
  if (blind.length > 0) {
    const message =
      'On the object as Git or another policy would have it, the policy reads something that the snapshot leaves out or has encrypted. Run trueup snapshot again, with TRUEUP_HASH_KEY if that is private text, or use --live.';
    return { reason: 'not-in-snapshot', message, policies: blind };
  }
  if (isHold(asked)) return asked;
  for (const intent of intents) {
    const objection = intent.objectionTo?.(input);
    if (objection)
      return {
        reason: ownHoldReasonOf(intent),
        message: `As Git has it: ${objection}`,
        policies: [intent.policy.name],
      };
  }
  const desired = applyDifferences(input, asked);
  const changes = attributed(diffObjects(before, desired), asked, earlier);
  const saying = (option: 'allowDelete' | 'allowDowngrade') =>
    target.intents.filter(({ policy }) => policy[option]).map(({ policy }) => policy.name);
  const [mayDelete, mayDowngrade] = [saying('allowDelete'), saying('allowDowngrade')];
  const { standing, publicTexts, operated } = target;
  const proposal = {
    before,
    after: desired,
    changes,
    abilities,
    isNew: standing.isNew,
    mayDelete,
    mayDowngrade,
    written: [...earlier, ...(standing.recollection?.syncedImages ?? [])].filter(
      (field) => !isGivenBack(field, target),
    ),
    publicTexts,
    isUnderway,
  };
  const hold =
    checkPrivateText(desired, changes, target.discretion, repetition) ||
    (changes.length + asked.length > 0 && checkDatabases(proposal, target, { intents, input, asked })) ||
    (changes.length > 0 && (checkProposal(proposal) ?? (operated && checkPodsOf(operated, proposal))));
  return hold || { target, desired, asked, changes, mayDelete };
}

/** After an undo, an image is the owner's choice again, although the record still names the policy that wrote it. */
function isGivenBack({ path, policies }: WrittenField, { reversals = [] }: Target): boolean {
  const isUndone = (policy: string) =>
    reversals.some((one) => one.undo === 'over' && one.policy === policy && equal(one.path, path));
  return path.at(-1) === 'image' && policies.every(isUndone);
}

/** The reason of a hold that the policy itself asks for. */
export function ownHoldReasonOf({ policy }: Intent): Hold['reason'] {
  return policy.keepsDrains ? 'blocks-drains' : 'policy';
}
