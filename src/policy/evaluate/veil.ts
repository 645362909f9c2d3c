import { appended } from '../../core/base/collections.js';
import { clone, isObject } from '../../core/base/json.js';
import { isLeftOut } from '../../core/kube/left-out.js';
import { isPrivate, type SecrecyZone, secrecyZoneUnder } from '../../core/kube/private-text.js';

// A policy must never take a mark (`<left out by trueup>`) for a value, and trueup has to know which private text it
// has read. So policies get copies with getters in those places. A Proxy would break `structuredClone`.

/** The keys and indexes on the way to the marks and the private texts in a value. `true` stands for such a text. */
export type Watched = readonly (readonly [PartKey, Watched | true])[];

type PartKey = string | number;
type Parts = Record<PartKey, unknown>;

/** Undefined if the value has no mark and no private text. */
export function watchedIn(value: object, zone: SecrecyZone, hasMarks: boolean, listKey = ''): Watched | undefined {
  let watched: [PartKey, Watched | true][] | undefined;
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

/**
 * A copy in which reading a watched text calls a getter. With `isFrozen` it shares the other parts of `value`, which
 * has to be frozen too.
 */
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

/** A deep copy with plain values in place of the getters. */
export function unveiled<T>(value: T): T {
  if (!Array.isArray(value) && !(isObject(value) && Object.getPrototypeOf(value) === Object.prototype)) return value;
  const copy = (Array.isArray(value) ? new Array(value.length) : {}) as Record<string, unknown>;
  for (const key of Object.keys(value)) define(copy, key, unveiled(Reflect.get(value, key)));
  return copy as T;
}

/** A setter that replaces the getter with a value. It finds its key anew, since a list's entry may have moved. */
function setterFor(get: () => unknown) {
  return function (this: object, next: unknown): void {
    const key = Object.keys(this).find((one) => Object.getOwnPropertyDescriptor(this, one)?.get === get);
    Object.defineProperty(this, key ?? '', propertyOf(next));
  };
}

/** Sets a key. A plain assignment to `__proto__` would change the prototype. */
function define(target: Parts, key: PartKey, value: unknown): void {
  if (key === '__proto__') Object.defineProperty(target, key, propertyOf(value));
  else target[key] = value;
}

function propertyOf(value: unknown): PropertyDescriptor {
  return { value, writable: true, enumerable: true, configurable: true };
}
