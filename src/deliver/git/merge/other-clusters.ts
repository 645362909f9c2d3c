import { unique } from '../../../core/base/collections.js';
import { listOf } from '../../../core/base/words.js';
import { appKindOf } from '../../controllers/catalog.js';
import type { App } from '../apps/app.js';
import { lineageOf, nameOfApp } from '../apps/app.js';
import { isSameApp } from '../apps/declaration.js';
import { declaredIn } from '../apps/declared-objects.js';
import type { Builder } from '../proof/affected.js';
import type { Tree } from '../repository/tree.js';

/**
 * Tells of the overlays that belong to no known app, and build on the declaration of this app or of one above it. A
 * cluster without a snapshot may then run the same app. Its overlay may also patch the app to read other files, so this
 * is no hold.
 */
export async function otherClustersNote(
  app: App,
  tree: Tree,
  { renderer, readers }: Builder,
): Promise<string | undefined> {
  const { repository } = renderer;
  const edited = new Set(tree.differingFrom(repository.tree));
  // The edits of a release are in the files of its parent.
  if (app.ref && appKindOf(app.ref).isDeclarationOnly) return undefined;
  const { parts } = await renderer.originOf(app, tree);
  if (!parts.some(({ files }) => files.some((file) => edited.has(file)))) return undefined;
  for (const one of lineageOf(app)) {
    const { ref } = one;
    if (!ref?.facts) return undefined;
    // A declaration with a variable or a patch in its path reads other files in another cluster.
    const written = declaredIn(repository, ref.kind, ref.name).filter(
      ({ value, place }) =>
        isSameApp(ref, value) && readers.appsOf(place.file).some((reader) => lineageOf(one).includes(reader)),
    );
    if (written.length === 0) return undefined;
    const others = unique(written.flatMap(({ place }) => readers.strangersOf(place.file)));
    if (others.length > 0)
      return `Another cluster may get the edits of ${nameOfApp(app)} unchecked, since ${nameOfApp(one)} is also deployed through ${listOf(others.map((file) => repository.nameOf(file)))}. Take a snapshot of each cluster that runs it.`;
  }
  return undefined;
}
