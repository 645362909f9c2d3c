import { getOrCreate, groupBy } from '../../../core/base/collections.js';
import { isObject } from '../../../core/base/json.js';
import type { AnyObject } from '../../../core/kube/identity.js';
import { kindOf } from '../../../core/kube/kinds.js';
import { listAt, textAt, valueAlong, valueAt } from '../../../core/yaml/location.js';
import type { Repository } from '../repository/repository.js';
import type { Tree } from '../repository/tree.js';
import type { FilePlace } from './place.js';

/** An object as a file has it. */
export interface Definition {
  readonly value: AnyObject;
  readonly place: FilePlace;
}

/** The objects in a document, which may be a List, each with the way to it. */
export function objectsIn(
  document: unknown,
  at: (string | number)[] = [],
): { value: AnyObject; at: (string | number)[] }[] {
  const value = valueAt(document, at);
  const kind = textAt(value, 'kind');
  if (kind?.endsWith('List') && Array.isArray(valueAt(value, ['items'])))
    return listAt(value, 'items').flatMap((_, i) => objectsIn(document, [...at, 'items', i]));
  const isWhole = isObject(value) && kind && textAt(value, 'apiVersion') && textAt(value, 'metadata', 'name');
  return isWhole ? [{ value: value as unknown as AnyObject, at }] : [];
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

const DECLARING =
  /^[\s-]*["']?kind["']?: *["']?(Application(Set)?|Kustomization|Helm(Release|Chart)|\w+Repository|ArtifactGenerator|ConfigMap)\b/m;

const indexes = new WeakMap<Repository, Map<string, Definition[]>>();

/** The apps, Flux sources and ConfigMaps that the checkouts' files define, by their kind. */
export function declarationsIn(repository: Repository): Map<string, Definition[]> {
  return getOrCreate(indexes, repository, () => {
    const files = repository.yamlFiles.filter(({ file }) => DECLARING.test(String(repository.disk.read(file))));
    const all = [...new Set(files.map(({ file }) => file))].flatMap((file) => definitionsIn(file, repository.tree));
    return groupBy(all, ({ value }) => kindOf(value));
  });
}

/** Those that could be an object of this name, as a tree has them. */
export function search(
  repository: Repository,
  tree: Tree,
  kind: string,
  name: string,
  namespace?: string,
): Definition[] {
  return (declarationsIn(repository).get(kind) ?? [])
    .filter(
      ({ value: { metadata } }) =>
        metadata.name === name && (!namespace || (metadata.namespace ?? namespace) === namespace),
    )
    .map(({ place }) => ({
      place,
      value: valueAlong(tree.documents(place.file)[place.document], place.at) as AnyObject,
    }));
}
