import { isObject, type JsonObject, own } from '../base/json.js';

/** Identifies an entry of a list that Kubernetes merges by key, such as `{ name: 'agent' }`. */
export type ItemKey = Readonly<Record<string, string | number>>;
/** The way to a field that server-side apply can own, such as `['spec', 'containers', { name: 'db' }, 'image']`. */
export type FieldPath = readonly (string | ItemKey)[];
/** Like a `FieldPath`, but it may also go into a list by index, and so reach inside a list that is replaced whole. */
export type FieldPlace = readonly (string | number | ItemKey)[];

/** The value of one merge key in a list entry. A port's `protocol` is the only such key with a default. */
export function keyValueOf(item: unknown, key: string): unknown {
  return own(item, key) ?? (key === 'protocol' ? 'TCP' : undefined);
}

export function itemKeyOf(item: unknown, mergeKeys: readonly string[]): ItemKey {
  return Object.fromEntries(mergeKeys.map((name) => [name, keyValueOf(item, name)])) as ItemKey;
}

export function hasKey(item: unknown, key: ItemKey): boolean {
  return Object.keys(key).every((name) => keyValueOf(item, name) === key[name]);
}

/** Prints `spec.containers[agent].image` or `metadata.labels["example.com/tier"]`. No two paths print alike. */
export function formatPath(path: FieldPath): string {
  let text = '';
  for (const step of path) {
    if (typeof step !== 'string') text += `[${Object.values(step).map(formatKey).join(',')}]`;
    else text += /^[\w-]+$/.test(step) ? `${text && '.'}${step}` : `[${JSON.stringify(step)}]`;
  }
  return text;
}

function formatKey(value: string | number): string {
  return /^[\w./:-]+$/.test(String(value)) ? String(value) : JSON.stringify(value);
}

/** Whether two paths are the same, or either lies inside the other. */
export function overlaps(a: FieldPath, b: FieldPath): boolean {
  return a.every((step, i) => {
    const other = b[i];
    return other === undefined || step === other || (typeof step !== 'string' && hasKey(other, step));
  });
}

/** The paths of the list entries that a path leads through. */
export function itemsOn(path: FieldPath): FieldPath[] {
  return path.flatMap((step, i) => (typeof step === 'string' ? [] : [path.slice(0, i + 1)]));
}

/** The first list entry on a path that an object lacks, or else the path itself. A new entry counts as one field. */
export function outermostNew(path: FieldPath, object: unknown): FieldPath {
  return itemsOn(path).find((item) => getField(object, item) === undefined) ?? path;
}

export function childAt(value: unknown, step: FieldPlace[number]): unknown {
  if (typeof step === 'string') return own(value, step) ?? undefined;
  if (!Array.isArray(value)) return undefined;
  return typeof step === 'number' ? value[step] : value.find((entry) => hasKey(entry, step));
}

export function getField(object: unknown, place: FieldPlace): unknown {
  return place.reduce(childAt, object);
}

/** A copy with one field set, or removed if the value is undefined. Missing parents of the field are created. */
export function withField<T>(object: T, path: FieldPath, value: unknown): T {
  const [step, ...rest] = path;
  if (step === undefined) return value as T;
  const child = childAt(object, step);
  if (child === undefined && value === undefined) return object;
  if (typeof step === 'string') {
    const copy: JsonObject = { ...object, [step]: withField(child, rest, value) };
    if (copy[step] === undefined) delete copy[step];
    return copy as T;
  }
  const items: unknown[] = Array.isArray(object) ? object : [];
  const item = withField(child ?? step, rest, value);
  if (child === undefined) return [...items, item] as T;
  return items.flatMap((other) => (other !== child ? [other] : item === undefined ? [] : [item])) as T;
}

/** A copy with only the given fields. List entries keep their order, since server-side apply would impose any other. */
export function pickFields(object: unknown, paths: readonly FieldPath[]): unknown {
  if (paths.some((path) => path.length === 0)) return object;
  const pickInside = (child: unknown, isItsStep: (step: unknown) => boolean) => {
    const inside = paths.filter(([step]) => isItsStep(step)).map((path) => path.slice(1));
    return pickFields(child, inside) as JsonObject;
  };
  if (Array.isArray(object)) {
    return object.flatMap((item) => {
      const key = paths.map((path) => path[0] as ItemKey).find((step) => hasKey(item, step));
      return key ? [{ ...key, ...pickInside(item, (step) => hasKey(step, key)) }] : [];
    });
  }
  const keys = isObject(object) ? Object.keys(object).filter((key) => paths.some((path) => path[0] === key)) : [];
  return Object.fromEntries(keys.map((key) => [key, pickInside(own(object, key), (step) => step === key)]));
}
