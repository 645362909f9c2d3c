import { equal, own } from '../../base/json.js';
import type { Difference } from '../../kube/diff.js';
import { type FieldPath, formatPath } from '../../kube/field-path.js';
import { formatImage, parseImage } from '../../kube/image.js';
import type { ImageKeys, Source } from '../../settings/settings.js';

export type Mapping = string | ImageKeys;
type ImageParts = Record<keyof ImageKeys, string | undefined>;

/** The longest key that is the field's path, or the end of it. */
export function mappingOf({ values = {} }: Source, path: FieldPath): Mapping | undefined {
  return path
    .map((_, i) => formatPath(path.slice(i)))
    .map((name) => own(values, name) as Mapping | undefined)
    .find(Boolean);
}

/** As in Helm's `--set`, a backslash keeps a dot in a key. */
export function toValuesPath(key: string): string[] {
  return key.split(/(?<!\\)\./).map((step) => step.replaceAll('\\.', '.'));
}

function partsOf(image: unknown, keys: ImageKeys): ImageParts {
  const { repository = '', tag, digest } = parseImage(String(image)) ?? {};
  const slash = keys.registry ? repository.indexOf('/') : -1;
  return {
    registry: slash < 0 ? undefined : repository.slice(0, slash),
    repository: repository.slice(slash + 1),
    tag,
    digest,
  };
}

/** The field as the values have it. What they leave open is as it is in the cluster. */
export function readMapped(mapping: Mapping, live: unknown, valueAt: (path: FieldPath) => unknown): unknown {
  if (typeof mapping === 'string') return valueAt(toValuesPath(mapping)) ?? live;
  const parts = partsOf(live, mapping);
  for (const [part, key] of Object.entries(mapping) as [keyof ImageKeys, string][]) {
    parts[part] = String(valueAt(toValuesPath(key)) ?? '') || parts[part];
  }
  return formatImage({ ...parts, repository: [parts.registry, parts.repository].filter(Boolean).join('/') });
}

/** The values that give a change, or undefined if it needs a key that is not mapped. */
export function writeMapped(mapping: Mapping, { from, to }: Difference): Difference[] | undefined {
  if (typeof mapping === 'string') return [{ path: toValuesPath(mapping), from, to }];
  const [before, after] = [partsOf(from, mapping), partsOf(to, mapping)];
  const changed = (Object.keys(after) as (keyof ImageKeys)[]).filter((part) => !equal(before[part], after[part]));
  if (changed.some((part) => !mapping[part])) return undefined;
  return changed.map((part) => ({
    path: toValuesPath(mapping[part] ?? ''),
    from: before[part],
    to: after[part] ?? '',
  }));
}

/** An entry of `values` to start from. */
export function suggestMapping(path: FieldPath): [string, Mapping] {
  const container = path.at(-2);
  if (path.at(-1) === 'image' && typeof container === 'object') {
    return [formatPath(path.slice(-3)), { repository: 'KEY.repository', tag: 'KEY.tag' }];
  }
  return [path.at(-1) === 'tolerations' ? 'tolerations' : formatPath(path), 'KEY'];
}
