import { join } from 'node:path';
import { formatPath } from '../../../core/kube/field-path.js';
import { byPolicies, type Finding } from '../../../core/plan/plan.js';
import { usesManifest } from '../../../core/plan/routes.js';
import { walk } from '../../../core/yaml/location.js';
import type { Memory, Reversal } from '../../../memory/memory.js';
import type { Tree } from '../repository/tree.js';

/**
 * The edits for an object that is gone which its app's files still have. A chart may have renamed the object, and then
 * they reach its successor.
 */
export function leftOversOf(record: Memory, tree: Tree): (Reversal & { file: string })[] {
  if (usesManifest(record)) return [];
  return (record.reversals ?? []).flatMap((reversal) => {
    const file = reversal.added?.file ?? reversal.file;
    const text = file === undefined || reversal.undo === 'over' ? undefined : tree.read(join(tree.root, file));
    return file && text && wordsOf(reversal).every((word) => text.includes(word)) ? [{ ...reversal, file }] : [];
  });
}

/** The words of a written value. A chart may keep the parts of an image under separate keys. */
function wordsOf({ to }: Reversal): string[] {
  return [...walk(to)].flatMap(([, value]) =>
    value === undefined || typeof value === 'object' ? [] : String(value).split(/[/:@]/),
  );
}

/**
 * An undo reports such edits and leaves them, since without the object it cannot prove that removing one is harmless.
 */
export function leftOverFindings(record: Memory, undo: readonly string[], tree: Tree): Finding[] {
  return leftOversOf(record, tree)
    .filter(({ policy }) => undo.includes(policy))
    .map(({ policy, path, file }) => ({
      object: record.object,
      ...byPolicies([policy]),
      message: `${formatPath(path)} stays in ${file}: the object is gone, and one of another name may have the value now. Take it back there by hand.`,
    }));
}
