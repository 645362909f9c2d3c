import { sortBy } from '../base/collections.js';
import { canonical, equal, isObject } from '../base/json.js';
import { type FieldPath, formatPath, getField, itemsOn, withField } from '../kube/field-path.js';
import type { AnyObject } from '../kube/identity.js';
import { marksIn } from '../kube/left-out.js';
import { hasRedaction } from '../kube/redact.js';
import { asTolerations, isTolerationsPath, sameToleration } from '../kube/tolerations.js';
import type { Toleration } from '../kube/types.js';
import type { Reversal } from './memory.js';

type Slot = Pick<Reversal, 'path' | 'from' | 'to'>;

/** Several policies share a list of tolerations, so each entry has a reversal of its own. */
function entryOf({ path, from, to }: Slot): Toleration | undefined {
  return isTolerationsPath(path) && isObject(to ?? from) ? ((to ?? from) as Toleration) : undefined;
}

/** What an object has in the place of a reversal. */
export function valueIn(object: AnyObject, slot: Slot): unknown {
  const [value, entry] = [getField(object, slot.path), entryOf(slot)];
  return entry ? asTolerations(value).find((other) => sameToleration(entry, other)) : value;
}

export function reversed(object: AnyObject, slot: Slot): AnyObject {
  const entry = entryOf(slot);
  if (!entry) return withField(object, slot.path, slot.from);
  const list = asTolerations(getField(object, slot.path));
  const index = list.findIndex((other) => sameToleration(entry, other));
  const restored = slot.from ? [slot.from as Toleration] : [];
  return withField(object, slot.path, index === -1 ? [...list, ...restored] : list.toSpliced(index, 1, ...restored));
}

/** What one policy's change of a field takes to reverse. A new entry of a list goes as a whole. */
export function slotsOf(path: FieldPath, before: AnyObject, after: AnyObject): Slot[] {
  const whole = itemsOn(path).find((item) => getField(before, item) === undefined) ?? path;
  const [from, to] = [before, after].map((object) => canonical(getField(object, whole)));
  const slots =
    isTolerationsPath(whole) && Array.isArray(to ?? from)
      ? [...asTolerations(to), ...asTolerations(from)].map((entry) => {
          const [had, has] = [from, to].map((list) =>
            asTolerations(list).find((other) => sameToleration(entry, other)),
          );
          return { path: whole, from: had, to: has };
        })
      : [{ path: whole, from, to }];
  return slots.filter(
    (slot) => !equal(slot.from, slot.to) && !hasRedaction(slot.from) && marksIn(slot.from).length === 0,
  );
}

function isSamePlace(a: Reversal, b: Reversal): boolean {
  const [one, other] = [entryOf(a), entryOf(b)];
  return a.policy === b.policy && equal(a.path, b.path) && (!one || !other || sameToleration(one, other));
}

/** A policy that changes its own value again goes back to what was there before the first time. */
export function withReversals(earlier: readonly Reversal[], later: readonly Reversal[]): Reversal[] {
  const all = later.reduce((list, next) => {
    const last = list.find((one) => isSamePlace(one, next));
    const isChain = last && last.undo !== 'over' && equal(last.to, next.from);
    // Whoever is undone last takes the list of tolerations out of its file.
    const sharing =
      isChain || entryOf(next) ? list.find(({ path, added }) => added && equal(path, next.path)) : undefined;
    const joined = { ...next, from: isChain ? last.from : next.from, added: next.added ?? sharing?.added };
    return [...list.filter((one) => one !== last), ...(equal(joined.from, joined.to) ? [] : [joined])];
  }, earlier);
  return sortBy(all, ({ policy, path }) => `${policy} ${formatPath(path)}`);
}
