import { equal, isEmpty, isObject, isPlain, type JsonObject, own } from '../base/json.js';
import { type FieldPath, getField, type ItemKey, itemKeyOf, withField } from './field-path.js';
import type { AnyObject } from './identity.js';
import { kindOf } from './kinds.js';
import { sameQuantity } from './quantity.js';
import { childSchema, type FieldSchema, schemaOfKind } from './schema.js';

export interface Difference {
  readonly path: FieldPath;
  /** Undefined if the field is new. */
  readonly from: unknown;
  /** Undefined if the field is removed. */
  readonly to: unknown;
}

/**
 * CloudNativePG tells an empty list from a missing one, and replaces a pod over and over while the resource has
 * `tolerations: []`. So in this kind a list that becomes empty is removed.
 */
const CLOUDNATIVE_PG = 'Cluster.postgresql.cnpg.io';

/** The fields that differ between two versions of an object, each as small as server-side apply can own it. */
export function diffObjects(before: AnyObject, after: unknown): Difference[] {
  const differences = diff(before, after, schemaOfKind(kindOf(before)), [], false);
  return kindOf(before) === CLOUDNATIVE_PG
    ? differences.map((one) => (equal(one.to, []) ? { ...one, to: undefined } : one))
    : differences;
}

/** Every field that an object sets, as its differences from nothing. */
export function fieldsOf(object: AnyObject): Difference[] {
  return diff(undefined, object, schemaOfKind(kindOf(object)), [], false);
}

export function applyDifferences<T>(object: T, differences: readonly Pick<Difference, 'path' | 'to'>[]): T {
  return differences.reduce((result, { path, to }) => withField(result, path, to), object);
}

/** A copy in which some differences are taken back. */
export function withoutDifferences<T>(object: T, differences: readonly Pick<Difference, 'path' | 'from'>[]): T {
  return differences.reduce((result, { path, from }) => withField(result, path, from), object);
}

export function differenceAt(path: FieldPath, before: unknown, after: unknown): Difference {
  return { path, from: getField(before, path), to: getField(after, path) };
}

/** A copy in which some fields have the values that they have in `source`. */
export function withFieldsFrom<T>(source: unknown, object: T, fields: readonly Pick<Difference, 'path'>[]): T {
  return fields.reduce((result, { path }) => withField(result, path, getField(source, path)), object);
}

function diff(
  from: unknown,
  to: unknown,
  schema: FieldSchema | undefined,
  path: FieldPath,
  inNewItem: boolean,
): Difference[] {
  if (equal(from, to)) return [];
  const whole = [{ path, from: from ?? undefined, to: to ?? undefined }];
  // An empty map is no change (`labels: {}`), except in a new list entry: a volume's `emptyDir: {}` gives its type.
  if (isEmpty(from) && isEmpty(to)) return inNewItem && isObject(to) && schema?.properties ? whole : [];
  if (schema?.format === 'quantity' && sameQuantity(from, to)) return [];

  if (isPlain(to) && (from == null || isObject(from)) && !schema?.atomic) {
    return Object.keys({ ...from, ...to })
      .filter((key) => own(from, key) !== own(to, key))
      .flatMap((key) => diff(own(from, key), own(to, key), childSchema(schema, key), [...path, key], inNewItem));
  }
  if (Array.isArray(to) && (from == null || Array.isArray(from)) && schema?.mergeKeys) {
    return diffByKey(from ?? [], to, schema, path) ?? whole;
  }
  // A manifest cannot ask for a list to be absent. It can ask for an empty one, which the API server stores as absent.
  if (to == null && Array.isArray(from) && !schema?.mergeKeys) return [{ path, from, to: [] }];
  return whole;
}

/** Diffs two lists entry by entry. Undefined if they are reordered or repeat a key: a merge by key cannot do that. */
function diffByKey(from: unknown[], to: unknown[], schema: FieldSchema, path: FieldPath): Difference[] | undefined {
  const [before, after] = [from, to].map((items) => indexItems(items, schema.mergeKeys ?? []));
  if (!before || !after) return undefined;
  const kept = [...before.keys()].filter((id) => after.has(id));
  if (!equal([...after.keys()].slice(0, kept.length), kept)) return undefined;

  return [...new Map([...before, ...after])].flatMap(([id, { key }]) =>
    diff(before.get(id)?.item, after.get(id)?.item, childSchema(schema, key), [...path, key], !before.has(id)),
  );
}

function indexItems(items: unknown[], mergeKeys: readonly string[]) {
  const index = new Map<string, { key: ItemKey; item: unknown }>();
  for (const item of items) {
    const key = itemKeyOf(item, mergeKeys);
    const values: unknown[] = Object.values(key);
    const id = JSON.stringify(values);
    if (index.has(id) || values.includes(undefined)) return undefined;
    index.set(id, { key, item: { ...(item as JsonObject), ...key } });
  }
  return index;
}
