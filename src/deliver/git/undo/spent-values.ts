import { equal } from '../../../core/base/json.js';
import { editable } from '../../../core/yaml/editor.js';
import type { AddedValue } from '../patches/added-values.js';
import { areIn, removalOf, reversalsOfTarget } from '../patches/added-values.js';
import { isOurs } from '../patches/hidden.js';
import type { WatchedObject } from '../patches/watch.js';
import { chartObjectOf } from '../patches/watch.js';
import type { Prover } from '../proof/proof.js';
import { prove } from '../proof/proof.js';
import type { Tree } from '../repository/tree.js';

/**
 * An undo has to leave a key, with the old value, while a lower layer gives another. This takes out those that change
 * nothing any more, as after that layer has been undone too.
 */
export async function withoutSpentValues(
  watches: readonly WatchedObject[],
  start: Tree,
  prover: Prover,
): Promise<Tree> {
  let tree = start;
  for (const { subject, values } of watches) {
    const reversals = reversalsOfTarget(subject.target);
    const isUndone = ({ path }: AddedValue) => reversals.every((one) => one.undo || !equal(one.path, path));
    for (const { value } of values) {
      if (!value.added.below || !isUndone(value) || !areIn(value.added, tree)) continue;
      const committed = chartObjectOf(subject, await prover.renderer.build(subject.app, tree));
      const from = tree;
      const to = editable(() => from.with([removalOf(value.added, from)]));
      if (!to || !committed || !isOurs(value, { committed, reversals })) continue;
      const faults = await prove({ from, to, requests: [] }, { ...prover, wishes: new Map() });
      if (faults.length === 0) tree = to;
    }
  }
  return tree;
}
