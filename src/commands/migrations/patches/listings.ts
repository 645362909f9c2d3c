import { basename, dirname, resolve } from 'node:path';
import type { State } from '../../../cluster/state/state.js';
import { isInside, portableRelative } from '../../../core/base/paths.js';
import type { AnyObject } from '../../../core/kube/identity.js';
import { nameOf } from '../../../core/kube/identity.js';
import { kindOf } from '../../../core/kube/kinds.js';
import { mainIndexOf } from '../../../core/yaml/documents.js';
import { listAt, textsIn } from '../../../core/yaml/location.js';
import { APP_KINDS } from '../../../deliver/controllers/catalog.js';
import type { Repository } from '../../../deliver/git/repository/repository.js';
import type { Edit, Tree } from '../../../deliver/git/repository/tree.js';
import { KUSTOMIZATION_NAMES, mapIn } from '../../../deliver/git/tools/kustomize/kustomization.js';
import { deployingAppOf } from '../../../deliver/owners/app-finder.js';
import type { Site } from '../../../deliver/owners/site.js';
import type { SourceEntry } from '../../../policy/settings/settings.js';

/** A line under `transformers` in a kustomization, which lists a folder that 0.1.0 has generated. */
export interface TransformerListing {
  readonly file: string;
  readonly line: string;
  readonly cluster: string;
  /** From the cluster's output: `patches/<owner>`. */
  readonly folder: string;
}

export const PATCHES = 'patches';

/** `home` is the folder with the clusters' outputs. */
export function listingsIn(repository: Repository, home: string): TransformerListing[] {
  const { disk, tree } = repository;
  if (!disk.list(home).some((cluster) => disk.find(resolve(home, cluster, PATCHES)))) return [];
  return repository.yamlFiles
    .filter(({ file }) => KUSTOMIZATION_NAMES.includes(basename(file)) && tree.read(file)?.includes(`${PATCHES}/`))
    .flatMap(({ file }) =>
      textsIn(listAt(mapIn(tree, file), 'transformers')).flatMap((line) => {
        const target = resolve(dirname(file), line);
        const [cluster = '', top, owner] = portableRelative(home, target).split('/');
        return isInside(target, home) && top === PATCHES && owner
          ? [{ file, line, cluster, folder: `${PATCHES}/${owner}` }]
          : [];
      }),
    );
}

/** The edit that takes these listings out of a kustomization. */
export function unlisting(file: string, listings: readonly TransformerListing[], tree: Tree): Edit {
  const update = (transformers: unknown) => {
    const others = listAt(transformers).filter(
      (line) => !listings.some((one) => one.file === file && one.line === line),
    );
    return others.length > 0 ? others : undefined;
  };
  return { file, document: mainIndexOf(tree.documents(file)), at: ['transformers'], update };
}

/**
 * A snapshot of 0.1.0 does not say where an app's files are. A listed folder has the name of its app, so the listing
 * does. An app that the state never mentions gets no entry, or it would pass for a pipeline.
 */
export function sourcesImpliedBy(
  listings: readonly TransformerListing[],
  repository: Repository,
  state: State,
  siteWith: (sources: readonly SourceEntry[]) => Site,
): SourceEntry[] {
  if (listings.length === 0) return [];
  const entries = listings.map(({ file, folder }) => ({
    owner: basename(folder),
    path: repository.nameOf(dirname(file)),
  }));
  const site = siteWith(entries);
  const isApp = (object: AnyObject) => APP_KINDS.some(({ kind }) => kind === kindOf(object));
  const names = new Set(state.objects.flatMap((one) => [deployingAppOf(one, site)?.name, isApp(one) && nameOf(one)]));
  return entries.filter(({ owner }) => names.has(owner));
}
