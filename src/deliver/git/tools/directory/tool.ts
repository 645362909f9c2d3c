import { posix } from 'node:path';
import type { JsonObject } from '../../../../core/base/json.js';
import { definitionsIn } from '../../apps/definitions.js';
import type { Placed } from '../../apps/place.js';
import { withoutSecrets } from '../../build/objects.js';
import { BuildFailure } from '../../build/programs.js';
import type { Toolbox } from '../../build/toolbox.js';
import type { Tree } from '../../repository/tree.js';
import { patchRewriteFor } from '../kustomize/operations.js';
import { overrideSlots } from '../kustomize/patch-slots.js';
import type { Part, Rendered, Tool } from '../tool.js';
import { definitionWrites } from './definition-writes.js';

interface DirectoryPart extends Part {
  /** Where the app can have patches. Flux makes up a kustomization for a folder that has none. */
  readonly overrides: readonly Placed<JsonObject>[];
  /** The controller passes over a file that has this text. */
  readonly skipMark?: string;
}

/** Plain manifests, which are applied as they are. */
export function directoryPart(
  files: readonly string[],
  { overrides = [], skipMark }: Partial<Pick<DirectoryPart, 'overrides' | 'skipMark'>> = {},
): DirectoryPart {
  return { tool: directoryTool, files, overrides, skipMark };
}

export const directoryTool: Tool<DirectoryPart> = {
  render,
  sourceWrites: (write, built, { tree }) => definitionWrites(write, built, tree),
  patchWrites: (write, built) => overrideSlots(built.object, built.part.overrides, patchRewriteFor(write, built)),
  markers: [],
  entryPart({ repository, artifact, file, folder, isMarked }) {
    if (file) return directoryPart([file]);
    const isShown = (path: string) => !/^(\.|node_modules$)/.test(posix.basename(path));
    const all = artifact.filesUnder(folder, (inner) => isShown(inner) && !isMarked(inner));
    const files = artifact.filesAt(all.filter((path) => isShown(path) && /\.(ya?ml|json)$/.test(path)));
    return directoryPart(files.filter((one) => repository.isEditable(one)));
  },
};

async function render({ files, skipMark }: DirectoryPart, tree: Tree, { repository }: Toolbox): Promise<Rendered[]> {
  return files.flatMap((file) => {
    const content = tree.read(file) ?? Buffer.alloc(0);
    if (skipMark && content.includes(skipMark)) return [];
    // A folder may hold other YAML too, and only a broken manifest fails the app.
    if (
      tree.documents(file).includes(undefined) &&
      ['apiVersion', 'kind', 'metadata'].every((key) => content.includes(key))
    )
      throw new BuildFailure(`${repository.nameOf(file)} is a template, or is not valid YAML`, true);
    return definitionsIn(file, tree).map(({ value }) => ({ object: withoutSecrets(value), file }));
  });
}
