import { type AnyObject, refOf } from '../../../core/kube/identity.js';
import { entryFileOf } from '../../../memory/file-names.js';
import type { Reversal } from '../../../memory/memory.js';
import { isSameSlot } from '../../../memory/reversals.js';
import { linesAt } from '../repository/git.js';

export function editsIn(reversals: readonly Reversal[]): number {
  return reversals.reduce((sum, { through = [] }) => sum + 1 + through.length, 0);
}

/** How many edits of the undone fields the record had at a commit. Of clusters that share a file, the highest count. */
export function recordedEditsAt(commit: string, folder: string, live: AnyObject, undone: readonly Reversal[]): number {
  const isUndone = (one: Reversal) =>
    one.undo !== 'over' && undone.some((other) => other.policy === one.policy && isSameSlot(other, one));
  const counts = linesAt(folder, commit, entryFileOf(refOf(live))).map((line) => {
    try {
      return editsIn(JSON.parse(line).reversals.filter(isUndone));
    } catch {
      // This line of the record has no reversals, or was committed with a merge conflict.
      return 0;
    }
  });
  return Math.max(0, ...counts);
}
