import { isObject } from '../../../../core/base/json.js';
import type { FieldPlace } from '../../../../core/kube/field-path.js';
import type { AnyObject } from '../../../../core/kube/identity.js';
import { valueAt } from '../../../../core/yaml/location.js';
import type { App } from '../../apps/app.js';
import type { Rendered, Workbench } from '../tool.js';
import type { Key } from './keys.js';
import { joinKey, valuesWith } from './layers.js';
import type { HelmPart, Layer } from './part.js';

/** A key that may set a field. */
export interface Suspect {
  readonly key: Key;
  /** The key's value with a marker in it. Undefined if none fits, as in a flag. */
  markedWith(marker: number): unknown;
}

export interface Probed {
  /** The suspects whose marker shows in the field. One that reaches fewer objects comes first. */
  readonly arrived: Suspect[];
  /** The suspects that cannot hold a marker, or whose marker the chart refuses. */
  readonly untested: Suspect[];
}

// Digits pass for a name, a tag, a quantity and a number alike. From a million up, Helm would print an exponent.
const FIRST_MARKER = 731_000;

/** A value of the same shape that holds the marker. */
export function marked(value: unknown, marker: number): unknown {
  if (typeof value === 'number') return marker;
  if (typeof value === 'string') return String(marker);
  if (Array.isArray(value)) return [marked(value.at(-1) ?? '', marker)];
  if (!isObject(value)) return undefined;
  const key =
    ['name', 'key', 'topologyKey'].find((name) => name in value) ??
    Object.keys(value).find((name) => marked(value[name], marker) !== undefined);
  return key === undefined ? undefined : { ...value, [key]: marked(value[key], marker) };
}

/** Sets every suspect to a marker of its own, renders once, and sees which arrive. */
export async function probe(
  suspects: readonly Suspect[],
  object: AnyObject,
  field: FieldPlace,
  part: HelmPart,
  app: App,
  bench: Workbench,
): Promise<Probed> {
  const trials = suspects.map((suspect, i) => ({
    suspect,
    marker: String(FIRST_MARKER + i),
    value: suspect.markedWith(FIRST_MARKER + i),
  }));
  const untested = trials.filter(({ value }) => value === undefined).map(({ suspect }) => suspect);
  const reach = new Map<Suspect, number>();

  const render = async (group: typeof trials): Promise<void> => {
    const keys = group.map(({ suspect }) => joinKey(suspect.key));
    const layers = group.map(({ suspect, value }): Layer => ({ form: 'map', values: valuesWith(suspect.key, value) }));
    const parameters = part.parameters.filter(
      ({ name }) => !keys.some((key) => name === key || name.startsWith(`${key}[`) || name.startsWith(`${key}.`)),
    );
    const trial = { ...part, layers: [...part.layers, ...layers], parameters, postRenderers: undefined };
    const result = await bench.tryOut(app, trial);
    if (result) return note(group, result);
    // One value that the chart refuses fails the whole render.
    if (group.length === 1) untested.push(...group.map(({ suspect }) => suspect));
    else for (const half of [group.slice(0, group.length >> 1), group.slice(group.length >> 1)]) await render(half);
  };
  const note = (group: typeof trials, rendered: readonly Rendered[]) => {
    const own = rendered.find(
      (other) => other.object.kind === object.kind && other.object.metadata.name === object.metadata.name,
    );
    const inField = JSON.stringify(valueAt(own?.object, field) ?? null);
    const texts = rendered.map((other) => JSON.stringify(other.object));
    for (const { suspect, marker } of group.filter((trial) => inField.includes(trial.marker)))
      reach.set(suspect, texts.filter((text) => text.includes(marker)).length);
  };

  const testable = trials.filter(({ value }) => value !== undefined);
  if (testable.length > 0) await render(testable);
  const narrowness = (suspect: Suspect) => (reach.get(suspect) ?? 0) * 100 - suspect.key.length;
  return { arrived: [...reach.keys()].sort((a, b) => narrowness(a) - narrowness(b)), untested };
}
