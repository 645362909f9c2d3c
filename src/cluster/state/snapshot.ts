import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { groupBy, sortBy } from '../../core/base/collections.js';
import { canonical, isObject, type JsonObject, own } from '../../core/base/json.js';
import { safeName } from '../../core/base/names.js';
import { InputError } from '../../core/base/problems.js';
import { decodeText } from '../../core/base/text.js';
import { homeNamespaceOf, idOf } from '../../core/kube/identity.js';
import { kindOf } from '../../core/kube/kinds.js';
import { isLeftOut, withoutSerial } from '../../core/kube/left-out.js';
import type { SketchList } from '../sketches/sketches.js';
import { sketchDocuments } from '../sketches/stored.js';
import { isCapabilities } from './capabilities.js';
import { type Identity, type Listing, type Need, type State, scopeOf } from './state.js';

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

export function parseIndex(
  { version, cluster, capabilities, listed, sketched, files }: JsonObject,
  where: string,
): SnapshotIndex {
  if (Number(version) > VERSION) throw new InputError({ where, message: 'was written by a newer trueup; upgrade' });
  const isSound =
    [1, 2, VERSION].some((known) => known === version) &&
    Array.isArray(files) &&
    Array.isArray(listed) &&
    listed.every(isListing) &&
    (sketched === undefined || (Array.isArray(sketched) && sketched.every(isListing))) &&
    (cluster === undefined || typeof own(cluster, 'uid') === 'string');
  if (!isSound || (capabilities !== undefined && !isCapabilities(capabilities)))
    throw new InputError({ where, message: 'is damaged; run trueup snapshot again' });
  return {
    listed,
    sketched,
    files,
    hasMarks: version !== 1,
    isFromOlderSnapshot: version !== VERSION,
    identity: cluster as Identity | undefined,
    capabilities,
  };
}

function isListing(listing: Listing | undefined): boolean {
  const { selections = [], lookups = [] } = listing?.only ?? {};
  return (
    typeof listing?.kind === 'string' &&
    Array.isArray(lookups) &&
    Array.isArray(selections) &&
    selections.every(isObject)
  );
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
