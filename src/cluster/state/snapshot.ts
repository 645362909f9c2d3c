import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { groupBy, sortBy } from '../../core/base/collections.js';
import { canonical, isObject, type JsonObject } from '../../core/base/json.js';
import type { JsonSchema } from '../../core/base/json-schema.js';
import { safeName } from '../../core/base/names.js';
import { InputError } from '../../core/base/problems.js';
import { decodeText } from '../../core/base/text.js';
import { Validator } from '../../core/base/validator.js';
import { homeNamespaceOf, idOf } from '../../core/kube/identity.js';
import { kindOf } from '../../core/kube/kinds.js';
import { isLeftOut, withoutSerial } from '../../core/kube/left-out.js';
import type { SketchList } from '../sketches/sketches.js';
import { sketchDocuments } from '../sketches/stored.js';
import { type Need, type State, scopeOf } from './state.js';

export const INDEX_FILE = 'snapshot.json';

const FORMAT = 'trueup/snapshot';
const VERSION = 3;
const LINE_WIDTH = 120;

export interface SnapshotIndex extends Omit<State, 'objects' | 'sketches'> {
  /** Undefined in a snapshot of an earlier format, which has no sketches. */
  readonly sketched?: readonly Omit<SketchList, 'sketches'>[];
  /** The snapshot's files, so that a lost one is not taken for deleted objects, and no other file is replaced. */
  readonly files: readonly string[];
}

export function isSnapshotIndex(document: JsonObject): boolean {
  return document.format === FORMAT;
}

const having = (properties: JsonObject, ...required: string[]) =>
  ({ type: 'object', properties, required }) as JsonSchema;
const arrayOf = (items = {}) => ({ type: 'array', items });
const mapOf = (additionalProperties: object) => ({ type: 'object', additionalProperties });
const [anyText, texts] = [{ type: 'string' }, arrayOf({ type: 'string' })];
const listings = arrayOf(
  having({ kind: anyText, only: having({ selections: arrayOf(having({})), lookups: arrayOf() }) }, 'kind'),
);
const ignoreRule = having({ jsonPointers: texts, jqPathExpressions: texts, managedFieldsManagers: texts });

/** As much of the index as later code relies on. */
export const indexSchema = {
  ...having({
    version: { enum: [1, 2, VERSION] },
    files: arrayOf(),
    listed: listings,
    sketched: listings,
    cluster: having({ uid: anyText }, 'uid'),
    capabilities: having({
      version: anyText,
      apis: mapOf(texts),
      programs: mapOf(having({ version: anyText, gates: texts })),
      ignoredDifferences: mapOf(arrayOf(ignoreRule)),
    }),
  }),
  required: ['version', 'files', 'listed'],
};
export const indexValidator = new Validator({});

export function parseIndex(document: JsonObject, where: string): SnapshotIndex {
  const { version, cluster: identity, capabilities, listed, sketched, files } = document;
  if (Number(version) > VERSION) throw new InputError({ where, message: 'was written by a newer trueup; upgrade' });
  if (indexValidator.check(indexSchema, document).length > 0)
    throw new InputError({ where, message: 'is damaged; run trueup snapshot again' });
  const [hasMarks, isFromOlderSnapshot] = [version !== 1, version !== VERSION];
  return { listed, sketched, files, hasMarks, isFromOlderSnapshot, identity, capabilities } as SnapshotIndex;
}

/**
 * The index of the snapshot in a folder, if it has one.
 * @throws InputError
 */
export function savedIndexOf(folder: string, name = folder): SnapshotIndex | undefined {
  const [file, where] = [join(folder, INDEX_FILE), `${name}/${INDEX_FILE}`];
  if (!existsSync(file)) return undefined;
  let index: unknown;
  try {
    index = JSON.parse(decodeText(readFileSync(file)));
  } catch {
    throw new InputError({ where, message: 'is damaged; delete its folder and run trueup snapshot again' });
  }
  return isObject(index) && isSnapshotIndex(index) ? parseIndex(index, where) : undefined;
}

/** Keeps only the needed kinds and namespaces, so that a snapshot of an export equals one of the live cluster. */
export function narrowState(state: State, needs: readonly Need[]): State {
  const listed = [...groupBy(state.listed, ({ kind }) => kind)].flatMap(([kind, listings]) => {
    const [scope, namespaces] = [scopeOf(needs, kind), scopeOf(listings, kind)?.namespaces];
    const both = scope?.namespaces?.filter((name) => namespaces?.includes(name) ?? true) ?? namespaces;
    return scope ? [{ kind, namespaces: both, only: listings.find(({ only }) => only)?.only }] : [];
  });
  const objects = [...groupBy(state.objects, kindOf)].flatMap(([kind, group]) => {
    const scope = scopeOf(listed, kind);
    return group.filter(
      ({ metadata: { namespace } }) => scope && (!namespace || (scope.namespaces?.includes(namespace) ?? true)),
    );
  });
  return { ...state, objects, listed };
}

/** A state as files: one for each namespace and kind, and the index last. */
export function snapshotFiles({ objects, listed, sketches, identity, capabilities }: State): Map<string, string> {
  const fileOf = (namespace: string | undefined, name: string) =>
    `${namespace ? safeName(namespace) : '_cluster'}/${safeName(name, 200)}.${INDEX_FILE}`;
  const groups = groupBy(objects, (object) => fileOf(homeNamespaceOf(object), kindOf(object).toLowerCase()));
  const documents = [
    ...[...groups].map(([file, group]) => ({
      file,
      document: { apiVersion: 'v1', kind: 'List', items: canonical(sortBy(group, idOf)) },
    })),
    ...[...sketchDocuments(sketches ?? [])].map(([namespace, document]) => ({
      file: fileOf(namespace, 'sketches'),
      document,
    })),
  ];
  const files = sortBy(documents, ({ file }) => file).map(
    ({ file, document }) => [file, `${print(document)}\n`] as const,
  );
  const index = {
    format: FORMAT,
    version: VERSION,
    cluster: identity,
    listed: canonical(sortBy(listed, ({ kind }) => kind)),
    sketched: sketches && canonical(sortBy(sketches, ({ kind }) => kind).map(({ sketches: _, ...listing }) => listing)),
    files: files.map(([file]) => file),
    capabilities,
  };
  return new Map([...files, [INDEX_FILE, `${print(index)}\n`]]);
}

/** Prints JSON with each map or list on one line if it fits, so that a reviewer sees more of an object at once. */
function print(value: unknown, indent = '', room = LINE_WIDTH): string {
  if (typeof value !== 'object' || value === null)
    return JSON.stringify(isLeftOut(value) ? withoutSerial(value) : (value ?? null));
  const isList = Array.isArray(value);
  const entries = Object.entries(value)
    .filter(([, inner]) => isList || inner !== undefined)
    .map(([key, inner]) => {
      const label = isList ? '' : `${JSON.stringify(key)}: `;
      return label + print(inner, `${indent}  `, LINE_WIDTH - indent.length - label.length - 3);
    });
  const [open, close] = isList ? '[]' : '{}';
  const line = `${open}${entries.join(', ')}${close}`;
  if (entries.length === 0 || (line.length <= room && !line.includes('\n'))) return line;
  return `${open}\n${entries.map((entry) => `${indent}  ${entry}`).join(',\n')}\n${indent}${close}`;
}
