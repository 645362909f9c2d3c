import { equal, isObject } from '../../../../core/base/json.js';
import { isEmpty } from '../../../../core/kube/diff.js';
import type { FieldPlace } from '../../../../core/kube/field-path.js';
import type { AnyObject } from '../../../../core/kube/identity.js';
import { writeKubernetesYaml } from '../../../../core/kube/write-yaml.js';
import { along, type Update, valueAt } from '../../../../core/yaml/location.js';
import { insideText } from '../../../../core/yaml/rewrite.js';
import type { ObjectPlace } from '../../apps/place.js';
import type { Write } from '../../edits/write.js';
import type { Workbench } from '../tool.js';
import type { Key, Values } from './keys.js';
import type { HelmPart } from './part.js';
import { marked, probe, type Suspect } from './probe.js';

/** New values for some keys, to be set together. Each `update` gets the value that the edited layer has now. */
export type ValueChange = readonly { readonly key: Key; readonly update: Update }[];

const STRUCTURE = ['spec', 'template', 'jobTemplate', 'metadata'];
const CONTAINER_LISTS = ['containers', 'initContainers'];
const MAX_SUSPECTS = 200;
const MAX_UNTESTED = 4;
const MAX_PROBES = 3;

/**
 * Guesses which Helm values set a field, the likeliest first. It picks keys by their names, and probes them with a
 * render.
 */
export async function* fieldValues(
  write: Write<ObjectPlace>,
  object: AnyObject,
  part: HelmPart,
  values: Values,
  bench: Workbench,
): AsyncGenerator<ValueChange> {
  const { at, app } = write.place;
  // A new list entry has the marker in its own key, so the probe looks for it in the whole list.
  const field = typeof at.at(-1) === 'object' ? at.slice(0, -1) : at;
  const sample = write.update(valueAt(object, at));
  const example = isEmpty(sample) ? valueAt(object, at) : sample;

  // An app-of-apps chart may write a map of its values as a text.
  const { updateInside } = write;
  if (updateInside) {
    const maps = values.keys
      .filter((key) => isNamedLike(key, String(at.at(-1))) && isObject(valueAt(values.effective, key)))
      .slice(0, MAX_SUSPECTS)
      .map((key) => ({ key, markedWith: (marker: number) => ({ marker: String(marker) }) }));
    for (const { key } of (await probe(maps, object, at, part, app, bench)).arrived)
      yield [{ key, update: updateInside }];
  }

  for (const depth of anchorsIn(at)) {
    const [name, rest] = [String(at[depth]), at.slice(depth + 1)];
    const shape = rest.length === 0 ? example : typeof rest[0] === 'string' ? {} : [];
    const suspects = values.keys
      .filter((key) => isNamedLike(key, name) && fits(valueAt(values.effective, key), shape, key.at(-1) === name))
      .slice(0, MAX_SUSPECTS)
      .map((key) => suspectAt(key, rest, example, valueAt(values.effective, key)));
    const untested: Suspect[] = [];
    // A marker hides those of the keys that it overrides. So global keys are probed apart, and each round leaves out
    // the keys already found.
    for (const isGlobal of [false, true]) {
      let left = suspects.filter(({ key }) => (key[0] === 'global') === isGlobal);
      for (let round = 0; round < MAX_PROBES && left.length > 0; round++) {
        const probed = await probe(left, object, field, part, app, bench);
        for (const { key } of probed.arrived) yield* changesAt(key, depth, write, object, values);
        untested.push(...probed.untested);
        left =
          probed.arrived.length === 0
            ? []
            : left.filter((one) => !probed.arrived.includes(one) && !untested.includes(one));
      }
    }
    const known = untested.filter(({ key }) => valueAt(values.effective, key.slice(0, -1)) !== undefined);
    for (const { key } of known.slice(0, MAX_UNTESTED)) yield* changesAt(key, depth, write, object, values);
  }
}

/** The steps of a path that a chart may have a value for: `resources`, `limits` or `memory`, but not an entry's `value`. */
function anchorsIn(at: FieldPlace): number[] {
  const inList = at.findIndex(
    (step, i) => typeof step !== 'string' && (i === at.length - 1 || !CONTAINER_LISTS.includes(String(at[i - 1]))),
  );
  return at.flatMap((step, i) => {
    const isPassed = STRUCTURE.includes(String(step)) || (CONTAINER_LISTS.includes(String(step)) && i < at.length - 2);
    return typeof step === 'string' && !isPassed && (inList < 0 || i < inList) ? [i] : [];
  });
}

function isNamedLike(key: Key, name: string): boolean {
  const [field, last] = [name.toLowerCase(), key.at(-1)?.toLowerCase() ?? ''];
  const stem = field.replace(/(?<=\w{3})(seconds|name|s)$/, '');
  const isShortened = last.length >= 8 && field.includes(last);
  return (
    last.includes(stem) ||
    isShortened ||
    key.slice(-2).join('').toLowerCase() === field ||
    (field === 'valuesobject' && last === 'values') ||
    (field === 'containers' && last.includes('sidecar'))
  );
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
function suspectAt(key: Key, rest: FieldPlace, example: unknown, current: unknown): Suspect {
  return {
    key,
    markedWith(marker) {
      const value = marked(example, marker);
      if (value === undefined) return undefined;
      const whole = along(rest, () => value)(typeof current === 'object' ? current : undefined);
      if (typeof current !== 'string') return whole;
      return typeof whole === 'object' ? (current ? writeKubernetesYaml(whole) : whole) : String(whole);
    },
  };
}

/** The ways to write a field through a key that stands for one of the steps of its path. */
export function* changesAt(
  key: Key,
  depth: number,
  { place: { at }, update }: Write,
  object: AnyObject,
  { effective }: Values,
): Generator<ValueChange> {
  const rest = at.slice(depth + 1);
  const listStart = rest.findIndex((step) => typeof step !== 'string');
  const leaf = [...key, ...(rest.slice(0, listStart < 0 ? undefined : listStart) as string[])];
  const [current, inherited] = [valueAt(effective, key), valueAt(effective, leaf)];
  const whole = along(rest, update)(valueAt(object, at.slice(0, depth + 1)));
  const isText = typeof current === 'string' && typeof whole === 'object';
  // Helm replaces a list whole, so a list that is new to a layer starts with the entries that it overrides.
  const smallest: Update = (value) =>
    along(listStart < 0 ? [] : rest.slice(listStart), update)((value ?? inherited) || undefined);

  if (!isText || !current) yield [{ key: leaf, update: smallest }];
  if (isText) yield [{ key, update: (value) => insideText(along(rest, update))(value ?? current) }];
  else if (typeof inherited === 'string' && typeof whole === 'number')
    yield [{ key: leaf, update: () => String(whole) }];
  // Setting this key may switch off a preset, as `resources` does `resourcesPreset`. So the last try copies all that is
  // built there.
  const isCopiable = listStart < 0 && !at.includes('metadata') && !isText && (isObject(whole) || Array.isArray(whole));
  if (isCopiable && !equal(whole, along(rest, update)(current))) yield [{ key, update: () => whole }];
}
