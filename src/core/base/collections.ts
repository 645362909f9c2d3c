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

export function getOrCreate<Key, Value>(
  map: Pick<Map<Key, Value>, 'has' | 'get'> & { set(key: Key, value: Value): unknown },
  key: Key,
  create: () => Value,
): Value {
  const found = map.get(key);
  if (found !== undefined || map.has(key)) return found as Value;
  const created = create();
  map.set(key, created);
  return created;
}

/** A function of a text that keeps its results. Unlike `getOrCreate` it makes no closure at each call. */
export function memoized<Value extends NonNullable<unknown>>(
  compute: (text: string) => Value,
): (text: string) => Value {
  const results = new Map<string, Value>();
  return (text) => results.get(text) ?? (results.set(text, compute(text)).get(text) as Value);
}

/** The list with one more item, or a new list. V8 gives an empty list room for 17 at its first push, and most of ours keep one. */
export function appended<T>(list: T[] | undefined, item: T): T[] {
  list?.push(item);
  return list ?? [item];
}

export function addToGroup<Key, T>(groups: Map<Key, T[]>, key: Key, item: T): void {
  groups.set(key, appended(groups.get(key), item));
}

export type NonEmpty<T> = [T, ...T[]];

export function groupBy<T, Key>(items: Iterable<T>, key: (item: T) => Key): Map<Key, NonEmpty<T>> {
  const groups = new Map<Key, T[]>();
  for (const item of items) addToGroup(groups, key(item), item);
  return groups as Map<Key, NonEmpty<T>>;
}

export function sumOf<T>(items: readonly T[], amountOf: (item: T) => number): number {
  return items.reduce((sum, item) => sum + amountOf(item), 0);
}
