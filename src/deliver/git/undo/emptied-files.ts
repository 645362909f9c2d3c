import type { Tree } from '../repository/tree.js';
import type { Workshop } from '../workshop.js';

/** Deletes the files that the edits have emptied, such as a values file that we created, if all their readers can do without. */
export async function withoutEmptiedFiles(tree: Tree, { renderer, readers }: Workshop): Promise<Tree> {
  const isOptional = async (file: string) => {
    const origins = await Promise.all(readers.appsOf(file).map((app) => renderer.originOf(app, tree)));
    return origins.every(({ optionalFiles }) => optionalFiles.includes(file)) && readers.strangersOf(file).length === 0;
  };
  const emptied = tree.differingFrom(renderer.repository.tree).filter((file) => tree.read(file)?.length === 0);
  const verdicts = await Promise.all(emptied.map(isOptional));
  return tree.without(emptied.filter((_, i) => verdicts[i]));
}
