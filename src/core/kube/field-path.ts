import { isObject, type JsonObject, own } from '../base/json.js';

/** An entry of a list that Kubernetes merges by key, such as `{ name: 'agent' }`. */
export type ItemKey = Readonly<Record<string, string | number>>;
export type FieldPath = readonly (string | ItemKey)[];

/** A port's protocol is part of its key, and the only key that may be left out. */
export function keyValueOf(item: unknown, key: string): unknown {
  return own(item, key) ?? (key === 'protocol' ? 'TCP' : undefined);
}

export function hasKey(item: unknown, key: ItemKey): boolean {
  return Object.keys(key).every((name) => keyValueOf(item, name) === key[name]);
}

/** `spec.template.spec.containers[agent].image`, `metadata.labels["example.com/tier"]`. No two paths print alike. */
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

/** Whether one path is the other or lies inside it. */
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

function childOf(value: unknown, step: string | ItemKey): unknown {
  if (typeof step === 'string') return own(value, step) ?? undefined;
  return Array.isArray(value) ? value.find((item) => hasKey(item, step)) : undefined;
}

export function getField(object: unknown, path: FieldPath): unknown {
  return path.reduce(childOf, object);
}

/** A copy with one field set, or removed if the value is undefined. What is missing on the way is made. */
export function withField<T>(object: T, path: FieldPath, value: unknown): T {
  const [step, ...rest] = path;
  if (step === undefined) return value as T;
  const child = childOf(object, step);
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

/** Only the given fields. List entries keep their order, since server-side apply would impose any other. */
export function pickFields(object: unknown, paths: readonly FieldPath[]): unknown {
  if (paths.some((path) => path.length === 0)) return object;
  const below = (isStep: (step: unknown) => boolean) =>
    paths.filter((path) => isStep(path[0])).map((path) => path.slice(1));

  if (Array.isArray(object)) {
    return object.flatMap((item) => {
      const key = paths.map((path) => path[0] as ItemKey).find((step) => hasKey(item, step));
      return key
        ? [
            {
              ...key,
              ...(pickFields(
                item,
                below((step) => hasKey(step, key)),
              ) as JsonObject),
            },
          ]
        : [];
    });
  }
  const keys = isObject(object) ? Object.keys(object).filter((key) => paths.some((path) => path[0] === key)) : [];
  return Object.fromEntries(
    keys.map((key) => [
      key,
      pickFields(
        own(object, key),
        below((step) => step === key),
      ),
    ]),
  );
}
