import { applyDifferences } from '../../kube/diff.js';
import { getField, overlaps } from '../../kube/field-path.js';
import type { AnyObject } from '../../kube/identity.js';
import { remember } from '../../memory/remember.js';
import { checkUpdate } from '../../plan/guards.js';
import type { Change } from '../../plan/merge.js';
import { type Hold, isHold } from '../../plan/plan.js';
import type { Correction, Delivery, SourceEdit } from '../delivery.js';

/** What the policies want of the object as Git has it, if the guards allow that. */
export function changesInGit(
  { changesTo, mayDelete }: Correction,
  inGit: AnyObject,
  isNeeded = (_: Change) => true,
): Change[] | Hold {
  const wanted = changesTo(inGit);
  if (isHold(wanted)) return wanted;
  const changes = wanted.filter(isNeeded);
  return (
    checkUpdate({ before: inGit, after: applyDifferences(inGit, changes), changes, route: 'source', mayDelete }) ??
    changes
  );
}

/**
 * The delivery of changes to the object as Git has it. What the state lacks and Git already has is on its way, and
 * is shown as pending.
 */
export function sourceDelivery(
  correction: Correction,
  inGit: AnyObject,
  fresh: readonly Change[],
  edit?: SourceEdit,
  notes: string[] = [],
): Delivery | undefined {
  const { live, recollection } = correction;
  const wanted = correction.changesTo(live);
  const pending = (isHold(wanted) ? [] : wanted).filter(
    ({ path }) => getField(inGit, path) !== undefined && !fresh.some((change) => overlaps(change.path, path)),
  );
  const committed = applyDifferences(live, pending);
  const final = applyDifferences(committed, fresh);
  const last = recollection?.memory;
  const earlier = last?.route === 'source' ? last : undefined;
  const memory =
    fresh.length > 0 ? remember({ route: 'source', final, changes: fresh, earlier, after: last }) : earlier;
  if (fresh.length + pending.length === 0 && !memory) return undefined;
  return {
    route: 'source',
    final,
    committed,
    changes: [...pending, ...fresh],
    fresh,
    memory,
    notes,
    edit: fresh.length > 0 ? edit : undefined,
  };
}
