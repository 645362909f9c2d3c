/** An Application's or Kustomization's status lists each of its objects, and has to fit in etcd. */
export const MAX_OBJECTS = 1000;

export interface Item {
  /** The folder that it belongs in, unless that is full. */
  readonly home: string;
  /** The folder that it was in before. */
  readonly earlier?: string;
}

/**
 * Spreads items over `home`, `home-2` and so on. An item stays in its earlier folder, since each folder
 * belongs to another app.
 */
export function shelve<T extends Item>(items: readonly T[], capacity = MAX_OBJECTS): Map<T, string> {
  const folders = new Map<T, string>();
  const sizes = new Map<string, number>();
  const tryIn = (item: T, folder: string) => {
    const size = sizes.get(folder) ?? 0;
    if (size >= capacity) return;
    sizes.set(folder, size + 1);
    folders.set(item, folder);
  };

  for (const item of items) {
    if (item.earlier?.replace(/-\d+$/, '') === item.home) tryIn(item, item.earlier);
  }
  for (const item of items) {
    for (let shelf = 1; !folders.has(item); shelf++) tryIn(item, shelf === 1 ? item.home : `${item.home}-${shelf}`);
  }
  return folders;
}
