import { sortBy } from '../core/base/collections.js';
import { canonical, equal, isEmpty, isObject, own } from '../core/base/json.js';
import { isDestructive } from '../core/kube/destructive.js';
import type { Discretion } from '../core/kube/discretion.js';
import {
  type FieldPath,
  type FieldPlace,
  formatPath,
  getField,
  hasKey,
  outermostNew,
  withField,
} from '../core/kube/field-path.js';
import type { AnyObject } from '../core/kube/identity.js';
import { parseImage } from '../core/kube/image.js';
import { leavesBetween } from '../core/kube/leaves.js';
import { fitsRecorded, marksIn } from '../core/kube/left-out.js';
import { sameQuantity } from '../core/kube/quantity.js';
import { hasRedaction } from '../core/kube/redact.js';
import { asTolerations, sameToleration } from '../core/kube/tolerations.js';
import type { Toleration } from '../core/kube/types.js';
import { along, listAt, valueAt } from '../core/yaml/location.js';
import type { Reversal, Slot } from './memory.js';

export function placeOf({ path, within = [] }: Slot): FieldPlace {
  return [...path, ...within];
}

export function tolerationOf(slot: Slot): Toleration | undefined {
  const entry = slot.to ?? slot.from;
  return placeOf(slot).at(-1) === 'tolerations' && isObject(entry) ? entry : undefined;
}

function partsOf(image: unknown): Record<NonNullable<Slot['part']>, string> | undefined {
  const repository = typeof image === 'string' ? parseImage(image)?.repository : undefined;
  return repository === undefined ? undefined : { repository, version: String(image).slice(repository.length) };
}

/** The part of an image that a slot is not about. */
export function otherPartIn(object: AnyObject, slot: Slot): string | undefined {
  return partsOf(getField(object, placeOf(slot)))?.[slot.part === 'version' ? 'repository' : 'version'];
}

export function valueIn(object: AnyObject, slot: Slot): unknown {
  const [value, entry] = [getField(object, placeOf(slot)), tolerationOf(slot)];
  if (slot.part) return partsOf(value)?.[slot.part];
  return entry ? asTolerations(value).find((other) => sameToleration(entry, other)) : value;
}

/** Whether a slot has a value. `isStored` allows for the defaults that the API server adds to a new entry of a list. */
export function hasValue(object: AnyObject, slot: Slot, wanted: unknown, isStored = false): boolean {
  const place = placeOf(slot);
  const fits = (actual: unknown, written: unknown): boolean => {
    if (fitsRecorded(actual, written) || (place.includes('resources') && sameQuantity(actual, written))) return true;
    if (!isStored || typeof place.at(-1) !== 'object') return false;
    if (Array.isArray(written))
      return listAt(actual).length === written.length && written.every((entry, i) => fits(listAt(actual)[i], entry));
    if (!isObject(written)) return sameQuantity(actual, written);
    return isObject(actual) && Object.entries(written).every(([key, inner]) => fits(own(actual, key), inner));
  };
  const hasPlace = place
    .slice(0, -1)
    .every((step, i) => typeof step === 'string' || getField(object, place.slice(0, i + 1)));
  return hasPlace && fits(valueIn(object, slot), wanted);
}

export function reversed(object: AnyObject, slot: Slot & Pick<Reversal, 'recovered'>): AnyObject {
  const { part, index, recovered } = slot;
  const from = recovered ? recovered.value : slot.from;
  const [place, entry] = [placeOf(slot), tolerationOf(slot)];
  const current = getField(object, place);
  if (part) {
    const other = otherPartIn(object, slot);
    return withPlace(object, slot, place, part === 'version' ? `${other}${from}` : `${from}${other}`);
  }
  if (entry) {
    const list = asTolerations(current);
    const found = list.findIndex((other) => sameToleration(entry, other));
    const restored = from ? [from as Toleration] : [];
    return withPlace(object, slot, place, list.toSpliced(found === -1 ? list.length : found, 1, ...restored));
  }
  if (index === undefined || from === undefined) return withPlace(object, slot, place, from);
  // A removed entry returns to its old position, since a variable in `env` can refer only to those before it.
  const list = place.slice(0, -1);
  return withPlace(object, slot, list, listAt(getField(object, list)).toSpliced(index, 0, from));
}

/** Sets a place. Inside an atomic field, the maps and lists that this leaves empty are removed too. */
function withPlace(object: AnyObject, { path }: Slot, place: FieldPlace, value: unknown): AnyObject {
  if (place.length <= path.length) return withField(object, place as FieldPath, value);
  const within = place.slice(path.length);
  let field = along(within, () => value)(getField(object, path));
  for (let depth = within.length; depth >= 0 && isEmpty(valueAt(field, within.slice(0, depth))); depth--)
    field = along(within.slice(0, depth), () => undefined)(field);
  return withField(object, path, field);
}

/** Cuts the change of a field into slots, so that several policies can share the field and be undone separately. */
export function slotsOf(changed: FieldPath, before: AnyObject, after: AnyObject): Slot[] {
  const path = outermostNew(changed, before);
  const [old, now] = [before, after].map((object) => canonical(getField(object, path)));
  const slots = leavesBetween(old, now, path).flatMap(({ within: place, from, to }): Slot[] => {
    const at = { path, within: place.length > path.length ? place.slice(path.length) : undefined };
    const last = place.at(-1);
    if (last === 'tolerations' && Array.isArray(to ?? from))
      return [...asTolerations(to), ...asTolerations(from)].map((entry) => {
        const [had, has] = [from, to].map((list) => asTolerations(list).find((other) => sameToleration(entry, other)));
        return { ...at, from: had, to: has };
      });
    if (typeof last === 'object' && to === undefined)
      return [
        { ...at, from, index: listAt(getField(before, place.slice(0, -1))).findIndex((entry) => hasKey(entry, last)) },
      ];
    const [had, has] = /^image(Name)?$|Image$/.test(String(last)) ? [from, to].map(partsOf) : [];
    if (had && had.repository === has?.repository)
      return [{ ...at, part: 'version', from: had.version, to: has.version, beside: had.repository }];
    if (had && had.version === has?.version)
      return [{ ...at, part: 'repository', from: had.repository, to: has.repository, beside: had.version }];
    return [{ ...at, from, to }];
  });
  return slots.filter(({ from, to }) => !equal(from, to) && !hasRedaction(from));
}

/** How to take back a slot, without the text that the record must not have. `isShown` keeps the new value whole. */
export function reversalOf(policy: string, slot: Slot, discretion: Discretion, isShown = false): Reversal {
  const to = isShown ? slot.to : discretion.ofNew(placeOf(slot), slot.to);
  return { policy, ...slot, from: discretion.ofOld(placeOf(slot), slot.from, to), to };
}

/** Whether the old and new value differ only in text that the record leaves out, so that only Git tells them apart. */
export function isOpaque({ from, to }: Slot): boolean {
  return fitsRecorded(from, to);
}

export function isSameSlot(a: Slot, b: Slot): boolean {
  const [one, other] = [tolerationOf(a), tolerationOf(b)];
  return equal(placeOf(a), placeOf(b)) && a.part === b.part && (!one || !other || sameToleration(one, other));
}

/** Adds a run's reversals to the record's. If a policy changes its own value again, the first old value is kept. */
export function withReversals(earlier: readonly Reversal[], later: readonly Reversal[]): Reversal[] {
  const all = later.reduce((list, next) => {
    const last = list.find((one) => one.policy === next.policy && isSameSlot(one, next));
    // A change to Delete starts a new chain, so that its undo gives Retain back even if this policy had set that too.
    const isChain = last && last.undo !== 'over' && equal(last.to, next.from) && !isDestructive(next.path, next.to);
    // Reversals of one list share its added lines, so that the last undo can remove the emptied list from the file.
    const sharing =
      isChain || tolerationOf(next) ? list.find(({ path, added }) => added && equal(path, next.path)) : undefined;
    const from = isChain ? last.from : next.from;
    const isKnown = marksIn(from).length === 0;
    // Every run works a patch out again. The same value without a new edit is no further step in Git's history.
    const isRepeated = equal(last?.to, next.to) && !next.file && !next.added;
    const through = isChain && !isKnown ? (isRepeated ? last.through : [...(last.through ?? []), last.to]) : undefined;
    const joined = { ...next, from, added: next.added ?? sharing?.added, through };
    return [...list.filter((one) => one !== last), ...(isKnown && equal(from, joined.to) ? [] : [joined])];
  }, earlier);
  return sortBy(all, ({ policy, path }) => `${policy} ${formatPath(path)}`);
}
