import { appended } from '../../core/base/collections.js';
import { clone, isObject } from '../../core/base/json.js';
import { isLeftOut } from '../../core/kube/left-out.js';
import { isPrivate, type SecrecyZone, secrecyZoneUnder } from '../../core/kube/private-text.js';

// A policy must never take a mark for a value, and the engine has to know which private text it has read. A Proxy would
// tell too, but `structuredClone` refuses those.

/** The keys and indexes on the way to the marks and the private texts in a value. `true` stands for such a text. */
export type Watched = readonly (readonly [Key, Watched | true])[];

type Key = string | number;
type Parts = Record<Key, unknown>;

/** Undefined if the value has no mark and no private text. */
export function watchedIn(value: object, zone: SecrecyZone, hasMarks: boolean, listKey = ''): Watched | undefined {
  let watched: [Key, Watched | true][] | undefined;
  // This runs on every object that a policy gets, and V8 is slow at `for … in` on a list.
  if (Array.isArray(value)) {
    for (let i = 0; i < value.length; i++) {
      const found = watchedAt(value[i], zone, hasMarks, listKey);
      if (found) watched = appended(watched, [i, found]);
    }
  } else {
    for (const key in value) {
      const found = watchedAt(value[key as keyof object], secrecyZoneUnder(zone, key), hasMarks, key);
      if (found) watched = appended(watched, [key, found]);
    }
  }
  return watched;
}

function watchedAt(value: unknown, zone: SecrecyZone, hasMarks: boolean, key: string): Watched | boolean | undefined {
  if (zone === 'structure' && !hasMarks) return false;
  if (typeof value === 'string') return (hasMarks && isLeftOut(value)) || isPrivate(zone, key, value);
  return typeof value === 'object' && value !== null && watchedIn(value, zone, hasMarks, key);
}

/** A copy in which reading a watched text calls a function. A frozen copy needs a frozen value, whose other parts it shares. */
export function veiled<T>(
  value: T,
  watched: Watched | undefined,
  getterFor: (text: string) => () => unknown,
  isFrozen: boolean,
): T {
  if (!watched) return isFrozen ? value : clone(value);
  const copyOf = (part: unknown) => (Array.isArray(part) ? [...part] : { ...(part as object) }) as Parts;
  const veil = (copy: Parts, entries: Watched): Parts => {
    for (const [key, under] of entries) {
      if (under === true) {
        const get = getterFor(copy[key] as string);
        Object.defineProperty(copy, key, { get, set: isFrozen ? undefined : setterFor(get) });
      } else if (isFrozen) define(copy, key, veil(copyOf(copy[key]), under));
      else veil(copy[key] as Parts, under);
    }
    return isFrozen ? Object.freeze(copy) : copy;
  };
  return veil(isFrozen ? copyOf(value) : (clone(value) as Parts), watched) as T;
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
function define(target: Parts, key: Key, value: unknown): void {
  if (key === '__proto__') Object.defineProperty(target, key, propertyOf(value));
  else target[key] = value;
}

function propertyOf(value: unknown): PropertyDescriptor {
  return { value, writable: true, enumerable: true, configurable: true };
}
