import { isObject } from '../base/json.js';
import type { FieldPlace } from './field-path.js';
import { childAt, formatPath, getField, hasKey, type ItemKey, itemKeyOf, keyValueOf } from './field-path.js';
import { childSchema, type FieldSchema } from './schema.js';

/** What stands between brackets: the key of a list's entry, its index, `*` for every entry, or a key of a map. */
interface Bracket {
  readonly values: readonly string[];
  readonly isQuoted: boolean;
}

/** A path as the plan prints it, which may also have `[*]` and `[0]`. */
export type Pattern = readonly (string | Bracket)[];

const VALUE = String.raw`"(?:[^"\\\0-\x1f]|\\["\\/bfnrt]|\\u[\da-fA-F]{4})*"|[^\s",[\]]+`;
const STEP = new RegExp(String.raw`(?:^|(?<!^)\.)([\w-]+)|(?<!^)\[((?:${VALUE})(?:,(?:${VALUE}))*)\]`, 'guy');

/** Undefined if the text is not a field path. */
export function parsePattern(text: string): Pattern | undefined {
  const steps = [...text.matchAll(STEP)];
  if (text === '' || steps.map(([step]) => step).join('') !== text) return undefined;
  return steps.map(([, key, inner = '']) => {
    const values = [...inner.matchAll(new RegExp(VALUE, 'gu'))].map(([value]) =>
      value.startsWith('"') ? JSON.parse(value) : value,
    );
    return key ?? { values, isQuoted: inner.startsWith('"') };
  });
}

export function formatPlace(place: FieldPlace): string {
  return formatPath(place.map((step) => (typeof step === 'number' ? { index: step } : step)));
}

export function isEveryEntry(step: Pattern[number]): boolean {
  return typeof step !== 'string' && !step.isQuoted && step.values[0] === '*';
}

/** The map key that a step of a pattern names, or undefined if the step selects entries of a list. */
export function mapKeyOf(step: Pattern[number], schema: FieldSchema | undefined, value?: unknown): string | undefined {
  if (typeof step === 'string') return step;
  const isList = Array.isArray(value) || (schema ? schema.type === 'array' : value == null && !step.isQuoted);
  return isList || isEveryEntry(step) ? undefined : step.values.join();
}

/** The places in a value that a pattern matches, set or not. It reads their parents, but not their values. */
export function placesOf(value: unknown, [step, ...rest]: Pattern, schema?: FieldSchema): FieldPlace[] {
  if (step === undefined) return [[]];
  const steps = typeof step === 'string' ? [step] : stepsOf(step, value, schema);
  return steps.flatMap((one) => {
    const inner = rest.length > 0 ? childAt(value, one) : undefined;
    const places = placesOf(inner, rest, childSchema(schema, typeof one === 'string' ? one : {}));
    return places.map((place) => [one, ...place]);
  });
}

function stepsOf(bracket: Bracket, value: unknown, schema: FieldSchema | undefined): FieldPlace {
  const key = mapKeyOf(bracket, schema, value);
  if (key !== undefined) return [key];
  const [{ values }, names] = [bracket, schema?.mergeKeys];
  if (isEveryEntry(bracket))
    return (Array.isArray(value) ? value : []).map((entry, i) => (names ? itemKeyOf(entry, names) : i));
  if (!names && /^\d+$/.test(values.join())) return [Number(values[0])];
  const isNumber = (name: string) => childSchema(childSchema(schema, {}), name)?.type === 'integer';
  const given = (name: string, i: number) => (isNumber(name) ? Number(values[i]) : (values[i] ?? keyValueOf({}, name)));
  return [Object.fromEntries((names ?? ['name']).map((name, i) => [name, given(name, i)])) as ItemKey];
}

/** Sets or removes a field in place. A copy would read the other fields, and a snapshot keeps what is read. */
export function writePlace(root: object, place: FieldPlace, value: unknown): void {
  if (value === undefined && getField(root, place.slice(0, -1)) === undefined) return;
  let parent = root;
  for (const [i, step] of place.slice(0, -1).entries()) {
    if (childAt(parent, step) === undefined) put(parent, step, typeof place[i + 1] === 'string' ? {} : []);
    parent = childAt(parent, step) as object;
  }
  put(parent, place.at(-1) ?? '', value);
}

function put(parent: object, step: FieldPlace[number], value: unknown): void {
  if (typeof step === 'string') {
    if (value === undefined) Reflect.deleteProperty(parent, step);
    else Object.defineProperty(parent, step, { value, writable: true, enumerable: true, configurable: true });
    return;
  }
  const list = parent as unknown[];
  const index = typeof step === 'number' ? step : list.findIndex((entry) => hasKey(entry, step));
  const at = index < 0 ? list.length : Math.min(index, list.length);
  if (value !== undefined) list[at] = typeof step === 'number' ? value : { ...step, ...(value as object) };
  else if (at < list.length) removeUnread(list, at);
}

/** Removes a list entry. `splice` would read the other entries, and a snapshot keeps whatever a policy reads. */
function removeUnread(list: unknown[], index: number): void {
  for (let i = index + 1; i < list.length; i++)
    Object.defineProperty(list, i - 1, Object.getOwnPropertyDescriptor(list, i) ?? {});
  list.length--;
}

/** Whether a field is set. It does not read the value, so a snapshot need not keep that value. */
export function hasPlace(value: unknown, place: FieldPlace): boolean {
  const [parent, last] = [getField(value, place.slice(0, -1)), place.at(-1) ?? ''];
  if (typeof last === 'object') return childAt(parent, last) !== undefined;
  return (typeof last === 'number' ? Array.isArray(parent) : isObject(parent)) && Object.hasOwn(parent as object, last);
}
