import { equal } from '../../base/json.js';
import { applyDifferences, diffObjects } from '../../kube/diff.js';
import { getField, overlaps } from '../../kube/field-path.js';
import type { AnyObject } from '../../kube/identity.js';
import { asTolerations, isTolerationsPath, withoutTolerations } from '../../kube/tolerations.js';
import type { WrittenField } from '../../memory/memory.js';
import { remember } from '../../memory/remember.js';
import { checkUpdate } from '../../plan/guards.js';
import { authorsOf, type Change } from '../../plan/merge.js';
import { type Hold, isHold } from '../../plan/plan.js';
import type { Correction, Delivery, SourceEdit } from '../delivery.js';
import { NotEditable } from './yaml-editor.js';

export interface SourceCorrection extends Correction {
  /** The fields of its patch. The patch may leave only once the source has them all. */
  readonly patched: readonly WrittenField[];
}

/** What the policies want of the object as Git has it, if the guards allow that. */
export function changesInGit(
  { changesTo, mayDelete }: Correction,
  inGit: AnyObject,
  isNeeded: (change: Change) => boolean,
  inherited: readonly Change[] = [],
): Change[] | Hold {
  const wanted = changesTo(applyDifferences(inGit, inherited));
  if (isHold(wanted)) return wanted;
  const all = [...inherited, ...wanted.filter(isNeeded)];
  const after = applyDifferences(inGit, all);
  const changes = diffObjects(inGit, after).map((difference) => ({
    ...difference,
    policies: authorsOf(difference.path, all),
  }));
  return checkUpdate({ before: inGit, after, changes, route: 'source', mayDelete }) ?? changes;
}

/**
 * The delivery of changes to the object as Git has it. What the state lacks and Git already has is on its way, and
 * is shown as pending.
 * @throws NotEditable if the source would lack something that the patch has
 */
export function sourceDelivery(
  correction: SourceCorrection,
  inGit: AnyObject,
  fresh: readonly Change[],
  edit?: SourceEdit,
  notes: string[] = [],
): Delivery | undefined {
  const { live, recollection, patched } = correction;
  const edited = applyDifferences(inGit, fresh);
  const isProvided = ({ path, value, added = [] }: WrittenField) =>
    isTolerationsPath(path)
      ? withoutTolerations(added, asTolerations(getField(edited, path))).length === 0
      : equal(getField(edited, path), value) || fresh.some((change) => overlaps(change.path, path));
  if (!patched.every(isProvided)) throw new NotEditable('it lacks a value of its patch');

  const wanted = correction.changesTo(live);
  const pending = (isHold(wanted) ? [] : wanted).filter(
    ({ path }) => getField(inGit, path) !== undefined && !fresh.some((change) => overlaps(change.path, path)),
  );
  const committed = applyDifferences(live, pending);
  const final = applyDifferences(committed, fresh);
  const last = recollection?.memory;
  const earlier = last?.route === 'source' ? last : undefined;
  const memory =
    fresh.length > 0 || last !== earlier
      ? remember({ route: 'source', final, changes: fresh, earlier, after: last })
      : earlier;
  if (pending.length === 0 && !memory) return undefined;
  return { route: 'source', final, committed, changes: [...pending, ...fresh], fresh, memory, notes, edit };
}
