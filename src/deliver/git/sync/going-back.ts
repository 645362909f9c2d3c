import { describeMove, type VersionMove, versionMoves } from '../../../cluster/store/version-moves.js';
import { unique } from '../../../core/base/collections.js';
import { listOf } from '../../../core/base/words.js';
import { applyDifferences, differenceAt } from '../../../core/kube/diff.js';
import { getField } from '../../../core/kube/field-path.js';
import type { AnyObject } from '../../../core/kube/identity.js';
import { fitsRecorded } from '../../../core/kube/left-out.js';
import { type Change, touches } from '../../../core/plan/change.js';
import { type Finding, findingOn } from '../../../core/plan/plan.js';
import type { Reversal } from '../../../memory/memory.js';
import { hasValue } from '../../../memory/reversals.js';
import { allowsDowngrade } from '../../guards/downgrade.js';
import { downgradeOfUndoing } from '../../guards/undo.js';
import { type Target, unsyncedOf } from '../../target.js';
import type { GitCorrection } from '../correction/git-correction.js';

/** A database that a policy has upgraded, whose app's files now build an older version than it runs. */
interface Fall {
  readonly move: VersionMove;
  readonly running: AnyObject;
  readonly raises: readonly Reversal[];
}

/** Where the record says that a policy has raised the version of a database. */
export function raisesOf({ live, operated, standing, reversals = standing.record?.reversals }: Target): Reversal[] {
  return (reversals ?? []).filter((one) => downgradeOfUndoing(one, live, operated));
}

function fallsOf({ target, desired, fresh, isSynced }: GitCorrection, running: AnyObject): Fall[] {
  const all = raisesOf(target);
  if (all.length === 0) return [];
  return versionMoves(running, desired, target.operated).flatMap((move) => {
    const own = all.filter((one) => move.paths.some((path) => touches([one], path)));
    // A downgrade that this run writes has already passed the guards.
    if (move.order !== 'older' || own.length === 0 || own.some(({ path }) => touches(fresh, path))) return [];
    const shownIn = (object: AnyObject) => own.filter((one) => hasValue(object, one, one.to));
    const last = shownIn(running);
    // Someone has upgraded the database by hand, and no sync is on its way to take that back.
    if (last.length === 0 && shownIn(desired).length > 0 && isSynced()) return [];
    return [{ move, running, raises: last.length > 0 ? last : own }];
  });
}

/** The edits of earlier runs that the files have and the live object lacks, whether or not a policy asks for them now. */
export function unsyncedEditsOf({ target, desired }: GitCorrection): Change[] {
  const over = (target.reversals ?? []).filter(({ undo }) => undo === 'over');
  // Once an undo has removed a field, the API server may fill in the same value as its default.
  const unsynced = unsyncedOf(target).filter(({ path, to }) => to !== undefined || !touches(over, path));
  return (target.standing.record?.fields ?? [])
    .filter(({ path, value }) => touches(unsynced, path) && fitsRecorded(getField(desired, path), value))
    .map(({ path, policies }) => ({ ...differenceAt(path, target.live, desired), policies }));
}

/** The changes with which the next sync would take a database back a version. */
export function fallingChangesOf(correction: GitCorrection): Change[] {
  const { target, desired } = correction;
  return fallsOf(correction, target.live).flatMap(({ raises }) =>
    raises.map(({ path, policy }) => ({ ...differenceAt(path, target.live, desired), policies: [policy] })),
  );
}

/**
 * The downgrades that nobody has consented to. An app's own sync passes no guard of ours, so only a failed check can
 * stop them.
 */
export function downgradesIn(correction: GitCorrection, hasBase: boolean): Finding[] {
  const { live, intents } = correction.target;
  const seen = fallsOf(correction, live);
  // The newer version may have been synced after the state was read.
  const falls = seen.length > 0 ? seen : fallsOf(correction, applyDifferences(live, unsyncedOf(correction.target)));
  return falls.flatMap(({ move, running, raises }) => {
    const agreed = [
      ...unsyncedEditsOf(correction),
      ...intents.filter(allowsDowngrade).flatMap((intent) => intent.differencesFrom(running)),
    ];
    const open = raises.filter((one) => one.undo !== 'over' && !one.allowDowngrade && !touches(agreed, one.path));
    if (open.length === 0) return [];
    const policies = unique(open.map(({ policy }) => policy));
    const present = policies.filter((name) => intents.some((one) => !one.reversals && one.policy.name === name));
    const undo = `run trueup undo ${policies.join(' ')} --allow-downgrade${hasBase ? ' with the same --base' : ''}`;
    const consent = present.length > 0 ? `delete policy ${listOf(present)} and ${undo}` : undo;
    const message = `Its app's files take it back ${describeMove(move)}, which may not open the data that it has written. Put the newer version back in them or, if you mean to go back, ${consent}.`;
    return [findingOn(live, policies, message)];
  });
}
