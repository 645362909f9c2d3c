import { getOrCreate } from '../../../core/base/collections.js';
import type { Location } from '../../../core/base/json-schema.js';
import type { AnyObject } from '../../../core/kube/identity.js';
import { listAt, textAt, valueAt } from '../../../core/yaml/location.js';
import type { Tree } from '../repository/tree.js';
import type { FilePlace } from './place.js';

/** An object as a file has it. */
export interface Definition {
  readonly value: AnyObject;
  readonly place: FilePlace;
  /** The files in the checkouts of other branches that have the same. */
  readonly copies?: readonly string[];
}

/** The objects in a document, which may be a List, each with its location in the document. */
export function objectsIn(document: unknown, at: Location = []): { value: AnyObject; at: Location }[] {
  const value = valueAt(document, at);
  const kind = textAt(value, 'kind');
  if (kind?.endsWith('List') && Array.isArray(valueAt(value, ['items'])))
    return listAt(value, 'items').flatMap((_, i) => objectsIn(document, [...at, 'items', i]));
  const isWhole = kind && textAt(value, 'apiVersion') && textAt(value, 'metadata', 'name');
  return isWhole ? [{ value: value as AnyObject, at }] : [];
}

const inFiles = new WeakMap<object, Definition[]>();

export function definitionsIn(file: string, tree: Tree): Definition[] {
  const documents = tree.documents(file);
  return getOrCreate(inFiles, documents, () =>
    documents.flatMap((content, document) =>
      objectsIn(content).map(({ value, at }) => ({ value, place: { file, document, at } })),
    ),
  );
}
