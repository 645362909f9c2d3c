import { isEmpty, isObject } from '../../../../core/base/json.js';
import type { FieldPlace } from '../../../../core/kube/field-path.js';
import type { AnyObject } from '../../../../core/kube/identity.js';
import { podTemplateOf } from '../../../../core/kube/workloads.js';
import { writeKubernetesYaml } from '../../../../core/kube/write-yaml.js';
import { along, listAt, textAt, valueAt } from '../../../../core/yaml/location.js';
import { distinctKeys, type Key, type Values } from './keys.js';
import type { Suspect } from './probe.js';
import { marked } from './probe.js';

/** The field that a value is looked for, and one step of its path that a key may stand for. */
export interface Anchor {
  readonly object: AnyObject;
  readonly at: FieldPlace;
  readonly depth: number;
  /** A value that the field is to have. */
  readonly example: unknown;
}

export const MAX_SUSPECTS = 200;

/** The keys whose names are like the step's. That includes what the chart's templates read through a variable. */
export function namedKeys(anchor: Anchor, values: Values): Key[] {
  const isLike = compileLikeness(String(anchor.at[anchor.depth]));
  const loose = values.looseKeys.filter(({ key }) => isLike(key)).map(({ root, key }) => [...root, ...key]);
  return fitting([...values.keys.filter(isLike), ...loose], anchor, values);
}

/**
 * The keys that no name gives away: those that hold what the field is built as, and new keys in the maps that describe
 * the object, such as the one with its container's image.
 */
export function hiddenKeys(anchor: Anchor, values: Values): Key[] {
  const { object, at, depth } = anchor;
  const name = String(at[depth]);
  const built = depth === at.length - 1 ? textAt(valueAt(object, at)) : undefined;
  const holders = built === undefined ? [] : values.keys.filter((key) => textAt(values.effective, ...key) === built);
  const isLike = compileLikeness(name);
  const names = distinctKeys([[name], ...values.looseKeys.map(({ key }) => key).filter(isLike)]);
  const fresh = [...mapsAbout(object, at, values), ...values.roots].flatMap((home) =>
    names.map((key) => [...home, ...key]),
  );
  return fitting([...holders, ...fresh], anchor, values);
}

/** The maps of the values that have a container's image, or that are named after the container or the object. */
function mapsAbout(object: AnyObject, at: FieldPlace, { keys, effective }: Values): Key[] {
  const containers = listAt(podTemplateOf(object), 'spec', 'containers');
  const names = [...containers, ...at].flatMap((entry) => textAt(entry, 'name') ?? []);
  const images = containers.flatMap((container) => textAt(container, 'image') ?? []);
  const isImage = (text = '') =>
    text.includes('/') || text.includes(':') ? images.some((image) => image.includes(text)) : false;
  const isNamesake = (name = '') => names.includes(name) || `-${object.metadata.name}`.endsWith(`-${name}`);
  return keys.flatMap((key) => {
    const value = valueAt(effective, key);
    if (isObject(value)) return isNamesake(key.at(-1)) ? [key] : [];
    // An image is one text, or a map of its parts.
    return isImage(textAt(value)) ? [key.slice(0, key.at(-2) === 'image' ? -2 : -1)] : [];
  });
}

export function compileLikeness(name: string): (key: Key) => boolean {
  const field = name.toLowerCase();
  const stem = field.replace(/(?<=\w{3})(seconds|name|s)$/, '');
  return (key) => {
    const last = key.at(-1)?.toLowerCase() ?? '';
    return (
      last.includes(stem) ||
      (last.length >= 8 && field.includes(last)) ||
      (field.endsWith(last) && key.slice(-2).join('').toLowerCase() === field) ||
      (field === 'valuesobject' && last === 'values') ||
      (field === 'containers' && last.includes('sidecar'))
    );
  };
}

function fitting(keys: readonly Key[], { at, depth, example }: Anchor, { effective }: Values): Key[] {
  const shape = depth === at.length - 1 ? example : typeof at[depth + 1] === 'string' ? {} : [];
  const isReachable = (key: Key) => key.every((_, i) => [valueAt(effective, key.slice(0, i)) ?? {}].every(isObject));
  return distinctKeys(keys)
    .filter((key) => isReachable(key) && fits(valueAt(effective, key), shape, key.at(-1) === at[depth]))
    .slice(0, MAX_SUSPECTS);
}

/** Some charts take a list or a map as a text of YAML. */
function fits(current: unknown, shape: unknown, isSameName: boolean): boolean {
  if (current === undefined) return true;
  if (typeof shape !== 'object')
    return typeof current !== 'object' && (typeof current === 'boolean') === (typeof shape === 'boolean');
  return typeof current === 'string'
    ? isSameName
    : typeof current === 'object' && (isEmpty(current) || Array.isArray(current) === Array.isArray(shape));
}

/** A key to probe. Its marker has the type that the key has now, since another type may fail the render. */
export function suspectAt(key: Key, { at, depth, example }: Anchor, { effective }: Values): Suspect {
  const [current, rest] = [valueAt(effective, key), at.slice(depth + 1)];
  const holding = (sample: unknown) => (marker: number) => {
    const value = marked(sample, marker);
    if (value === undefined) return undefined;
    const whole = along(rest, () => value)(typeof current === 'object' ? current : undefined);
    if (typeof current !== 'string') return whole;
    return typeof whole === 'object' ? (current ? writeKubernetesYaml(whole) : whole) : String(whole);
  };
  const mayBeText = typeof example === 'number' && typeof current !== 'string';
  return {
    key,
    markedWith: holding(example),
    otherwise: mayBeText ? { key, markedWith: holding(''), isText: true } : undefined,
  };
}
