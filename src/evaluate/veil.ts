import { isObject } from '../base/json.js';
import { isLeftOut } from '../kube/left-out.js';

// A policy must never take a mark for a value. A Proxy would tell too, but `structuredClone` refuses those.

const marks = new WeakMap<() => unknown, string>();

/** A copy in which reading a value that is left out calls a function. */
export function veiled<T>(value: T, reveal: (mark: string) => unknown, isFrozen = false): T {
  if (typeof value !== 'object' || value === null) return value;
  const copy = Array.isArray(value) ? [] : {};
  for (const [key, inner] of Object.entries(value)) {
    if (!isLeftOut(inner)) {
      define(copy, key, veiled(inner, reveal, isFrozen));
      continue;
    }
    let revealed: unknown;
    const get = () => {
      revealed ??= veiled(reveal(inner), reveal, isFrozen);
      return revealed;
    };
    marks.set(get, inner);
    const set = isFrozen ? undefined : (next: unknown) => define(copy, key, next);
    Object.defineProperty(copy, key, { get, set, enumerable: true, configurable: true });
  }
  return (isFrozen ? Object.freeze(copy) : copy) as T;
}

/** A plain copy, with the marks back in their places. */
export function unveiled<T>(value: T): T {
  if (!Array.isArray(value) && !(isObject(value) && Object.getPrototypeOf(value) === Object.prototype)) return value;
  const copy = Array.isArray(value) ? [] : {};
  for (const key of Object.keys(value)) {
    const get = Object.getOwnPropertyDescriptor(value, key)?.get;
    define(copy, key, (get && marks.get(get)) ?? unveiled(Reflect.get(value, key)));
  }
  return copy as T;
}

/** An assignment would not do for a key called `__proto__`. */
function define(target: object, key: string, value: unknown): void {
  Object.defineProperty(target, key, { value, writable: true, enumerable: true, configurable: true });
}
