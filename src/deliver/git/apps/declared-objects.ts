import { posix } from 'node:path';
import { getOrCreate, groupBy } from '../../../core/base/collections.js';
import { kindOf } from '../../../core/kube/kinds.js';
import { listAt, textAt } from '../../../core/yaml/location.js';
import { ORIGIN_KINDS } from '../../owners/facts.js';
import type { Repository, RepositoryFile } from '../repository/repository.js';
import { KUSTOMIZATION_NAMES, mapIn } from '../tools/kustomize/kustomization.js';
import { withoutBranchCopies } from './branch-copies.js';
import type { Definition } from './definitions.js';
import { definitionsIn } from './definitions.js';

const KINDS = [...ORIGIN_KINDS, 'ConfigMap'].map((kind) => kind.split('.')[0]);
/** Only the files with such a line are parsed. */
const DECLARING = new RegExp(`^[\\s-]*["']?kind["']?: *["']?(${KINDS.join('|')})\\b`, 'm');

const indexes = new WeakMap<Repository, Map<string, Definition[]>>();

/** The apps, their sources and the ConfigMaps that the checkouts' files define, by their kind. */
export function declarationsIn(repository: Repository): Map<string, Definition[]> {
  return getOrCreate(indexes, repository, () => {
    const files = repository.yamlFiles.filter(({ file }) => DECLARING.test(String(repository.disk.read(file))));
    const all = [...new Set(files.map(({ file }) => file))].flatMap((file) => definitionsIn(file, repository.tree));
    return groupBy(withoutBranchCopies(all, repository), ({ value }) => kindOf(value));
  });
}

const patchFiles = new WeakMap<Repository, Set<string>>();

/** The files that a kustomization lists as patches. What they have looks like an object, but is only a part of one. */
export function patchFilesIn(repository: Repository): Set<string> {
  const { yamlFiles, tree } = repository;
  const listedIn = ({ artifact, path, file }: RepositoryFile) =>
    ['patches', 'patchesStrategicMerge']
      .flatMap((list) => listAt(mapIn(tree, file), list))
      .flatMap((entry) => textAt(entry) ?? textAt(entry, 'path') ?? [])
      .flatMap((name) => artifact.fileAt(posix.join(posix.dirname(path), name)) ?? []);
  const hasPatches = ({ path, file }: RepositoryFile) =>
    KUSTOMIZATION_NAMES.includes(posix.basename(path)) && tree.read(file)?.includes('patches');
  return getOrCreate(patchFiles, repository, () => new Set(yamlFiles.filter(hasPatches).flatMap(listedIn)));
}

const byName = new WeakMap<readonly Definition[], Map<string, Definition[]>>();

/** The whole objects of a kind, or those with one name. */
export function declaredIn(repository: Repository, kind: string, name?: string): Definition[] {
  const all = declarationsIn(repository).get(kind) ?? [];
  const named = () => getOrCreate(byName, all, () => groupBy(all, ({ value }) => value.metadata.name));
  return (name === undefined ? all : (named().get(name) ?? [])).filter(
    ({ place }) => !patchFilesIn(repository).has(place.file),
  );
}
