import { isObject, type JsonObject, mapValues, omit, own } from '../base/json.js';
import type { Location } from '../base/json-schema.js';
import type { FieldPlace } from '../kube/field-path.js';
import { childAt, hasKey } from '../kube/field-path.js';

/** Maps an old value to a new one. Undefined stands for an absent value, so returning it removes the value. */
export type Update = (value: unknown) => unknown;

/** As `getField`, for documents that people write: an empty entry of a list, which YAML reads as null, is no value. */
export function valueAt(value: unknown, place: FieldPlace): unknown {
  return place.reduce((parent, step) => childAt(parent, step) ?? undefined, value);
}

/** The entries of the list at a location: none if there is no list. */
export function listAt<T = unknown>(value: unknown, ...location: Location): T[] {
  const list = valueAt(value, location);
  return Array.isArray(list) ? list : [];
}

export function mapAt(value: unknown, ...location: Location): JsonObject {
  const map = valueAt(value, location);
  return isObject(map) ? map : {};
}

export function textAt(value: unknown, ...location: Location): string | undefined {
  const text = valueAt(value, location);
  return typeof text === 'string' || typeof text === 'number' ? String(text) || undefined : undefined;
}

/** A copy with the value at a location updated. Missing parents are created. */
export function updateAt(value: unknown, [step, ...rest]: Location, update: Update): unknown {
  if (step === undefined) return update(value ?? undefined);
  const old = valueAt(value, [step]);
  const child = updateAt(old, rest, update);
  if (child === old) return value;
  if (typeof step === 'number') return listAt(value).toSpliced(step, 1, ...(child === undefined ? [] : [child]));
  return child === undefined ? omit(mapAt(value), step) : { ...mapAt(value), [step]: child };
}

/** Turns a path's list keys into indexes. Undefined if an entry on the way is missing; a last one goes at the end. */
export function locate(value: unknown, path: FieldPlace): Location | undefined {
  const location: (string | number)[] = [];
  for (const [i, step] of path.entries()) {
    const entries = listAt(value, ...location);
    const index = typeof step === 'object' ? entries.findIndex((entry) => hasKey(entry, step)) : step;
    const isMissing = typeof index === 'number' && entries[index] === undefined;
    if (isMissing && i < path.length - 1) return undefined;
    location.push(isMissing ? entries.length : index);
  }
  return location;
}

/** Makes an update of a whole value from one of its part at `path`. It does nothing if `locate` finds no place. */
export function along(path: FieldPlace, update: Update): Update {
  return (value) => {
    const location = locate(value, path);
    return location ? updateAt(value, location, update) : value;
  };
}

/** Every value in a tree with its location, parents first. */
export function* walk(value: unknown, location: Location = []): Generator<[Location, unknown]> {
  yield [location, value];
  const children = Array.isArray(value) ? value.entries() : Object.entries(mapAt(value));
  for (const [step, child] of children) yield* walk(child, [...location, step]);
}

export function textsIn(value: unknown): string[] {
  return [...walk(value)].flatMap(([, leaf]) => (typeof leaf === 'string' ? leaf : []));
}

export function keysIn(value: unknown): string[] {
  return [...walk(value)].flatMap(([, inner]) => Object.keys(mapAt(inner)));
}

export function mapTexts(value: unknown, map: (text: string) => unknown): unknown {
  if (typeof value === 'string') return map(value);
  if (Array.isArray(value)) return value.map((item) => mapTexts(item, map));
  if (!isObject(value)) return value;
  return mapValues(value, (item) => mapTexts(item, map));
}

/** As Helm merges values: maps key by key, and anything else whole. */
export function mergeMaps(lower: unknown, upper: unknown): unknown {
  if (!isObject(lower) || !isObject(upper)) return upper;
  return { ...lower, ...mapValues(upper, (value, key) => mergeMaps(own(lower, key), value)) };
}

/** The timestamp at a location, in milliseconds since 1970. */
export function timeAt(value: unknown, ...location: Location): number | undefined {
  const text = textAt(value, ...location);
  return text ? Date.parse(text) : undefined;
}
