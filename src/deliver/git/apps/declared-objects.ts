import { getOrCreate, groupBy } from '../../../core/base/collections.js';
import { kindOf } from '../../../core/kube/kinds.js';
import { ORIGIN_KINDS } from '../../owners/facts.js';
import type { Repository } from '../repository/repository.js';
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
    return groupBy(all, ({ value }) => kindOf(value));
  });
}
