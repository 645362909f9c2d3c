import { definitionsIn } from '../../apps/definitions.js';
import type { DirectoryPart } from '../../apps/origin.js';
import { withoutSecrets } from '../../build/objects.js';
import { BuildFailure } from '../../build/programs.js';
import type { Tools } from '../../build/tools.js';
import type { Tree } from '../../repository/tree.js';
import type { Rendered } from '../kustomize/build.js';

export function renderDirectory({ files }: DirectoryPart, tree: Tree, { repository }: Tools): Rendered[] {
  return files.flatMap((file) => {
    const content = tree.read(file) ?? Buffer.alloc(0);
    if (content.includes('+argocd:skip-file-rendering')) return [];
    // A folder may hold other YAML too, and only a broken manifest fails the app.
    if (
      tree.documents(file).includes(undefined) &&
      ['apiVersion', 'kind', 'metadata'].every((key) => content.includes(key))
    )
      throw new BuildFailure(`${repository.nameOf(file)} is a template, or is not valid YAML`, true);
    return definitionsIn(file, tree).map(({ value }) => ({ object: withoutSecrets(value), file }));
  });
}
