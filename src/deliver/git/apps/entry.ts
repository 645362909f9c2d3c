import { posix } from 'node:path';
import { isInside } from '../../../core/base/paths.js';
import type { AnyObject } from '../../../core/kube/identity.js';
import { kindOf } from '../../../core/kube/kinds.js';
import type { SourceEntry } from '../../../policy/settings/settings.js';
import { appKindOf } from '../../controllers/catalog.js';
import type { Repository } from '../repository/repository.js';
import type { Tree } from '../repository/tree.js';
import { TOOLS } from '../tools/catalog.js';
import { definitionsIn } from './definitions.js';
import { type Origin, partOrMissing } from './origin.js';
import type { Surroundings } from './surroundings.js';

/** An app as its entry under `sources` describes it. */
export function entryOrigin(entry: SourceEntry, around: Surroundings): Origin {
  const { ref, metIn } = around.app;
  const kind = ref && appKindOf(ref);
  const installation = kind?.installationOf(ref?.facts);
  const namespace = installation?.namespace ?? metIn ?? (kind?.isDeclarationOnly ? ref?.namespace : undefined);
  const release = installation?.release ?? ref?.name ?? around.app.release ?? posix.basename(entry.owner ?? 'release');
  const found = entryPartOf(entry, around.repository, around.tree);
  const part =
    typeof found === 'function'
      ? partOrMissing(around, () => found({ release, namespace: namespace ?? 'default', around }))
      : found;
  return { parts: [part], namespace, unread: around.unread };
}

/** Whether a file is the entry's, or lies in its folder. */
export function isUnderEntry(file: string, { path }: SourceEntry, repository: Repository): boolean {
  return isInside(file, repository.disk.find(posix.join(repository.top, repository.fromTop(path)))?.path ?? '\0');
}

export function entryDefines(entry: SourceEntry, object: AnyObject, repository: Repository): boolean {
  const { name, namespace } = object.metadata;
  const part = entryPartOf(entry, repository, repository.tree);
  if (typeof part === 'function') return false;
  const forced = namespace ? part.forcedNamespace : undefined;
  return part.files
    .flatMap((file) => definitionsIn(file, repository.tree))
    .some(
      ({ value }) =>
        kindOf(value) === kindOf(object) &&
        value.metadata.name === name &&
        (forced ?? value.metadata.namespace ?? namespace) === namespace,
    );
}

function entryPartOf(entry: SourceEntry, repository: Repository, tree: Tree) {
  const artifact = repository.artifactOf(repository.top);
  const path = repository.fromTop(entry.path);
  const file = artifact.fileAt(path);
  const isMarked = (folder: string) =>
    TOOLS.some(({ markers }) => markers.some((name) => artifact.fileAt(folder, name)));
  const source = { entry, repository, tree, artifact, path, file, folder: file ? posix.dirname(path) : path, isMarked };
  for (const tool of TOOLS) {
    const part = tool.entryPart(source);
    if (part) return part;
  }
  throw new Error(`no tool takes the source ${entry.path}`);
}
