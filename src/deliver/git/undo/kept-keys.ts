import { versionMoves } from '../../../cluster/store/version-moves.js';
import { equal } from '../../../core/base/json.js';
import { formatPath } from '../../../core/kube/field-path.js';
import { isTolerationsPath } from '../../../core/kube/tolerations.js';
import { withoutAdditions } from '../../../core/yaml/additions.js';
import { editable } from '../../../core/yaml/editor.js';
import { hasValue } from '../../../memory/reversals.js';
import type { Renderer } from '../build/renderer.js';
import type { GitCorrection } from '../correction/git-correction.js';
import { shiftsBetween } from '../proof/shifts.js';
import type { Request } from '../proof/wish.js';
import type { Edit, Tree } from '../repository/tree.js';

/** Tells of a key that an undo could not take out of its file, unless removing it by hand would do harm. */
export async function keptKeyNotes(
  { added, path, edit, file }: Request & { readonly edit: Edit; readonly file: string },
  correction: GitCorrection,
  tree: Tree,
  renderer: Renderer,
): Promise<string[]> {
  if (added?.file !== file || isTolerationsPath(path)) return [];
  const [update, document] = [withoutAdditions(added.additions), tree.documents(edit.file)[edit.document]];
  if (equal(update(document), document)) return [];
  const without = editable(() => tree.with([{ file: edit.file, document: edit.document, at: [], update }]));
  if (without && (await isNeeded(correction, tree, without, renderer))) return [];
  return [
    `The key for ${formatPath(path)} stays in ${file}, since without it the app would not get the old value now. Remove it once the undo is over.`,
  ];
}

/** Whether a database would go back without the key, or the object lose the value of a policy that is not undone. */
async function isNeeded({ app, target, wish }: GitCorrection, tree: Tree, without: Tree, renderer: Renderer) {
  const others = (target.reversals ?? []).filter(({ undo }) => !undo);
  const shifts = shiftsBetween(await renderer.build(app, tree), await renderer.build(app, without));
  return shifts.some(({ id, before, after }) => {
    if (!before || !after) return false;
    const isOwn = id === wish.id;
    const moves = versionMoves(before.object, after.object, isOwn ? target.operated : undefined);
    const isLost = others.some((one) => hasValue(before.object, one, one.to) && !hasValue(after.object, one, one.to));
    return moves.some(({ order }) => order === 'older') || (isOwn && isLost);
  });
}
