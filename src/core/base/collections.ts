/** Orders by UTF-16 code units, which unlike `localeCompare` gives the same order on every machine. */
export function compareText(a: string, b: string): number {
  return a < b ? -1 : a > b ? 1 : 0;
}

export function sortBy<T>(items: Iterable<T>, key: (item: T) => string): T[] {
  return Array.from(items, (item) => ({ item, key: key(item) }))
    .sort((a, b) => compareText(a.key, b.key))
    .map(({ item }) => item);
}

export function unique<T>(items: Iterable<T>): T[] {
  return [...new Set(items)];
}

/** One item for each key: the last that has it, at the place of the first. */
export function uniqueBy<T>(items: readonly T[], key: (item: T) => unknown): T[] {
  return [...new Map(items.map((item) => [key(item), item])).values()];
}

type Results<Key, Value> = Pick<Map<Key, Value>, 'has' | 'get'> & { set(key: Key, value: Value): unknown };

export function getOrCreate<Key, Value>(map: Results<Key, Value>, key: Key, create: (key: Key) => Value): Value {
  const found = map.get(key);
  if (found !== undefined || map.has(key)) return found as Value;
  const created = create(key);
  map.set(key, created);
  return created;
}

/** A function that computes its result only once for each argument. */
export function memoized<Key, Value>(compute: (key: Key) => Value, results: Results<Key, Value> = new Map()) {
  return (key: Key): Value => getOrCreate(results, key, compute);
}

/** As `memoized`, but a result is freed with its argument. */
export function perObject<Key extends object, Value>(compute: (key: Key) => Value): (key: Key) => Value {
  return memoized(compute, new WeakMap());
}

/** A value that is computed when it is first asked for. */
export const lazy = <Value>(compute: () => Value): (() => Value) => memoized<void, Value>(compute);

/** Appends to a list, or starts one. Most of these lists keep one item, and a push to `[]` reserves room for 17. */
export function appended<T>(list: T[] | undefined, item: T): T[] {
  list?.push(item);
  return list ?? [item];
}

export function addToGroup<Key, T>(groups: Map<Key, T[]>, key: Key, item: T): void {
  const group = groups.get(key);
  if (group) group.push(item);
  else groups.set(key, [item]);
}

export type NonEmpty<T> = [T, ...T[]];

export function groupBy<T, Key>(items: Iterable<T>, key: (item: T) => Key): Map<Key, NonEmpty<T>> {
  const groups = new Map<Key, T[]>();
  for (const item of items) addToGroup(groups, key(item), item);
  return groups as Map<Key, NonEmpty<T>>;
}

/** As `groupBy`, but an item is in a group for each of its keys. */
export function indexBy<T, Key>(items: Iterable<T>, keysOf: (item: T) => Iterable<Key>): Map<Key, T[]> {
  const groups = new Map<Key, T[]>();
  for (const item of items) for (const key of keysOf(item)) addToGroup(groups, key, item);
  return groups;
}

export function sumOf<T>(items: readonly T[], amountOf: (item: T) => number): number {
  return items.reduce((sum, item) => sum + amountOf(item), 0);
}
