import { isObject } from '../../../../core/base/json.js';
import { readDocument } from '../../../../core/yaml/documents.js';
import { editable } from '../../../../core/yaml/editor.js';
import { along, listAt, type Update, valueAt, walk } from '../../../../core/yaml/location.js';
import { insideText } from '../../../../core/yaml/rewrite.js';
import { within } from '../../apps/place.js';
import type { Write } from '../../edits/write.js';
import type { ValueChange } from './field-values.js';
import { joinKey, maySet } from './layers.js';
import type { HelmPart, Layer, Parameter } from './part.js';

/** What decides whether a new value may go into the chart's own `values.yaml`. */
export interface Defaults {
  /** An umbrella chart's file sets these values for a subchart, so they are the owner's choice and no mere default. */
  readonly areChosen: boolean;
  /** Other apps install the chart too. */
  readonly areShared: boolean;
}

/** Where new values can go: in the layer that wins for them, or else in one of the app's own. */
export function layerWrites(change: ValueChange, part: HelmPart, { areChosen, areShared }: Defaults): Write[] {
  const { layers, defaults, parameters } = part;
  const winner = layers.findLastIndex((layer) => change.some(({ key }) => maySet(layer, key)));
  const above = layers
    .slice(winner + 1)
    .filter(({ form }) => form !== 'parameters')
    .reverse();
  const present = above.filter(({ values }) => values);
  // A file that the app names already is a better place than new inline values.
  const absent = above.filter(({ values }) => !values).sort((a, b) => Number(isWholeFile(b)) - Number(isWholeFile(a)));
  const inChart: Layer[] = winner < 0 ? [{ form: 'map', values: {}, place: defaults }] : [];
  const isOwnChart = !areShared && parameters.length === 0;
  const winning = layers.filter((_, i) => i === winner);
  const [first, last] = areChosen
    ? [winning, [...inChart, ...present, ...absent]]
    : isOwnChart
      ? [
          [...winning, ...present],
          [...inChart, ...absent],
        ]
      : [[...winning, ...present, ...absent], inChart];
  const writesIn = (some: readonly Layer[], values = change) => some.flatMap((layer) => writeIn(layer, values) ?? []);
  if (!change.some(({ update }) => editable(() => update(undefined) ?? null) === null))
    return writesIn([...first, ...last]);

  // Taking a key out of a layer uncovers the one below, and only a null removes that.
  const hiddenBy = (blank: null | '') =>
    change.map(({ key, update }) => ({ key, update: (value: unknown) => update(value) ?? blank }));
  const removalsIn = (some: readonly Layer[]) => [
    ...writesIn(some),
    ...writesIn(some.filter(keepsNull), hiddenBy(null)),
  ];
  // Many templates take an empty text for no value, which is still better than deleting a chart's default.
  const blankable = winner < 0 && defaults ? first.filter((layer) => layer.values && !keepsNull(layer)) : [];
  return [...removalsIn(first), ...writesIn(blankable, hiddenBy('')), ...removalsIn(last)];
}

/** Whether Helm reads the text itself. On its way through the API server, a null in an inline map may be dropped. */
function keepsNull({ form, place }: Layer): boolean {
  return form === 'text' || (place !== undefined && 'file' in place && place.at.length === 0);
}

function isWholeFile({ place }: Layer): boolean {
  return place?.at.length === 0;
}

function writeIn({ form, place, values }: Layer, change: ValueChange): Write | undefined {
  if (!place) return undefined;
  const updateBelow =
    (depth: number): Update =>
    (value) =>
      change.reduce((result, { key, update }) => along(key.slice(depth), update)(result), value);
  if (form === 'text') return { place, update: insideText(updateBelow(0)), updateInside: updateBelow(0) };
  if (form === 'parameters')
    return {
      place,
      update: (list) =>
        change.reduce(
          (result, { key, update }) => withParameter(result, joinKey(key), update(valueAt(values, key))),
          listAt<Parameter>(list),
        ),
    };
  // The write names the deepest common key, so that the overlay's patch which already sets that key is found.
  const first = change[0]?.key ?? [];
  const parting = first.findIndex((step, i) => change.some(({ key }) => key[i] !== step));
  const depth = parting < 0 ? first.length : parting;
  return { place: within(place, ...first.slice(0, depth)), update: updateBelow(depth) };
}

/** A list or a map takes a parameter for each of its leaves. */
function withParameter(parameters: readonly Parameter[], name: string, value: unknown): Parameter[] {
  const leaves = [...walk(value)].filter(([, leaf]) => leaf !== undefined && !isObject(leaf) && !Array.isArray(leaf));
  const wanted = new Map(
    leaves.map(([at, leaf]) => [
      name + at.map((step) => (typeof step === 'number' ? `[${step}]` : `.${joinKey([step])}`)).join(''),
      leaf,
    ]),
  );
  const isUnder = (other: string) => other === name || other.startsWith(`${name}[`) || other.startsWith(`${name}.`);
  const kept = parameters
    .filter((parameter) => !isUnder(parameter.name) || wanted.has(parameter.name))
    .map((parameter) =>
      wanted.has(parameter.name) ? { ...parameter, value: String(wanted.get(parameter.name)) } : parameter,
    );
  const added = [...wanted]
    .filter(([key]) => !parameters.some((parameter) => parameter.name === key))
    .map(([key, leaf]) => ({
      name: key,
      value: String(leaf),
      ...(typeof leaf === 'string' && typeof readDocument(leaf) !== 'string' && { forceString: true }),
    }));
  return [...kept, ...added];
}
