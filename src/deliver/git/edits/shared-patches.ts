import { groupBy } from '../../../core/base/collections.js';
import { equal } from '../../../core/base/json.js';
import { getField } from '../../../core/kube/field-path.js';
import { filesOfLineage } from '../apps/readers.js';
import type { Prover } from '../proof/proof.js';
import type { Request } from '../proof/wish.js';
import type { Tree } from '../repository/tree.js';
import type { Grant } from './editor.js';
import { patchEditor } from './patch.js';

/**
 * One patch may give several objects a value, and which of them gets the edit depends on the order of the search. This
 * credits the others with that edit too, so that their records say the same in every run.
 */
export async function withSharedPatches(
  grants: ReadonlyMap<Request, Grant>,
  unpatched: Tree,
  tree: Tree,
  { renderer, readers }: Prover,
): Promise<Map<Request, Grant>> {
  const patches = [...grants].filter(([, { route }]) => route === patchEditor.route);
  const byFile = groupBy(patches, ([, { edit }]) => edit?.file);
  const shared = (byFile.get(undefined) ?? []).map(async ([{ place, path }]) => {
    const [before, after] = await Promise.all(
      [unpatched, tree].map(async (files) => (await renderer.build(place.app, files)).objects.get(place.id)?.object),
    );
    // An edit of the source may have given it the value, and then it has no patch.
    if (equal(getField(before, path), getField(after, path))) return undefined;
    const candidates = filesOfLineage(place.app, readers).flatMap((file) => byFile.get(file) ?? []);
    const likeness = ([other]: [Request, Grant]) =>
      4 * Number(equal(other.path.at(-1), path.at(-1))) +
      2 * Number(other.place.id === place.id) +
      Number(other.place.app === place.app);
    return candidates.toSorted((a, b) => likeness(b) - likeness(a))[0]?.[1];
  });
  const givers = await Promise.all(shared);
  const credited = (byFile.get(undefined) ?? []).map(([request, grant], i) => [request, givers[i] ?? grant] as const);
  return new Map([...grants, ...credited]);
}
