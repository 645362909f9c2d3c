import { compareText, groupBy } from '../../base/collections.js';
import { type FieldPath, formatPath, getField, hasKey, type ItemKey, itemsOn } from '../../kube/field-path.js';
import type { AnyObject } from '../../kube/identity.js';

/** The lists that Kustomize's built-in schema merges by key. It would replace any other. */
export const MERGED_LISTS = [
  'containers',
  'initContainers',
  'env',
  'ports',
  'volumeMounts',
  'volumeDevices',
  'volumes',
  'imagePullSecrets',
  'hostAliases',
  'topologySpreadConstraints',
];

export function pointerTo(path: readonly unknown[]): string {
  return path.map((step) => `/${String(step).replaceAll('~', '~0').replaceAll('/', '~1')}`).join('');
}

/**
 * A merge patch moves the entries that it names to the front of their list, which would reorder init containers and
 * variables. These JSON patch operations put them back. Naming the entries before them would do so too, but would
 * bring one back that the source has dropped.
 */
export function movesAfterMerge(final: AnyObject, paths: readonly FieldPath[]): object[] {
  const items = [...new Map(paths.flatMap(itemsOn).map((item) => [formatPath(item), item])).values()];
  const lists = groupBy(items, (item) => formatPath(item.slice(0, -1)));
  const listAbove = (item: FieldPath) => getField(final, item.slice(0, -1)) as unknown[];
  const indexOf = (item: FieldPath) => listAbove(item).findIndex((entry) => hasKey(entry, item.at(-1) as ItemKey));
  const namedBeside = (item: FieldPath) =>
    (lists.get(formatPath(item.slice(0, -1))) ?? []).map(indexOf).sort((a, b) => a - b);
  const frontIndexOf = (item: FieldPath) => namedBeside(item).indexOf(indexOf(item));

  // Inner lists come first, while their containers are still at the front.
  return [...lists.values()]
    .flatMap((named) => named.slice(0, 1))
    .sort((a, b) => b.length - a.length || compareText(formatPath(a), formatPath(b)))
    .flatMap((item) => {
      const pointer = pointerTo(
        item.slice(0, -1).map((step, i) => (typeof step === 'string' ? step : frontIndexOf(item.slice(0, i + 1)))),
      );
      const [targets, length] = [namedBeside(item), listAbove(item).length];
      if (targets.every((target, i) => target === i) && targets.length < length) return [];
      // Those that were last go to the end, wherever that is by now.
      const inner = targets.filter((target, i) => target < length - targets.length + i);
      return [
        ...targets.slice(inner.length).map(() => [inner.length, '-']),
        ...[...inner.entries()].reverse().filter(([from, to]) => from !== to),
      ].map(([from, to]) => ({ op: 'move', from: `${pointer}/${from}`, path: `${pointer}/${to}` }));
    });
}
