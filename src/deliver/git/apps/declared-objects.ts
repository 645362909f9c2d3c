import { groupBy, lazy, perObject, unique } from '../../../core/base/collections.js';
import { kindOf } from '../../../core/kube/kinds.js';
import { splitDocuments } from '../../../core/yaml/documents.js';
import { ORIGIN_KINDS } from '../../owners/facts.js';
import type { Repository } from '../repository/repository.js';
import { markersIn } from '../tools/catalog.js';
import { withoutBranchCopies } from './branch-copies.js';
import type { Definition } from './definitions.js';
import { definitionsIn } from './definitions.js';

const KINDS = [...ORIGIN_KINDS, 'ConfigMap'].map((kind) => kind.split('.')[0]);
/** Only the files with such a line are parsed. */
const DECLARING = new RegExp(`^[\\s-]*["']?kind["']?: *["']?(${KINDS.join('|')})\\b`, 'm');
/** A document of another kind may mention ours, as the definitions of Flux's own kinds do at great length. */
const OTHER_KIND = new RegExp(`^kind: *["']?(?!(${KINDS.join('|')}|\\w*List)\\b)\\w`, 'm');

function mayDeclare(text: string): boolean {
  return DECLARING.test(text) && splitDocuments(text).some((one) => DECLARING.test(one) && !OTHER_KIND.test(one));
}

/** The apps, their sources and the ConfigMaps of a repository, by their kind. Those in patch files are only fragments. */
const indexOf = perObject((repository: Repository) => {
  const { yamlFiles, disk, tree } = repository;
  const patches = new Set(markersIn(repository).flatMap(({ tool, marker }) => tool.patchFilesOf?.(marker, tree) ?? []));
  const index = (inPatches: boolean) => {
    const all = unique(yamlFiles.map(({ file }) => file))
      .filter((file) => patches.has(file) === inPatches && mayDeclare(String(disk.read(file))))
      .flatMap((file) => definitionsIn(file, tree));
    return groupBy(withoutBranchCopies(all, repository), ({ value }) => kindOf(value));
  };
  return { whole: lazy(() => index(false)), fragments: lazy(() => index(true)) };
});

/** What the checkouts' patch files say of the objects of a kind. */
export function fragmentsIn(repository: Repository, kind: string): Definition[] {
  return indexOf(repository).fragments().get(kind) ?? [];
}

const byName = perObject((all: readonly Definition[]) => groupBy(all, ({ value }) => value.metadata.name));

/** The objects of a kind that the checkouts' files define, or those with one name. */
export function declaredIn(repository: Repository, kind: string, name?: string): Definition[] {
  const all = indexOf(repository).whole().get(kind) ?? [];
  return name === undefined ? all : (byName(all).get(name) ?? []);
}
