import { posix } from 'node:path';
import { isObject, type JsonObject } from '../../../../core/base/json.js';
import { overlaps } from '../../../../core/kube/field-path.js';
import { mainIndexOf, readDocument } from '../../../../core/yaml/documents.js';
import { mapAt, mergeMaps, updateAt, valueAt } from '../../../../core/yaml/location.js';
import { notRendered } from '../../apps/not-found.js';
import type { Place } from '../../apps/place.js';
import type { Surroundings } from '../../apps/surroundings.js';
import type { Artifact } from '../../repository/artifact.js';
import { isEncrypted } from '../../repository/tree.js';
import type { Chart } from './charts.js';
import type { Key } from './keys.js';
import type { Layer, Parameter } from './part.js';

/** As in Helm's `--set`, a backslash keeps a dot in a key. */
export function splitKey(key: string): string[] {
  return key.split(/(?<!\\)\./).map((step) => step.replaceAll('\\.', '.'));
}

export function joinKey(key: readonly string[]): string {
  return key.map((step) => step.replaceAll('.', '\\.')).join('.');
}

/** The key that a `--set` parameter sets. For an entry of a list, that of the whole list. */
export function keyOfParameter(name: string): string[] {
  return splitKey(name.replace(/\[.*/, ''));
}

export function valuesWith(key: readonly string[], value: unknown): JsonObject {
  return mapAt(updateAt({}, key, () => value));
}

/** @throws NotFound */
export function fileLayer(file: string, around: Surroundings): Layer {
  const [documents, name] = [around.tree.documents(file), around.repository.nameOf(file)];
  // SOPS encrypts the values, and leaves the keys.
  if (isEncrypted(documents)) return unreadLayer(name, documents.flatMap(leafKeysIn), around);
  if (!documents.every((document) => document === null || isObject(document)))
    throw notRendered(`${name} is not a YAML map of values.`);
  // Helm merges the documents of a file that has several.
  const values = mapAt(documents.filter(isObject).reduce<unknown>(mergeMaps, {}));
  return {
    form: 'map',
    values,
    place: { file, document: Math.max(mainIndexOf(documents), documents.findLastIndex(isObject)), at: [] },
  };
}

export function textLayer(
  text: string,
  place: Place | undefined,
  what: string,
  around: Surroundings,
  keys?: readonly Key[],
): Layer {
  const values = readDocument(text);
  if (values === null || isObject(values)) return { form: 'text', values: values ?? {}, place };
  return unreadLayer(what, keys, around);
}

/** A layer that the app is built without. Without `keys`, it may set any. */
export function unreadLayer(what: string, keys: readonly Key[] | undefined, around: Surroundings): Layer {
  around.unread.push(what);
  return { form: 'map', values: {}, unread: { keys } };
}

/** Whether a layer sets a key, or may do so unseen. An edit of a layer beneath it would then have no effect. */
export function maySet({ values, unread }: Layer, key: Key): boolean {
  if (!unread) return valueAt(values, key) !== undefined;
  return unread.keys?.some((other) => overlaps(other, key)) ?? true;
}

/** The keys of the scalars and lists in some values. */
export function leafKeysIn(values: unknown): Key[] {
  return Object.entries(mapAt(values)).flatMap(([step, value]) =>
    isObject(value) ? leafKeysIn(value).map((key) => [step, ...key]) : [[step]],
  );
}

/** A values file inside a chart that has to be pulled. */
export function packedLayer(
  name: string,
  mayBeMissing: boolean,
  pathsIn = (_: Chart) => [posix.normalize(name)],
): Layer {
  return { form: 'map', values: {}, packed: { name, mayBeMissing, pathsIn } };
}

/** A values file that an app names and may do without. An edit creates it. It is added to the files that the part reads. */
export function absentFileLayers(artifact: Artifact, path: string, around: Surroundings): Layer[] {
  const file = artifact.newFileAt(path);
  if (!file) return [];
  around.partFiles.push(file);
  return [
    around.tree.read(file)
      ? fileLayer(file, around)
      : { form: 'map', values: undefined, place: { file, document: 0, at: [] } },
  ];
}

/**
 * This layer only tells which keys the parameters set. Their values go to Helm as `--set` flags, which it parses
 * itself.
 */
export function parameterLayer(parameters: readonly Parameter[], place: Place | undefined): Layer {
  const values = parameters.map(({ name, value }) => valuesWith(keyOfParameter(name), name.includes('[') ? [] : value));
  return { form: 'parameters', values: mapAt(values.reduce<unknown>(mergeMaps, {})), place };
}
