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

/** Caches a function's results by its text argument. Unlike `getOrCreate`, a call allocates no closure. */
export function memoized<Value extends NonNullable<unknown>>(
  compute: (text: string) => Value,
): (text: string) => Value {
  const results = new Map<string, Value>();
  return (text) => results.get(text) ?? (results.set(text, compute(text)).get(text) as Value);
}

/** Appends to a list, or starts one. Most of these lists keep one item, and a push to `[]` reserves room for 17. */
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
