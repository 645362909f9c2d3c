import { describeMove, versionMoves } from '../../../cluster/store/version-moves.js';
import { canonical, digest, equal } from '../../../core/base/json.js';
import type { Difference } from '../../../core/kube/diff.js';
import { differenceAt, diffObjects, fieldsOf, withFieldsFrom } from '../../../core/kube/diff.js';
import { getField, overlaps, withField } from '../../../core/kube/field-path.js';
import type { AnyObject } from '../../../core/kube/identity.js';
import { fitsRecorded } from '../../../core/kube/left-out.js';
import { asTolerations, isTolerationsPath, lacking } from '../../../core/kube/tolerations.js';
import type { Versions } from '../../../core/plan/versions.js';
import type { Reversal, Slot } from '../../../memory/memory.js';
import { hasValue, isSameSlot, reversed, valueIn } from '../../../memory/reversals.js';
import type { Target } from '../../target.js';
import type { AddedValue } from './added-values.js';
import { isAdded, mayHaveCopies, regionOf } from './added-values.js';

/** One object, as its app builds it without our Helm values and with them. */
export interface Layered extends Pick<Versions, 'source' | 'committed'> {
  readonly target: Target;
  readonly reversals: readonly Reversal[];
}

export function isList(slot: Slot): boolean {
  return isTolerationsPath(slot.path);
}

/** The value that an object has in a slot. For tolerations it is the whole list, since Helm replaces that whole. */
export function slotValue(object: AnyObject, slot: Slot): unknown {
  return canonical(isList(slot) ? asTolerations(getField(object, slot.path)) : valueIn(object, slot));
}

/** What the layers below gave when we last looked. A record of 0.2.0 tells it by what the policies have replaced. */
export function knownBelow(value: AddedValue, { target, reversals }: Pick<Layered, 'target' | 'reversals'>): unknown {
  if (value.added.below || !isList(value)) return value.added.below ? value.added.below.value : value.from;
  const written = target.standing.record?.fields.find(({ path }) => equal(path, value.path))?.value;
  const own = reversals.filter((one) => isAdded(one) && equal(one.path, value.path) && one.undo !== 'over');
  return slotValue(own.reduce(reversed, withField(target.live, value.path, written)), value);
}

/** Whether the layers below give the slot something else than when we last looked. */
export function hasChangedBelow(value: AddedValue, layered: Omit<Layered, 'committed'>): boolean {
  const [known, now] = [knownBelow(value, layered), slotValue(layered.source, value)];
  if (isList(value)) return lacking(known, now).length + lacking(now, known).length > 0;
  return !fitsRecorded(now, known) && !hasValue(layered.source, value, known);
}

/** Whether the slot still has a value that we wrote. If its owner has edited the line, the line is theirs. */
export function isOurs(value: AddedValue, { committed, reversals }: Pick<Layered, 'committed' | 'reversals'>): boolean {
  const isThere = (one: Reversal) =>
    (one.undo !== 'over' && hasValue(committed, one, one.to)) ||
    // An undo may have had to leave the key, with the old value.
    (one.undo !== undefined && value.added.below !== undefined && hasValue(committed, one, one.from));
  return reversals.some(
    (one) => (isList(value) ? equal(one.path, value.path) : isSameSlot(one, value)) && isThere(one),
  );
}

/**
 * The changes of lower layers that an added value hides, each from the source's value to the one that is built.
 * `isOwnCopy` says that no one else has edited what its lines repeat.
 */
export function hiddenBy(value: AddedValue, layered: Layered, isOwnCopy: boolean): Difference[] {
  if (!isOurs(value, layered)) return [];
  const { source, committed } = layered;
  const { path } = value;
  const own = isSlotHidden(value, layered) ? [differenceAt(path, source, committed)] : [];
  return [...own, ...(mayHaveCopies(value) ? outdatedCopies(value, layered, isOwnCopy) : [])];
}

function isSlotHidden(value: AddedValue, layered: Layered): boolean {
  if (!hasChangedBelow(value, layered)) return false;
  const [below, built] = [slotValue(layered.source, value), slotValue(layered.committed, value)];
  if (!isList(value)) return !hasValue(layered.source, value, built);
  const known = knownBelow(value, layered);
  const [gained, lost] = [lacking(below, known), lacking(known, below)];
  return lacking(gained, built).length > 0 || lacking(lost, built).length < lost.length;
}

function outdatedCopies(
  value: AddedValue,
  { source, committed, reversals }: Layered,
  isOwnCopy: boolean,
): Difference[] {
  const written = withFieldsFrom(committed, source, committedOrder(reversals, committed));
  const around = diffObjects(written, committed).filter(
    (one) => overlaps(one.path, regionOf(value)) && !isReordered(one),
  );
  // 0.2.0 noted no digest, so a copy with another value may as well be one that its owner has edited.
  return isOwnCopy ? around : value.added.below ? [] : around.filter(({ to }) => to === undefined);
}

/** A chart may put entries of its own after ours, so another order is no sign of a change below. */
function isReordered({ from, to }: Difference): boolean {
  if (!Array.isArray(from) || !Array.isArray(to)) return false;
  return from.length === to.length && lacking(from, to).length === 0;
}

/** Puts the slots that are entries of a list in the order that the object has them in. */
export function committedOrder<T extends Pick<Slot, 'path'>>(slots: readonly T[], committed: AnyObject): T[] {
  const paths = fieldsOf(committed).map(({ path }) => path);
  const rank = (slot: T) => paths.findIndex((path) => overlaps(path, slot.path));
  return slots.toSorted((a, b) => rank(a) - rank(b));
}

/** What the record keeps of hidden changes. It has no free text in it, and so misses a second change of one. */
export function digestOfHidden(hidden: readonly Difference[], { discretion }: Target): string | undefined {
  const shown = hidden.map(({ path, from }) => [path, discretion.ofOld(path, from) ?? null]);
  return shown.length > 0 ? digest(shown, 6) : undefined;
}

/** What to do if a change of the source, which `ours` hides, would take a database back a version. */
export function downgradeRemedy(ours: string, desired: AnyObject, uncovered: AnyObject, { operated }: Target) {
  const back = versionMoves(desired, uncovered, operated).find(({ order }) => order === 'older');
  if (!back) return undefined;
  return `Without ${ours} it would go back ${describeMove(back)}. Raise the source or, if you mean to go back, have a policy with allowDowngrade: true set that version.`;
}
