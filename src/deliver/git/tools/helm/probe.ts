import { setImmediate } from 'node:timers/promises';
import { getOrCreate, perObject, sortBy } from '../../../../core/base/collections.js';
import { equal, isObject } from '../../../../core/base/json.js';
import type { FieldPlace } from '../../../../core/kube/field-path.js';
import { overlaps } from '../../../../core/kube/field-path.js';
import type { AnyObject } from '../../../../core/kube/identity.js';
import { idOf } from '../../../../core/kube/identity.js';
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
  /** What to try if the chart refuses that value. */
  readonly otherwise?: Suspect;
  /** The marker is a number written as a text. */
  readonly isText?: boolean;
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

/** Which of some keys set one field? */
export interface Question {
  readonly suspects: readonly Suspect[];
  readonly object: AnyObject;
  readonly field: FieldPlace;
}

interface Marking {
  readonly question: Question;
  readonly suspect: Suspect;
  readonly marker: number;
}

/** The probes of one release. */
interface Probes {
  readonly answers: Map<string, Promise<Probed>>;
  /** The questions that wait for the next render. */
  next?: { readonly questions: Map<string, Question>; readonly answers: Promise<Map<Question, Probed>> };
}

const probesOf = perObject((_: HelmPart): Probes => ({ answers: new Map() }));

/**
 * Sets every suspect to a marker of its own, renders once, and sees which arrive. The fields of a release that are
 * asked about at the same time share that render.
 */
export function probe(question: Question, part: HelmPart, app: App, bench: Workbench): Promise<Probed> {
  const [probes, { suspects, object, field }] = [probesOf(part), question];
  const id = JSON.stringify([idOf(object), field, suspects.map((one) => [one.key, one.markedWith(FIRST_MARKER)])]);
  return getOrCreate(probes.answers, id, async () => {
    if (!probes.next) {
      const questions = new Map<string, Question>();
      const answers = setImmediate().then(() => {
        probes.next = undefined;
        const sorted = sortBy(questions, ([key]) => key).map(([, one]) => one);
        return answerAll(sorted, (trials) => bench.tryOut(app, withMarkers(part, trials)));
      });
      probes.next = { questions, answers };
    }
    probes.next.questions.set(id, question);
    return (await probes.next.answers).get(question) as Probed;
  });
}

type Render = (trials: readonly Marking[]) => Promise<Rendered[] | undefined>;

async function answerAll(questions: readonly Question[], render: Render): Promise<Map<Question, Probed>> {
  const groups: Marking[][] = [];
  const isTestable = (suspect: Suspect) => suspect.markedWith(FIRST_MARKER) !== undefined;
  for (const question of questions) {
    const testable = question.suspects.filter(isTestable);
    const group =
      groups.find((trials) => testable.every((suspect) => trials.every((trial) => !clashes(trial, suspect)))) ?? [];
    if (group.length === 0 && testable.length > 0) groups.push(group);
    for (const suspect of testable) {
      const same = group.find((trial) => equal(trial.suspect.key, suspect.key));
      group.push({ question, suspect, marker: same?.marker ?? FIRST_MARKER + group.length });
    }
  }
  const results = (await Promise.all(groups.map((group) => run(group, render)))).flat();
  return new Map(
    questions.map((question) => {
      const own = results.filter((result) => result.question === question);
      const narrowness = ({ reach = 0, suspect }: Shown) => reach * 100 - suspect.key.length;
      const arrived = own.filter(({ reach }) => reach).sort((a, b) => narrowness(a) - narrowness(b));
      const refused = own.filter(({ reach }) => reach === undefined).map(({ suspect }) => suspect);
      const untested = [...question.suspects.filter((suspect) => !isTestable(suspect)), ...refused];
      return [question, { arrived: arrived.map(({ suspect }) => suspect), untested }];
    }),
  );
}

/** Two fields can share a render unless they give one key different values. */
function clashes({ suspect, marker }: Marking, other: Suspect): boolean {
  const isSame = () => equal(suspect.key, other.key) && equal(suspect.markedWith(marker), other.markedWith(marker));
  return overlaps(suspect.key, other.key) && !isSame();
}

interface Shown extends Marking {
  /** How many objects show the marker, or 0 if the field does not. Undefined if the chart refuses it. */
  readonly reach?: number;
}

/** What one render shows of each marker. Undefined if a value fails the render, or renames the object. */
async function shownBy(trials: readonly Marking[], render: Render): Promise<Shown[] | undefined> {
  const rendered = await render(trials);
  const objectOf = ({ question: { object } }: Marking) =>
    rendered?.find((other) => other.object.kind === object.kind && other.object.metadata.name === object.metadata.name)
      ?.object;
  if (!rendered || (trials.length > 1 && !trials.every(objectOf))) return undefined;
  const texts = rendered.map(({ object }) => JSON.stringify(object));
  return trials.map((trial) => {
    const marker = String(trial.marker);
    const hasArrived = JSON.stringify(valueAt(objectOf(trial), trial.question.field) ?? null).includes(marker);
    return { ...trial, reach: hasArrived ? texts.filter((text) => text.includes(marker)).length : 0 };
  });
}

/** Renders some trials together. If that fails, it tries their numbers as texts, and then each half by itself. */
async function run(trials: readonly Marking[], render: Render, isHalf = false): Promise<Shown[]> {
  const shown = await shownBy(trials, render);
  if (shown) return shown;

  const mayBeTexts = (!isHalf || trials.length === 1) && trials.some(({ suspect }) => suspect.otherwise);
  const asTexts = trials.map((trial) => ({ ...trial, suspect: trial.suspect.otherwise ?? trial.suspect }));
  const second = mayBeTexts ? await shownBy(asTexts, render) : undefined;
  if (trials.length === 1) return second?.[0]?.reach ? second : [...trials];
  // The chart may have refused the number of another key, so a text is taken only where the number fails alone.
  const preferringNumber = async (one: Shown, i: number) =>
    (one.suspect.isText && one.reach && (await shownBy(trials.slice(i, i + 1), render))?.[0]) || one;
  if (second) return Promise.all(second.map(preferringNumber));

  const middle = trials.length >> 1;
  return (
    await Promise.all([trials.slice(0, middle), trials.slice(middle)].map((half) => run(half, render, true)))
  ).flat();
}

function withMarkers(part: HelmPart, trials: readonly Marking[]): HelmPart {
  const keys = trials.map(({ suspect }) => joinKey(suspect.key));
  const layers = trials.map(
    ({ suspect, marker }): Layer => ({ form: 'map', values: valuesWith(suspect.key, suspect.markedWith(marker)) }),
  );
  const parameters = part.parameters.filter(
    ({ name }) => !keys.some((key) => name === key || name.startsWith(`${key}[`) || name.startsWith(`${key}.`)),
  );
  return { ...part, layers: [...part.layers, ...layers], parameters, postRenderers: undefined };
}
