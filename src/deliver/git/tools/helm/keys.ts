import { posix } from 'node:path';
import { getOrCreate, memoized, perObject, uniqueBy } from '../../../../core/base/collections.js';
import { isObject, type JsonObject } from '../../../../core/base/json.js';
import { listAt, mapAt, mergeMaps, textAt, updateAt, valueAt, walk } from '../../../../core/yaml/location.js';
import { type Chart, dependenciesOf, documentOf, subchartsOf } from './charts.js';
import type { HelmPart } from './part.js';
import { givenValuesOf } from './render.js';

export type Key = readonly string[];

/** The values of one release. */
export interface Values {
  /** The defaults of the chart and its subcharts, under what the app gives. */
  readonly effective: JsonObject;
  /** Every key of the effective values, and the further keys that the chart's templates and schemas name. */
  readonly keys: readonly Key[];
  /** The keys that the values of the chart and of each subchart are under. */
  readonly roots: readonly Key[];
  /** What the templates read from a variable or from the dot, as in `$values.tolerations`. Only a render tells whose keys those are. */
  readonly looseKeys: readonly { readonly root: Key; readonly key: Key }[];
}

/** How far a schema is followed below the last key that has a value. */
const MAX_UNSET_LEVELS = 3;
const MAX_SCHEMA_DEPTH = 30;

const VALUES_KEY = /\.Values((?:\.\w+)+)/g;
const LOOSE_KEY = /(?:\$\w+|[\s()])((?:\.[a-z]\w*)+)/g;

const known = new WeakMap<HelmPart, Values>();

export function valuesOf(part: HelmPart, chart: Chart): Values {
  return getOrCreate(known, part, () => readValues(part, chart));
}

function readValues(part: HelmPart, chart: Chart): Values {
  const charts = chartsIn(chart, '.', []);
  const parameters = part.layers.filter(({ form }) => form === 'parameters').map(({ values }) => values);
  const defaults = charts.map(({ folder, prefix }) =>
    updateAt({}, prefix, () => mapAt(documentOf(chart, posix.join(folder, 'values.yaml')))),
  );
  const effective = mapAt([...defaults.reverse(), givenValuesOf(part, chart), ...parameters].reduce(mergeMaps, {}));

  const named = charts.flatMap(({ folder, prefix }) => {
    const schema = posix.join(folder, 'values.schema.json');
    const inSchema = keysInSchema(chart, schema, documentOf(chart, schema), valueAt(effective, prefix));
    return [...keysInTemplates(chart, folder, VALUES_KEY), ...inSchema].map((key) =>
      key[0] === 'global' ? key : [...prefix, ...key],
    );
  });
  const set = [...walk(effective)].flatMap(([key]) =>
    key.length > 0 && key.every((step) => typeof step === 'string') ? [key] : [],
  );
  return {
    effective,
    keys: distinctKeys([...set, ...named]),
    roots: distinctKeys(charts.map(({ prefix }) => prefix)),
    looseKeys: charts.flatMap(({ folder, prefix }) =>
      distinctKeys(keysInTemplates(chart, folder, LOOSE_KEY)).map((key) => ({ root: prefix, key })),
    ),
  };
}

export function distinctKeys(keys: readonly Key[]): Key[] {
  return uniqueBy(keys, (key) => key.join('\0'));
}

/**
 * A chart and all its subcharts, each with the key that its values are under. A library chart reads the values of the
 * chart that uses it.
 */
function chartsIn(chart: Chart, folder: string, prefix: Key): { folder: string; prefix: Key }[] {
  const inner = subchartsOf(chart, folder).flatMap((subchart) => {
    const about = documentOf(chart, `${subchart}/Chart.yaml`);
    if (textAt(about, 'type') === 'library') return chartsIn(chart, subchart, prefix);
    const name = textAt(about, 'name') ?? '';
    const aliases = dependenciesOf(chart, folder)
      .filter((dependency) => dependency.name === name)
      .map(({ alias }) => alias ?? name);
    return (aliases.length > 0 ? aliases : [name]).flatMap((alias) => chartsIn(chart, subchart, [...prefix, alias]));
  });
  return [{ folder, prefix }, ...inner];
}

/** Many releases share the files of a library chart, so each is scanned once. */
const keysInTemplate = perObject((content: Buffer) =>
  memoized((pattern: RegExp) =>
    distinctKeys([...String(content).matchAll(pattern)].map(([, key = '']) => key.slice(1).split('.'))),
  ),
);

function keysInTemplates(chart: Chart, folder: string, pattern: RegExp): Key[] {
  const templates = posix.join(folder, 'templates/');
  return [...chart].flatMap(([path, content]) => (path.startsWith(templates) ? keysInTemplate(content)(pattern) : []));
}

/** Where a schema allows any key, as for a chart's named controllers, the keys are those that the values have. */
function keysInSchema(chart: Chart, file: string, schema: unknown, value: unknown, unset = 0, depth = 0): Key[] {
  if (!isObject(schema) || unset >= MAX_UNSET_LEVELS || depth > MAX_SCHEMA_DEPTH) return [];
  const [target, pointer = ''] = textAt(schema, '$ref')?.split('#') ?? [];
  const home = target ? posix.join(posix.dirname(file), target) : file;
  const referred = target === undefined ? undefined : valueAt(documentOf(chart, home), pointer.split('/').slice(1));
  const same = ['allOf', 'anyOf', 'oneOf'].flatMap((list) => listAt(schema, list));
  const free = [schema.additionalProperties, ...Object.values(mapAt(schema, 'patternProperties'))].filter(isObject);
  const children = [
    ...Object.entries(mapAt(schema, 'properties')),
    ...Object.keys(mapAt(value)).flatMap((name) => free.map((inner) => [name, inner] as const)),
  ];
  return [
    ...keysInSchema(chart, home, referred, value, unset, depth + 1),
    ...same.flatMap((inner) => keysInSchema(chart, file, inner, value, unset, depth + 1)),
    ...children.flatMap(([name, inner]) => {
      const child = valueAt(value, [name]);
      const below = keysInSchema(chart, file, inner, child, child === undefined ? unset + 1 : 0, depth + 1);
      return [[], ...below].map((key) => [name, ...key]);
    }),
  ];
}
