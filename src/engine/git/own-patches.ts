import { basename, dirname, join, resolve } from 'node:path';
import { unique } from '../../core/base/collections.js';
import { isInside, portableRelative } from '../../core/base/paths.js';
import { mainIndexOf } from '../../core/yaml/documents.js';
import { listAt, textsIn } from '../../core/yaml/location.js';
import { PATCH_COMMENT, vacate } from '../../deliver/git/repository/own-patches.js';
import type { Repository } from '../../deliver/git/repository/repository.js';
import type { Edit, Tree } from '../../deliver/git/repository/tree.js';
import { KUSTOMIZATION_NAMES, mapIn } from '../../deliver/git/tools/kustomize/kustomization.js';
import type { SourceEntry } from '../../policy/settings/settings.js';

/** A line of a kustomization that lists a folder of generated transformers, which format 1 of the output has. */
export interface Listing {
  readonly file: string;
  readonly line: string;
  readonly cluster: string;
  /** From the cluster's output: `patches/<owner>`. */
  readonly folder: string;
}

/** `out` is the folder with the clusters' outputs. */
export function listingsIn(repository: Repository, tree: Tree, out: string): Listing[] {
  return repository.yamlFiles
    .filter(({ file }) => KUSTOMIZATION_NAMES.includes(basename(file)) && tree.read(file)?.includes('patches/'))
    .flatMap(({ file }) =>
      textsIn(listAt(mapIn(tree, file), 'transformers')).flatMap((line) => {
        const target = resolve(dirname(file), line);
        const [cluster = '', patches, owner] = portableRelative(out, target).split('/');
        return isInside(target, out) && patches === 'patches' && owner
          ? [{ file, line, cluster, folder: `patches/${owner}` }]
          : [];
      }),
    );
}

/** The folder has its owner's name, so its listing says where that app is, even if the state does not. */
export function impliedEntry({ file, folder }: Listing, repository: Repository): SourceEntry {
  return { owner: basename(folder), path: repository.nameOf(dirname(file)), isImplied: true };
}

/** The files that have a patch of ours, or list a folder of them. */
export function patchedFilesIn(repository: Repository, listings: readonly Listing[]): string[] {
  const marked = repository.yamlFiles
    .map(({ file }) => file)
    .filter((file) => repository.disk.read(file)?.includes(PATCH_COMMENT));
  return unique([...marked, ...listings.map(({ file }) => file)]);
}

export function hasPatch(name: string, repository: Repository, tree: Tree): boolean {
  return Boolean(tree.read(join(repository.root, name))?.includes(PATCH_COMMENT));
}

/** The edits that take all that is ours out of a file. */
export function vacating(file: string, listings: readonly Listing[], tree: Tree): Edit[] {
  const documents = tree.documents(file);
  const lines = listings.filter((listing) => listing.file === file).map(({ line }) => line);
  const unlist = (value: unknown) => {
    const others = listAt<string>(value).filter((line) => !lines.includes(line));
    return others.length > 0 ? others : undefined;
  };
  return [
    ...documents.flatMap((value, document) =>
      JSON.stringify(value ?? null).includes(PATCH_COMMENT) ? [{ file, document, at: [], update: vacate }] : [],
    ),
    ...(lines.length > 0 ? [{ file, document: mainIndexOf(documents), at: ['transformers'], update: unlist }] : []),
  ];
}
