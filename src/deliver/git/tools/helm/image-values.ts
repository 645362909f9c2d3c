import { groupBy } from '../../../../core/base/collections.js';
import { mapValues } from '../../../../core/base/json.js';
import { formatImage, type ImageReference } from '../../../../core/kube/image.js';
import { textAt, valueAt } from '../../../../core/yaml/location.js';
import type { ImageKeys } from '../../../../policy/settings/settings.js';
import type { ImageChange } from '../kustomize/images.js';
import type { ValueChange } from './field-values.js';
import type { Key, Values } from './keys.js';
import { splitKey } from './layers.js';

type ImageParts = Partial<Record<keyof ImageKeys, Key>>;

const ROLES: [keyof ImageKeys, RegExp][] = [
  ['registry', /registry$/i],
  ['digest', /(digest|sha(256)?)$/i],
  ['tag', /(tag|version)$/i],
  ['repository', /(repository|repo|image(name)?)$|^name$/i],
];
const MAX_CHANGES = 6;

/**
 * The values that may give another image. They are found by what they hold now, since charts check images and would
 * refuse a marker.
 */
export function imageValues({ from, to }: ImageChange, container: string, values: Values): ValueChange[] {
  const textOf = (key: Key | undefined) => key && textAt(values.effective, ...key);
  const whole = values.keys
    .filter((key) => textOf(key) === formatImage(from))
    .map((key) => [{ key, update: () => formatImage(to) }]);
  const scalars = values.keys.filter((key) => typeof valueAt(values.effective, key) !== 'object');
  const groups = [...groupBy(scalars, (key) => JSON.stringify(key.slice(0, -1))).values()].flatMap(groupsIn);
  const parted = groups
    .filter(({ repository, tag }) =>
      textOf(repository) ? `/${from.repository}`.endsWith(`/${textOf(repository)}`) : tag,
    )
    .filter(({ tag }) =>
      textOf(tag) ? versionOf(from).includes(textOf(tag) ?? '') : !/version$/i.test(tag?.at(-1) ?? ''),
    )
    .map((group) => {
      const path = String(group.tag ?? group.repository).toLowerCase();
      const signs = [textOf(group.repository), textOf(group.tag), path.includes('image'), path.includes(container)];
      return { group, score: signs.reduce((sum: number, sign) => sum * 2 + Number(Boolean(sign)), 0) };
    })
    .sort((a, b) => b.score - a.score)
    .flatMap(({ group }) => changesOf(group, from, to, values));
  return [...whole, ...parted].slice(0, MAX_CHANGES);
}

/** The keys that the settings name for an image's parts. */
export function mappedImageValues(keys: ImageKeys, { from, to }: ImageChange, values: Values): ValueChange[] {
  const group = mapValues(keys, (key) => splitKey(String(key)));
  return changesOf(group, from, to, values);
}

/** A map may have the parts of several images, as in `image`, `imageTag`, `sidecarImage` and `sidecarImageTag`. */
function groupsIn(siblings: readonly Key[]): ImageParts[] {
  const groups = new Map<string, ImageParts>();
  for (const key of siblings) {
    const name = key.at(-1) ?? '';
    const [role, ending] = ROLES.find(([, pattern]) => pattern.test(name)) ?? [];
    if (!role || !ending || (name === 'name' && !/image/i.test(key.at(-2) ?? ''))) continue;
    const stem = name.replace(ending, '').replace(/image$/i, '');
    groups.set(stem, { [role]: key, ...groups.get(stem) });
  }
  return [...groups.values()];
}

function versionOf({ tag, digest }: ImageReference): string {
  return [tag, digest].filter(Boolean).join('@');
}

function changesOf(group: ImageParts, from: ImageReference, to: ImageReference, { effective }: Values): ValueChange[] {
  const textOf = (key: Key | undefined) => (key && textAt(effective, ...key)) ?? '';
  const set = (key: Key | undefined, value: string | undefined) =>
    key && value !== undefined ? [textOf(key) === value ? [] : [{ key, update: () => value }]] : [];
  const both = (first: ValueChange[], second: ValueChange[]) => first.flatMap((a) => second.map((b) => [...a, ...b]));

  // The chart may put something around a value, such as a registry before it or `-alpine` after it.
  const inner = (key: Key | undefined, before: string, after: string) => {
    const start = textOf(key) ? before.lastIndexOf(textOf(key)) : -1;
    const [head, tail] = start < 0 ? ['', ''] : [before.slice(0, start), before.slice(start + textOf(key).length)];
    return after.startsWith(head) && after.endsWith(tail)
      ? after.slice(head.length, after.length - tail.length)
      : undefined;
  };
  const slash = to.repository.indexOf('/');
  const names =
    from.repository === to.repository
      ? [[]]
      : [
          ...set(group.repository, inner(group.repository, from.repository, to.repository)),
          ...(slash < 0
            ? []
            : both(
                set(group.registry, to.repository.slice(0, slash)),
                set(group.repository, to.repository.slice(slash + 1)),
              )),
        ];
  const digest =
    /sha(256)?$/i.test(group.digest?.at(-1) ?? '') && !textOf(group.digest).includes(':')
      ? to.digest?.replace('sha256:', '')
      : to.digest;
  const inTag = set(group.tag, inner(group.tag, versionOf(from), versionOf(to)));
  const apart =
    from.digest || to.digest
      ? both(to.tag ? set(group.tag, inner(group.tag, from.tag ?? '', to.tag)) : [[]], set(group.digest, digest ?? ''))
      : [];
  const versions =
    versionOf(from) === versionOf(to) ? [[]] : textOf(group.tag).includes('@') ? inTag : [...apart, ...inTag];
  return both(names, versions).filter(({ length }) => length > 0);
}
