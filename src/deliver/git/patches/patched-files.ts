import { join } from 'node:path';
import { unique } from '../../../core/base/collections.js';
import { PATCH_COMMENT, vacate } from '../repository/own-patches.js';
import type { Repository } from '../repository/repository.js';
import type { Edit, Tree } from '../repository/tree.js';

/** The files that have a patch of ours. */
export function patchedFilesIn({ yamlFiles, tree }: Repository): string[] {
  return unique(yamlFiles.map(({ file }) => file)).filter((file) => tree.read(file)?.includes(PATCH_COMMENT));
}

export function hasPatch(name: string, tree: Tree): boolean {
  return Boolean(tree.read(join(tree.root, name))?.includes(PATCH_COMMENT));
}

/** The edits that empty our patches in a file. */
export function vacating(file: string, tree: Tree): Edit[] {
  return tree
    .documents(file)
    .flatMap((value, document) =>
      JSON.stringify(value ?? null).includes(PATCH_COMMENT) ? [{ file, document, at: [], update: vacate }] : [],
    );
}
