import { equal, isObject, own } from '../base/json.js';
import type { Location } from '../base/json-schema.js';

/** Sets the value at a place in a document, or removes it if the value is undefined. */
export interface Step {
  readonly location: Location;
  readonly value: unknown;
  /** The document has a value there already, though it may only inherit it through a YAML anchor. */
  readonly exists: boolean;
}

/** As `equal`, but a null is not an absent key. In Helm's values it removes the chart's default. */
export function isWrittenAlike(a: unknown, b: unknown): boolean {
  if (a === b || !equal(a, b)) return a === b;
  if (Array.isArray(a)) return a.every((item, i) => isWrittenAlike(item, (b as unknown[])[i]));
  return (
    isObject(a) && Object.keys({ ...a, ...(b as object) }).every((key) => isWrittenAlike(own(a, key), own(b, key)))
  );
}

/**
 * The fewest and smallest steps from one value to another, so that as few lines as possible change. Unless
 * `keepsNulls`, a null counts as an absent key.
 */
export function stepsBetween(from: unknown, to: unknown, keepsNulls = false, location: Location = []): Step[] {
  if ((keepsNulls ? isWrittenAlike : equal)(from, to)) return [];
  if (isObject(from) && isObject(to) && shareKeys(from, to)) {
    const keys = Object.keys({ ...to, ...from });
    return keys.flatMap((key) => stepsBetween(own(from, key), own(to, key), keepsNulls, [...location, key]));
  }
  if (Array.isArray(from) && Array.isArray(to) && from.length > 0 && to.length > 0)
    return listSteps(from, to, location);
  return [{ location, value: keepsNulls ? to : (to ?? undefined), exists: from !== undefined }];
}

function shareKeys(from: object, to: object): boolean {
  return Object.keys(from).some((key) => own(to, key) !== undefined);
}

function listSteps(from: unknown[], to: unknown[], location: Location): Step[] {
  const isKept = (item: unknown) => to.some((other) => equal(item, other));
  const kept = from.filter(isKept);
  // Tells removed entries from edited ones: after a removal the kept entries start the new list, and either they have
  // moved up or the list has another length.
  const hasRemovals =
    kept.length > 0 &&
    kept.length < from.length &&
    equal(kept, to.slice(0, kept.length)) &&
    (to.length !== from.length || !equal(kept, from.slice(0, kept.length)));
  const dropped = from.flatMap((item, i) => ((hasRemovals ? !isKept(item) : i >= to.length) ? [i] : []));
  const remaining = from.filter((_, i) => !dropped.includes(i));
  return [
    ...dropped.reverse().map((i) => ({ location: [...location, i], value: undefined, exists: true })),
    ...to.flatMap((item, i) => stepsBetween(remaining[i], item, false, [...location, i])),
  ];
}
