import { equal } from '../../../core/base/json.js';
import { diffObjects, withFieldsFrom } from '../../../core/kube/diff.js';
import { getField, itemsOn } from '../../../core/kube/field-path.js';
import { isTolerationsPath } from '../../../core/kube/tolerations.js';
import { attributed, type Change, touches } from '../../../core/plan/change.js';
import type { Intent } from '../../../policy/evaluate/intent.js';
import { changesOf } from '../../../policy/evaluate/merge.js';
import { lastAppliedOf } from '../../owners/owner.js';
import { ownPartOf } from '../../undo/undo.js';
import type { GitCorrection } from '../correction/git-correction.js';
import { fallingChangesOf, unsyncedEditsOf } from './going-back.js';

/** What the next sync will change in the live object, since Git has it already. */
export function pendingOf(correction: GitCorrection, isSyncAwaited: () => boolean): Change[] {
  const inGit = notYetLive(correction, correction.active, unsyncedEditsOf(correction));
  const awaited = inGit.length > 0 && isSyncAwaited() ? inGit : [];
  // A database that would go back a version is told even if no sync seems to be on its way.
  const falling = notYetLive(correction, [], fallingChangesOf(correction));
  return [...awaited, ...falling.filter(({ path }) => !touches(awaited, path))];
}

/** What some intents want of the live object and Git builds already, at Git's values. `unasked` arrives with it anyway. */
function notYetLive(
  { target, built, start, desired, fresh, wish }: GitCorrection,
  active: readonly Intent[],
  unasked: readonly Change[],
): Change[] {
  const { live } = target;
  const isSetByGit = ({ path, to }: Change) => {
    if (getField(wish.desired, path) !== undefined) return true;
    // A sync takes away what Git has dropped, but not what the live object has from elsewhere.
    const isInBuiltEntry = itemsOn(path.slice(0, -1)).every((item) => getField(built.object, item));
    return (
      (to === undefined || isTolerationsPath(path)) && getField(start.source, path) === undefined && isInBuiltEntry
    );
  };
  const asked = active
    .flatMap((intent) => ownPartOf(changesOf(intent, live), intent, target, start.asBuilt.committed))
    .filter((change) => !touches(fresh, change.path) && isSetByGit(change));
  const others = unasked.filter(({ path }) => !touches(fresh, path));
  const synced = withFieldsFrom(desired, live, [...asked, ...others]);

  // If the controller has already sent that very value, something else has changed it since, and no sync will help.
  const applied = lastAppliedOf(live);
  const wasSent = ({ path, to }: Change) => typeof applied === 'object' && equal(getField(applied, path), to);
  return attributed(diffObjects(live, synced), asked, others).filter((change) => !wasSent(change));
}
