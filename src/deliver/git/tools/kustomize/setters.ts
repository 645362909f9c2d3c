import { posix } from 'node:path';
import type { JsonObject } from '../../../../core/base/json.js';
import { stepsOfPointer } from '../../../../core/base/json.js';
import type { FieldPlace } from '../../../../core/kube/field-path.js';
import type { AnyObject } from '../../../../core/kube/identity.js';
import { readDocument } from '../../../../core/yaml/documents.js';
import { along, listAt, locate, textAt, textsIn, type Update, valueAt } from '../../../../core/yaml/location.js';
import { insideText } from '../../../../core/yaml/rewrite.js';
import { mainPlaceOf, type ObjectPlace, type Place, type Placed, within } from '../../apps/place.js';
import type { Write } from '../../edits/write.js';
import { isOwnPatch } from '../../repository/own-patches.js';
import type { Tree } from '../../repository/tree.js';
import { definitionWrites, mayBeNamed } from '../directory/definition-writes.js';
import type { Built } from '../tool.js';
import { imageEntryWrites } from './images.js';

/** A kustomization, or what an app adds to one. */
export interface Holder extends Placed<JsonObject> {
  /** Resolves a path that the kustomization names to a file on disk. */
  fileNamed?(name: string): string | undefined;
}

/** A patch that someone else has written. */
interface TheirPatch {
  readonly content: unknown;
  writeAt(path: FieldPlace, update: Update): Write;
}

/** The lines that may set a field of an object which passes through these kustomizations. */
export function* writesThrough(holders: readonly Holder[], write: Write<ObjectPlace>, built: Built, tree: Tree) {
  const { object, unfilled } = built;
  const { at } = write.place;
  const inPatches = (holder: Holder, isThere: (content: unknown, path: FieldPlace) => unknown, update: Update) =>
    patchesFor(object, holder, write, tree).flatMap(({ content, writeAt }) =>
      pathsIn(content, object, at).flatMap((path) =>
        isThere(content, path) === undefined ? [] : writeAt(path, update),
      ),
    );

  // The entries and patches that set the field now.
  for (const holder of holders) {
    const { place } = holder;
    yield* imageEntryWrites(write, object, holder);
    if (place)
      for (const path of entryPaths(object, at, holder)) yield { place: within(place, ...path), update: write.update };
    yield* inPatches(holder, valueAt, write.update);
    yield* generatorWrites(write, object, holder, tree);
  }
  yield* definitionWrites(write, built, tree);

  // An environment's values belong in the patch of a release that it has already. A patch replaces a list whole, so a
  // list that is new to the patch starts with the entries that are built.
  const update: Update = (value) => write.update(value ?? valueAt(unfilled, at));
  if (write.isIndirect) for (const holder of holders) yield* inPatches(holder, locate, update);
}

function entryPaths(object: AnyObject, at: FieldPlace, { value }: Holder): FieldPlace[] {
  const [section, key = ''] = at.slice(-2).map(String);
  const indexesOf = (list: string) => listAt(value, list).map((_, i) => i);
  const paths: Record<string, FieldPlace[]> = {
    annotations: [
      ['commonMetadata', 'annotations', key],
      ['commonAnnotations', key],
    ],
    labels: [
      ['commonMetadata', 'labels', key],
      ['commonLabels', key],
      ...indexesOf('labels').map((i) => ['labels', i, 'pairs', key]),
    ],
    spec: indexesOf('replicas')
      .filter((i) => key === 'replicas' && mayBeNamed(object, textAt(value, 'replicas', i, 'name') ?? ''))
      .map((i) => ['replicas', i, 'count']),
  };
  return listAt<FieldPlace>(paths, section ?? '').filter((path) => valueAt(value, path) !== undefined);
}

/** The file from which a generator fills a key of a ConfigMap. */
function generatorWrites(
  { place, updateInside }: Write<ObjectPlace>,
  object: AnyObject,
  holder: Holder,
  tree: Tree,
): Write[] {
  if (!updateInside || object.kind !== 'ConfigMap') return [];
  return listAt(holder.value, 'configMapGenerator')
    .filter((generator) => mayBeNamed(object, textAt(generator, 'name') ?? ''))
    .flatMap((generator) => textsIn(listAt(generator, 'files')))
    .map((entry) => entry.split('='))
    .filter(([key = '']) => posix.basename(key) === place.at.at(-1))
    .flatMap((entry) => holder.fileNamed?.(entry.at(-1) ?? '') ?? [])
    .map((file) => ({ place: mainPlaceOf(file, tree), update: updateInside }));
}

/** The owner's patches that may apply to an object, starting with the one that Kustomize applies last. */
function patchesFor(
  object: AnyObject,
  { value, place, fileNamed }: Holder,
  { isPatch }: Write,
  tree: Tree,
): TheirPatch[] {
  const inText = (text: string, holder: Place | undefined): TheirPatch[] => {
    if (!holder || isPatch) return [];
    const writeAt: TheirPatch['writeAt'] = (at, update) => ({ place: holder, update: insideText(along(at, update)) });
    return [{ content: readDocument(text), writeAt }];
  };
  const inFile = (file: string): TheirPatch[] =>
    tree
      .documents(file)
      .map((content, document) => ({ content, writeAt: (at, update) => ({ place: { file, document, at }, update }) }));

  return ['patchesStrategicMerge', 'patches', 'patchesJson6902']
    .flatMap((list) =>
      listAt(value, list).flatMap((entry, i) => {
        const [name, text] =
          typeof entry === 'string' ? [entry, entry] : [textAt(entry, 'path'), textAt(entry, 'patch')];
        const file = name && fileNamed?.(name);
        const patches = file
          ? inFile(file)
          : inText(text ?? '', within(place, list, i, ...(entry === text ? [] : ['patch'])));
        return isOwnPatch(entry)
          ? []
          : patches.filter(({ content }) => mayHit(object, valueAt(entry, ['target']), content));
      }),
    )
    .reverse();
}

function mayHit(object: AnyObject, target: unknown, content: unknown): boolean {
  const [kind, name] = target
    ? [textAt(target, 'kind'), textAt(target, 'name')]
    : [textAt(content, 'kind'), textAt(content, 'metadata', 'name')];
  const isOpen = (pattern: string | undefined) => Boolean(target) && (pattern === undefined || /[*|+[(]/.test(pattern));
  return (isOpen(kind) || kind === object.kind) && (isOpen(name) || (name !== undefined && mayBeNamed(object, name)));
}

/**
 * Where a field would be inside a patch. A merge patch has the object's shape; in a JSON patch, the field is in an
 * operation's `value`.
 */
function pathsIn(content: unknown, object: AnyObject, at: FieldPlace): FieldPlace[] {
  if (!Array.isArray(content)) return [at];
  const location = locate(object, at) ?? [];
  return content
    .flatMap((operation, i) => {
      const pointer = stepsOfPointer(textAt(operation, 'path') ?? '');
      const isAbove =
        ['add', 'replace'].includes(textAt(operation, 'op') ?? '') &&
        pointer.every((step, depth) => step === String(location[depth]));
      return isAbove ? [[i, 'value', ...at.slice(pointer.length)]] : [];
    })
    .reverse();
}
