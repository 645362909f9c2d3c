import { clone, isObject } from '../../core/base/json.js';
import { isLeftOut } from '../../core/kube/left-out.js';
import { isPrivate, type SecrecyZone, secrecyZoneUnder } from '../../core/kube/private-text.js';

// A policy must never take a mark for a value, and the engine has to know which private text it has read. A Proxy would
// tell too, but `structuredClone` refuses those.

/** The keys on the way to the marks and the private texts in a value. `true` is one of those. */
export type Watched = ReadonlyMap<string, Watched | true>;

/** Undefined if it has none. */
export function watchedIn(value: object, zone: SecrecyZone, hasMarks: boolean, listKey = ''): Watched | undefined {
  let watched: Map<string, Watched | true> | undefined;
  const isList = Array.isArray(value);
  for (const key in value) {
    const inner: unknown = value[key as keyof object];
    if (typeof inner !== 'string' && (typeof inner !== 'object' || inner === null)) continue;
    const name = isList ? listKey : key;
    const under = isList ? zone : secrecyZoneUnder(zone, key);
    if (under === 'structure' && !hasMarks) continue;
    const found =
      typeof inner === 'string'
        ? (hasMarks && isLeftOut(inner)) || isPrivate(under, name, inner)
        : watchedIn(inner, under, hasMarks, name);
    if (!found) continue;
    watched ??= new Map();
    watched.set(key, found);
  }
  return watched;
}

/** A copy in which reading a watched text calls a function. What makes a frozen copy has to be frozen itself. */
export function veiled<T>(
  value: T,
  watched: Watched | undefined,
  getterFor: (text: string) => () => unknown,
  isFrozen: boolean,
): T {
  if (!watched) return isFrozen || typeof value !== 'object' ? value : clone(value);
  const copy = (Array.isArray(value) ? [] : {}) as Record<string, unknown>;
  for (const key in value) {
    const inner = value[key];
    const under = watched.get(key);
    if (under !== true) {
      define(copy, key, veiled(inner, under, getterFor, isFrozen));
      continue;
    }
    const get = getterFor(inner as string);
    const set = isFrozen ? undefined : setterFor(get);
    Object.defineProperty(copy, key, { get, set, enumerable: true, configurable: true });
  }
  return (isFrozen ? Object.freeze(copy) : copy) as T;
}

/** A plain copy. */
export function unveiled<T>(value: T): T {
  if (!Array.isArray(value) && !(isObject(value) && Object.getPrototypeOf(value) === Object.prototype)) return value;
  const copy = (Array.isArray(value) ? new Array(value.length) : {}) as Record<string, unknown>;
  for (const key of Object.keys(value)) define(copy, key, unveiled(Reflect.get(value, key)));
  return copy as T;
}

/** The property is found by its getter, since an entry of a list may have moved. */
function setterFor(get: () => unknown) {
  return function (this: object, next: unknown): void {
    const key = Object.keys(this).find((one) => Object.getOwnPropertyDescriptor(this, one)?.get === get);
    Object.defineProperty(this, key ?? '', propertyOf(next));
  };
}

/** An assignment would not do for a key called `__proto__`. */
function define(target: Record<string, unknown>, key: string, value: unknown): void {
  if (key === '__proto__') Object.defineProperty(target, key, propertyOf(value));
  else target[key] = value;
}

function propertyOf(value: unknown): PropertyDescriptor {
  return { value, writable: true, enumerable: true, configurable: true };
}
