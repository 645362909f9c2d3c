import { createHash } from 'node:crypto';
import { klona } from 'klona/json';

// A deep copy. Every draft is one, and klona is several times as fast as `structuredClone` on parsed JSON.
export const clone: <T>(value: T) => T = klona;

export type JsonObject = Record<string, unknown>;

export type DeepReadonly<T> = T extends object ? { readonly [Key in keyof T]: DeepReadonly<T[Key]> } : T;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** `value[key]` without inherited properties: a label or a data key may be called `constructor` or `__proto__`. */
export function own(value: unknown, key: string): unknown {
  return isObject(value) && Object.hasOwn(value, key) ? value[key] : undefined;
}

/** A copy of a map with only the given keys. Undefined if the value is not a map. */
export function pick(value: unknown, keys: readonly string[]): JsonObject | undefined {
  return isObject(value) ? Object.fromEntries(Object.entries(value).filter(([key]) => keys.includes(key))) : undefined;
}

export function omit(map: JsonObject, key: string): JsonObject {
  return Object.fromEntries(Object.entries(map).filter(([other]) => other !== key));
}

export function mapValues(map: object, change: (value: unknown, key: string) => unknown): JsonObject {
  return Object.fromEntries(Object.entries(map).map(([key, value]) => [key, change(value, key)]));
}

export function deepFreeze<T>(value: T): T {
  if (typeof value !== 'object' || value === null || Object.isFrozen(value)) return value;
  // V8 is slow at `for … in` on a list.
  if (Array.isArray(value)) for (let i = 0; i < value.length; i++) deepFreeze(value[i]);
  else for (const key in value) deepFreeze(value[key]);
  return Object.freeze(value);
}

/** Equality as the API server sees it: key order does not count, and a null is an absent key. */
export function equal(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (typeof a !== 'object' || typeof b !== 'object' || a === null || b === null) return a == null && b == null;
  if (Array.isArray(a) || Array.isArray(b)) return Array.isArray(a) && Array.isArray(b) && equalLists(a, b);
  const left = a as JsonObject;
  const right = b as JsonObject;
  let surplus = 0;
  for (const key in left) {
    const value = left[key];
    if (value == null) continue;
    if (value !== right[key] && !equal(value, right[key])) return false;
    surplus++;
  }
  for (const key in right) if (right[key] != null) surplus--;
  return surplus === 0;
}

function equalLists(a: readonly unknown[], b: readonly unknown[]): boolean {
  if (a.length !== b.length) return false;
  for (let i = 0; i < a.length; i++) if (!equal(a[i], b[i])) return false;
  return true;
}

/** A copy with its keys in order and without nulls, so that equal values print alike. */
export function canonical<T>(value: T): T {
  if (Array.isArray(value)) return value.map(canonical) as T;
  if (!isObject(value)) return value;
  const keys = Object.keys(value).filter((key) => value[key] != null);
  return Object.fromEntries(keys.sort().map((key) => [key, canonical(value[key])])) as T;
}

export function sha256(content: string | Buffer): string {
  return createHash('sha256').update(content).digest('hex');
}

export function digest(value: unknown, length: number): string {
  return sha256(JSON.stringify(canonical(value))).slice(0, length);
}

export function isEmpty(value: unknown): boolean {
  if (Array.isArray(value)) return value.length === 0;
  return value == null || (isPlain(value) && Object.keys(value).length === 0);
}

export function isPlain(value: unknown): value is JsonObject {
  return isObject(value) && (Object.getPrototypeOf(value) ?? Object.prototype) === Object.prototype;
}

/** The keys and indexes of a JSON pointer, as texts. */
export function stepsOfPointer(pointer: string): string[] {
  const [, ...steps] = pointer.split('/');
  return steps.map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'));
}
