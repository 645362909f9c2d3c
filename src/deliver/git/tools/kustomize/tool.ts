import { posix } from 'node:path';
import type { JsonObject } from '../../../../core/base/json.js';
import { mainIndexOf } from '../../../../core/yaml/documents.js';
import { listAt, mapAt, textAt } from '../../../../core/yaml/location.js';
import type { Placed } from '../../apps/place.js';
import type { Artifact } from '../../repository/artifact.js';
import type { Tree } from '../../repository/tree.js';
import type { Tool } from '../tool.js';
import { inputsOf, KUSTOMIZATION_NAMES, mapIn, readKustomization } from './kustomization.js';
import { patchRewriteFor } from './operations.js';
import type { KustomizePart } from './part.js';
import { kustomizeSlots } from './patch-slots.js';
import { renderKustomize } from './render.js';
import type { Holder } from './setters.js';
import { writesThrough } from './setters.js';

/** `kustomization` is as the controller runs it, with what the app's `overrides` add. */
export function kustomizePart(
  artifact: Artifact,
  tree: Tree,
  folder: string,
  kustomization: JsonObject,
  overrides: readonly Placed<JsonObject>[] = [],
): KustomizePart {
  const inputs = inputsOf(artifact, tree, folder, kustomization);
  const files = artifact.filesAt(inputs.paths);
  const forcedNamespace = textAt(kustomization, 'namespace');
  return { tool: kustomizeTool, files, forcedNamespace, artifact, folder, kustomization, overrides, ...inputs };
}

export const kustomizeTool: Tool<KustomizePart> = {
  render: renderKustomize,
  sourceWrites: (write, built, { tree }) => writesThrough(holdersOf(built.part, tree), write, built, tree),
  patchWrites: (write, built, { tree }) => kustomizeSlots(built, patchRewriteFor(write, built), tree),
  markers: KUSTOMIZATION_NAMES,
  entryPart({ artifact, tree, path, file, folder }) {
    const own =
      (!file || KUSTOMIZATION_NAMES.includes(posix.basename(path))) && readKustomization(artifact, folder, tree);
    return own ? kustomizePart(artifact, tree, folder, own) : undefined;
  },
  basesOf({ artifact, path, file }, tree) {
    const kustomization = mapIn(tree, file);
    return kustomization.kind === 'Component'
      ? []
      : kustomizePart(artifact, tree, posix.dirname(path), kustomization).files;
  },
  patchFilesOf: ({ artifact, path, file }, tree) =>
    (tree.read(file)?.includes('patches') ? ['patches', 'patchesStrategicMerge'] : [])
      .flatMap((list) => listAt(mapIn(tree, file), list))
      .flatMap((entry) => textAt(entry) ?? textAt(entry, 'path') ?? [])
      .flatMap((name) => artifact.fileAt(posix.dirname(path), name) ?? []),
};

/** The app's overrides and every kustomization that it reads, starting with the one that Kustomize applies last. */
function holdersOf({ kustomizations, artifact, overrides }: KustomizePart, tree: Tree): Holder[] {
  const files = kustomizations.map((path) => {
    const file = artifact.fileAt(path) ?? '';
    const document = mainIndexOf(tree.drafts(file));
    const fileNamed = (name: string) => artifact.fileAt(posix.dirname(path), name);
    return { value: mapAt(tree.drafts(file)[document]), place: { file, document, at: [] }, fileNamed };
  });
  return [...overrides, ...files];
}
