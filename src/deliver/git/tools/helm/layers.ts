import { isObject, type JsonObject } from '../../../../core/base/json.js';
import { mainIndexOf, readDocument } from '../../../../core/yaml/documents.js';
import { mapAt, mergeMaps, updateAt } from '../../../../core/yaml/location.js';
import { notRendered } from '../../apps/not-found.js';
import type { Place } from '../../apps/place.js';
import type { Surroundings } from '../../apps/surroundings.js';
import { isEncrypted } from '../../repository/tree.js';
import type { Layer, Parameter } from './part.js';

/** As in Helm's `--set`, a backslash keeps a dot in a key. */
export function splitKey(key: string): string[] {
  return key.split(/(?<!\\)\./).map((step) => step.replaceAll('\\.', '.'));
}

export function joinKey(key: readonly string[]): string {
  return key.map((step) => step.replaceAll('.', '\\.')).join('.');
}

export function valuesWith(key: readonly string[], value: unknown): JsonObject {
  return mapAt(updateAt({}, key, () => value));
}

/** @throws NotFound */
export function fileLayer(file: string, around: Surroundings): Layer {
  const [documents, name] = [around.tree.documents(file), around.repository.nameOf(file)];
  if (isEncrypted(documents)) {
    around.unread.push(name);
    return { form: 'map', values: {} };
  }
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

export function textLayer(text: string, place: Place | undefined, what: string, around: Surroundings): Layer {
  const values = readDocument(text);
  if (values === null || isObject(values)) return { form: 'text', values: values ?? {}, place };
  around.unread.push(what);
  return { form: 'text', values: {} };
}

/**
 * This layer only tells which keys the parameters set. Their values go to Helm as `--set` flags, which it parses
 * itself.
 */
export function parameterLayer(parameters: readonly Parameter[], place: Place | undefined): Layer {
  const values = parameters.map(({ name, value }) =>
    valuesWith(splitKey(name.replace(/\[.*/, '')), name.includes('[') ? [] : value),
  );
  return { form: 'parameters', values: mapAt(values.reduce<unknown>(mergeMaps, {})), place };
}
