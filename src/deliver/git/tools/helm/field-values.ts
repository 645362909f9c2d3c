import { getOrCreate, perObject } from '../../../../core/base/collections.js';
import { equal, isEmpty, isObject } from '../../../../core/base/json.js';
import type { FieldPlace } from '../../../../core/kube/field-path.js';
import type { AnyObject } from '../../../../core/kube/identity.js';
import { CONTAINER_LISTS, TEMPLATE_STEPS } from '../../../../core/kube/workloads.js';
import { along, type Update, valueAt } from '../../../../core/yaml/location.js';
import { insideText } from '../../../../core/yaml/rewrite.js';
import type { ObjectPlace } from '../../apps/place.js';
import type { Toolbox } from '../../build/toolbox.js';
import type { Write } from '../../edits/write.js';
import type { Workbench } from '../tool.js';
import type { Key, Values } from './keys.js';
import type { HelmPart } from './part.js';
import type { Probed } from './probe.js';
import { probe, type Suspect } from './probe.js';
import type { Anchor } from './suspects.js';
import { compileLikeness, hiddenKeys, MAX_SUSPECTS, namedKeys, suspectAt } from './suspects.js';

/** New values for some keys, to be set together. Each `update` gets the value that the edited layer has now. */
export type ValueChange = readonly { readonly key: Key; readonly update: Update }[];

/** A field of a release's object, for which a value is looked for. */
export interface ValueSearch {
  readonly write: Write<ObjectPlace>;
  readonly object: AnyObject;
  readonly part: HelmPart;
  readonly values: Values;
  readonly bench: Workbench;
}

const MAX_UNTESTED = 4;
const MAX_PROBES = 3;

/**
 * Guesses which Helm values set a field, the likeliest first. It probes the keys with likely names and, if
 * none of those sets the field, others.
 */
export async function* fieldValues(wanted: ValueSearch): AsyncGenerator<ValueChange> {
  const { write, object, part, values, bench } = wanted;
  const { at, app } = write.place;
  // A new list entry has the marker in its own key, so the probe looks for it in the whole list.
  const field = typeof at.at(-1) === 'object' ? at.slice(0, -1) : at;
  const sample = write.update(valueAt(object, at));
  const example = isEmpty(sample) ? valueAt(object, at) : sample;

  // An app-of-apps chart may write a map of its values as a text.
  const { updateInside } = write;
  if (updateInside) {
    const maps = values.keys
      .filter(compileLikeness(String(at.at(-1))))
      .filter((key) => isObject(valueAt(values.effective, key)))
      .slice(0, MAX_SUSPECTS)
      .map((key) => ({ key, markedWith: (marker: number) => ({ marker: String(marker) }) }));
    for (const { key } of (await probe({ suspects: maps, object, field: at }, part, app, bench)).arrived)
      yield [{ key, update: updateInside }];
  }

  const anchors = anchorsIn(at).map((depth): Anchor => ({ object, at, depth, example }));
  const probeFor = (keys: readonly Key[], anchor: Anchor) => {
    const suspects = keys.map((key) => suspectAt(key, anchor, values));
    return probe({ suspects, object, field }, part, app, bench);
  };
  const search = () => likelyKeys(anchors, values, probeFor);
  const likeness =
    JSON.stringify([object.kind, object.metadata.name, field]).replaceAll(part.release, '') +
    JSON.stringify(anchors.map((anchor) => namedKeys(anchor, values)));
  const offered = new Set<string>();
  for await (const { depth, suspects } of afterPrecedent(search, likeness, bench.toolbox)) {
    for (const { key, isText = false } of suspects) {
      const id = JSON.stringify([depth, key, isText]);
      if (!offered.has(id)) yield* changesAt(key, depth, wanted, isText);
      offered.add(id);
    }
    if (bench.isCornered?.()) return;
  }
}

/** Some keys that may stand for one step of a field's path. */
interface Lead {
  readonly depth: number;
  readonly suspects: readonly Suspect[];
  readonly hasArrived: boolean;
}

const precedents = perObject((_: Toolbox) => new Map<string, Promise<Lead | undefined>>());

/**
 * A company's releases mostly share a chart or a library. So if a single key sets a field in the first release that is
 * like this one, that key is tried before this release gets a probe of its own.
 */
async function* afterPrecedent(search: () => AsyncGenerator<Lead>, likeness: string, toolbox: Toolbox) {
  const precedent = await getOrCreate(precedents(toolbox), likeness, async () => {
    for await (const lead of search()) if (lead.suspects.length > 0) return lead;
    return undefined;
  });
  if (precedent?.hasArrived && precedent.suspects.length === 1) yield precedent;
  yield* search();
}

/** The keys to try, as one probe after another finds them. */
async function* likelyKeys(
  anchors: readonly Anchor[],
  values: Values,
  probeFor: (keys: readonly Key[], anchor: Anchor) => Promise<Probed>,
): AsyncGenerator<Lead> {
  const tried = new Set<string>();
  let hasArrived = false;
  for (const keysOf of [namedKeys, hiddenKeys]) {
    if (hasArrived) return;
    for (const anchor of anchors) {
      const idOfKey = (key: Key) => JSON.stringify([anchor.depth, key]);
      const keys = keysOf(anchor, values).filter((key) => !tried.has(idOfKey(key)));
      for (const key of keys) tried.add(idOfKey(key));
      const untested: Suspect[] = [];
      // A marker hides those of the keys that it overrides. So global keys are probed apart, and each round leaves out
      // the keys already found.
      for (const isGlobal of [false, true]) {
        let left = keys.filter((key) => (key[0] === 'global') === isGlobal);
        for (let round = 0; round < MAX_PROBES && left.length > 0; round++) {
          const probed = await probeFor(left, anchor);
          hasArrived ||= probed.arrived.length > 0;
          yield { depth: anchor.depth, suspects: probed.arrived, hasArrived: true };
          untested.push(...probed.untested);
          const done = [...probed.arrived, ...untested];
          left = probed.arrived.length === 0 ? [] : left.filter((key) => !done.some((one) => equal(one.key, key)));
        }
      }
      // A key that is only a guess counts only if its marker has arrived.
      const isKnown = ({ key }: Suspect) =>
        valueAt(values.effective, key.slice(0, -1)) !== undefined && values.keys.some((other) => equal(other, key));
      if (keysOf === namedKeys)
        yield { depth: anchor.depth, suspects: untested.filter(isKnown).slice(0, MAX_UNTESTED), hasArrived: false };
    }
  }
}

/** The steps of a path that a chart may have a value for: `resources`, `limits` or `memory`, but not an entry's `value`. */
function anchorsIn(at: FieldPlace): number[] {
  const inList = at.findIndex(
    (step, i) => typeof step !== 'string' && (i === at.length - 1 || !CONTAINER_LISTS.includes(String(at[i - 1]))),
  );
  return at.flatMap((step, i) => {
    const isPassed =
      TEMPLATE_STEPS.includes(String(step)) || (CONTAINER_LISTS.includes(String(step)) && i < at.length - 2);
    return typeof step === 'string' && !isPassed && (inList < 0 || i < inList) ? [i] : [];
  });
}

/** The ways to write a field through a key that stands for one of the steps of its path. */
export function* changesAt(key: Key, depth: number, search: ValueSearch, needsText = false): Generator<ValueChange> {
  const { write, object, values } = search;
  const [{ at }, { update }, { effective }] = [write.place, write, values];
  const rest = at.slice(depth + 1);
  const listStart = rest.findIndex((step) => typeof step !== 'string');
  const leaf = [...key, ...(rest.slice(0, listStart < 0 ? undefined : listStart) as string[])];
  const [current, inherited] = [valueAt(effective, key), valueAt(effective, leaf)];
  const whole = along(rest, update)(valueAt(object, at.slice(0, depth + 1)));
  const isText = typeof current === 'string' && typeof whole === 'object';
  // Helm replaces a list whole, so a list that is new to a layer starts with the entries that it overrides.
  const smallest: Update = (value) =>
    along(listStart < 0 ? [] : rest.slice(listStart), update)((value ?? inherited) || undefined);

  // A chart may want a number as a text, or the other way round. An empty default tells neither.
  const wanted = update(valueAt(object, at));
  const respelt = listStart >= 0 ? undefined : respell(wanted, needsText ? '0' : inherited);
  const isRespeltFirst = typeof respelt === 'string' && !isText && inherited !== '';
  if (isRespeltFirst) yield [{ key: leaf, update: () => respelt }];
  if ((!isText || !current) && !needsText) yield [{ key: leaf, update: smallest }];
  if (isText) yield [{ key, update: (value) => insideText(along(rest, update))(value ?? current) }];
  else if (respelt !== undefined && !isRespeltFirst) yield [{ key: leaf, update: () => respelt }];
  // Setting this key may switch off a preset, as `resources` does `resourcesPreset`. So the last try copies all that is
  // built there.
  const isCopiable = listStart < 0 && !at.includes('metadata') && !isText && (isObject(whole) || Array.isArray(whole));
  if (isCopiable && !equal(whole, along(rest, update)(current))) yield [{ key, update: () => whole }];
}

/** A number as a text or a text as a number, if that is the type of the value that it replaces. */
function respell(value: unknown, replaced: unknown): string | number | undefined {
  if (typeof value === 'number' && typeof replaced === 'string') return String(value);
  return typeof replaced === 'number' && typeof value === 'string' && /^[1-9]\d{0,5}$/.test(value)
    ? Number(value)
    : undefined;
}
