import { getOrCreate, groupBy, unique } from '../../../core/base/collections.js';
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

type Index = Map<string, Definition[]>;

const [ofWholeObjects, ofPatches] = [new WeakMap<Repository, Index>(), new WeakMap<Repository, Index>()];

/** The apps, their sources and the ConfigMaps in the patch files or in the others, by their kind. */
function indexOf(repository: Repository, inPatches: boolean): Index {
  const mayDeclare = (text: string) =>
    DECLARING.test(text) && splitDocuments(text).some((one) => DECLARING.test(one) && !OTHER_KIND.test(one));
  return getOrCreate(inPatches ? ofPatches : ofWholeObjects, repository, () => {
    const files = unique(repository.yamlFiles.map(({ file }) => file)).filter(
      (file) => patchFilesIn(repository).has(file) === inPatches && mayDeclare(String(repository.disk.read(file))),
    );
    const all = files.flatMap((file) => definitionsIn(file, repository.tree));
    return groupBy(withoutBranchCopies(all, repository), ({ value }) => kindOf(value));
  });
}

/** What the checkouts' patch files say of the objects of a kind. */
export function fragmentsIn(repository: Repository, kind: string): Definition[] {
  return indexOf(repository, true).get(kind) ?? [];
}

const patchFiles = new WeakMap<Repository, Set<string>>();

function patchFilesIn(repository: Repository): Set<string> {
  const find = () =>
    markersIn(repository).flatMap(({ tool, marker }) => tool.patchFilesOf?.(marker, repository.tree) ?? []);
  return getOrCreate(patchFiles, repository, () => new Set(find()));
}

const byName = new WeakMap<readonly Definition[], Map<string, Definition[]>>();

/** The objects of a kind that the checkouts' files define, or those with one name. */
export function declaredIn(repository: Repository, kind: string, name?: string): Definition[] {
  const all = indexOf(repository, false).get(kind) ?? [];
  const named = () => getOrCreate(byName, all, () => groupBy(all, ({ value }) => value.metadata.name));
  return name === undefined ? all : (named().get(name) ?? []);
}
