import { posix } from 'node:path';
import { groupBy, unique } from '../../../../core/base/collections.js';
import type { JsonObject } from '../../../../core/base/json.js';
import { own } from '../../../../core/base/json.js';
import { picomatch } from '../../../../core/base/libraries.js';
import { listAt, mapAt, textAt, textsIn, valueAt } from '../../../../core/yaml/location.js';
import { findBranch } from '../../../git/apps/locate.js';
import type { Declaration, Placed } from '../../../git/apps/place.js';
import { mainPlaceOf, partAt, UNREAD } from '../../../git/apps/place.js';
import type { Surroundings } from '../../../git/apps/surroundings.js';
import type { ParameterLookup } from './template.js';
import { fillTemplate } from './template.js';

/** Some parameters of one app, and where they are written, if anywhere. */
export interface ParameterSet extends Placed<JsonObject> {
  /** Git does not have these, as for a cluster or a pull request. */
  readonly isUnknown?: boolean;
}

/** All the parameters of one app. Of two with one name, the first counts. */
export type SetElement = readonly ParameterSet[];

export const UNKNOWN_ELEMENT: SetElement = [{ value: {}, isUnknown: true }];

/** The parameters that have a name, and its location in them. */
export interface FoundParameter {
  readonly parameters: ParameterSet;
  readonly at: readonly string[];
}

export function findParameter(element: SetElement, name: string): FoundParameter | undefined {
  return element
    .flatMap((parameters) => [[name], name.split('.')].map((at) => ({ parameters, at })))
    .find(({ parameters, at }) => valueAt(parameters.value, at) !== undefined);
}

export function lookupIn(element: SetElement): ParameterLookup {
  return (name) => {
    const found = findParameter(element, name);
    if (found) return valueAt(found.parameters.value, found.at);
    return element.some(({ isUnknown }) => isUnknown) ? UNREAD : undefined;
  };
}

/** One element for each app of a set. Without `around`, no file is read. */
export function elementsOf(set: Declaration, around?: Surroundings): SetElement[] {
  return childrenOf(partAt(set, 'spec')).flatMap((generator) => generate(generator, [], around));
}

function childrenOf(parent: Placed<JsonObject>): Placed<JsonObject>[] {
  return listAt(parent.value, 'generators').map((_, i) => partAt(parent, 'generators', i));
}

/** `outer` is what the first generator of a matrix has given, which the second may refer to. */
function generate(generator: Placed<JsonObject>, outer: SetElement, around?: Surroundings): SetElement[] {
  const type = Object.keys(generator.value).find((key) => key !== 'selector') ?? '';
  const own = partAt(generator, type);
  const children = childrenOf(own);
  const [first, second] = children;
  if (type === 'matrix' && first && second)
    return generate(first, outer, around).flatMap((one) =>
      generate(second, [...outer, ...one], around).map((two) => [...one, ...two]),
    );
  if (type === 'merge')
    return merged(
      children.map((child) => generate(child, outer, around)),
      textsIn(own.value.mergeKeys),
    );
  if (type === 'list' && !own.value.elementsYaml)
    return listAt(own.value, 'elements').map((_, i) => [partAt(own, 'elements', i)]);
  const elements =
    type === 'git' && around ? fromGit(mapAt(fillTemplate(own.value, lookupIn(outer))), around) : [UNKNOWN_ELEMENT];
  const { values } = own.value;
  return elements.map((element) =>
    values ? [...element, { value: { values: fillTemplate(values, lookupIn(element)) }, place: own.place }] : element,
  );
}

/** A later generator overrides the elements of the first that have the same values under `keys`. */
function merged([base = [], ...later]: SetElement[][], keys: readonly string[]): SetElement[] {
  const idOf = (element: SetElement) => JSON.stringify(keys.map(lookupIn(element)));
  const isUnknown = (element: SetElement) => idOf(element).includes(UNREAD);
  if (base.some(isUnknown)) return later.flat().map((element) => [...element, ...UNKNOWN_ELEMENT]);
  if (later.flat().some(isUnknown)) return [UNKNOWN_ELEMENT];
  const overrides = groupBy(later.flat().reverse(), idOf);
  return base.map((element) => [...(overrides.get(idOf(element)) ?? []).flat(), ...element]);
}

function fromGit(generator: JsonObject, around: Surroundings): SetElement[] {
  const checkout = findBranch({ url: textAt(generator, 'repoURL'), revision: textAt(generator, 'revision') }, around);
  if (!checkout || textsIn([generator.files, generator.directories]).some((path) => path.includes(UNREAD)))
    return [UNKNOWN_ELEMENT];
  const artifact = around.repository.artifactOf(checkout.top);
  const prefix = textAt(generator, 'pathParamPrefix');
  const folders = chosen(listAt(generator, 'directories'), false, (base) =>
    unique(artifact.filesUnder(base).flatMap(foldersAbove)),
  );
  // In a pattern of files a star matches slashes too, unless Argo CD is set up otherwise.
  const paths = chosen(listAt(generator, 'files'), true, (base) =>
    artifact.fileAt(base) ? [base] : artifact.filesUnder(base),
  );
  const ofFiles = paths.flatMap((path) => {
    const file = artifact.fileAt(path) ?? '';
    const place = mainPlaceOf(file, around.tree);
    const value = around.tree.documents(file)[place.document];
    const places = Array.isArray(value) ? value.map((_, i) => [i]) : [[]];
    const ofPath = pathParameters(posix.dirname(path), prefix, posix.basename(path));
    return places.map((at) => [ofPath, partAt({ value, place }, ...at)]);
  });
  return [...folders.map((folder) => [pathParameters(folder, prefix)]), ...ofFiles];
}

function foldersAbove(path: string): string[] {
  const folder = posix.dirname(path);
  return folder === '.' ? [] : [folder, ...foldersAbove(folder)];
}

function chosen(rules: readonly unknown[], bash: boolean, pathsUnder: (base: string) => string[]): string[] {
  const patterns = (isExcluded: boolean) =>
    rules.flatMap((rule) => (Boolean(own(rule, 'exclude')) === isExcluded ? (textAt(rule, 'path') ?? []) : []));
  const fits = (path: string, pattern: string) => picomatch().isMatch(path, pattern, { bash, dot: true });
  const paths = patterns(false).flatMap((pattern) =>
    pathsUnder(picomatch().scan(pattern).base || '.').filter((path) => fits(path, pattern)),
  );
  return unique(paths).filter((path) => !patterns(true).some((pattern) => fits(path, pattern)));
}

/** They have both the names of Go's templates and the older ones. */
function pathParameters(folder: string, prefix: string | undefined, filename?: string): ParameterSet {
  const normalized = (name = '') =>
    name
      .toLowerCase()
      .replace(/[^a-z0-9.-]/g, '-')
      .replace(/^[.-]+|[.-]+$/g, '');
  const [segments, basename] = [folder.split('/'), posix.basename(folder)];
  const named = {
    path: folder,
    segments,
    basename,
    filename,
    basenameNormalized: normalized(basename),
    filenameNormalized: normalized(filename),
  };
  const top = prefix ? `${prefix}.path` : 'path';
  return {
    value: Object.fromEntries([
      [top, folder],
      ...Object.entries(named).map(([key, value]) => [`${top}.${key}`, value]),
      ...segments.map((segment, i) => [`${top}[${i}]`, segment]),
    ]),
  };
}
