import { dirname, join } from 'node:path';
import { equal } from '../../../core/base/json.js';
import { hasOnlyWordsOf } from '../../../core/base/quotes.js';
import { getField } from '../../../core/kube/field-path.js';
import { idOf } from '../../../core/kube/identity.js';
import { fitsRecorded } from '../../../core/kube/left-out.js';
import { hasRedaction, redact } from '../../../core/kube/redact.js';
import { editable } from '../../../core/yaml/editor.js';
import { textsIn } from '../../../core/yaml/location.js';
import type { Reversal } from '../../../memory/memory.js';
import { isOpaque, isSameSlot, placeOf } from '../../../memory/reversals.js';
import type { ClusterTargets } from '../../route.js';
import { CHANGED_SINCE, keyOfRecovery, needsRecovery, type Recoveries, type Recovery } from '../../undo/old-values.js';
import { builtFor, type Renderer } from '../build/renderer.js';
import type { Subject } from '../correction/subject.js';
import { removalOf } from '../patches/added-values.js';
import { vacating } from '../patches/patched-files.js';
import { historyOf, isShallow } from '../repository/git.js';
import type { Tree } from '../repository/tree.js';
import { openWorkshop } from '../workshop.js';
import { editsIn, recordedEditsAt } from './recorded-edits.js';

const NOT_KEPT = 'its old value is free text, which the record does not keep';
const NOT_FOUND: Recovery = {
  lost: `${NOT_KEPT}, and the history of the app's file does not tell it for certain. Set the old value by hand`,
};
const SHALLOW: Recovery = {
  lost: `${NOT_KEPT}, and this clone is shallow. Run the undo in a clone with the whole history, or set the old value by hand`,
};
/** Looking at one earlier version of a file takes a build of its app. */
const MAX_VERSIONS = 200;
const CHANGED: Recovery = { lost: CHANGED_SINCE };

/** Finds the free text that an undo has to put back, by building each app as it was. Undefined if none is needed. */
export async function recoveriesFor(cluster: ClusterTargets, renderer: Renderer): Promise<Recoveries | undefined> {
  const due = cluster.targets.filter(({ owner, reversals }) => owner.type === 'git' && reversals?.some(needsRecovery));
  if (due.length === 0) return undefined;
  const { subjects } = openWorkshop([cluster], [cluster.site], renderer);
  const found = due.flatMap((target) =>
    (target.reversals ?? []).filter(needsRecovery).map(async (reversal) => {
      const subject = subjects.find((one) => one.target === target);
      const recovery = subject ? await recover(reversal, subject, renderer) : NOT_FOUND;
      return [keyOfRecovery(idOf(target.live), reversal), recovery] as const;
    }),
  );
  return new Map(await Promise.all(found));
}

async function recover(reversal: Reversal, { target, app }: Subject, renderer: Renderer): Promise<Recovery> {
  const { from, to, added } = reversal;
  const { root, tree } = renderer.repository;
  const buildOf = async (files: Tree | undefined) => {
    const built = files && builtFor(target.live, await renderer.build(app, files));
    if (!built) return undefined;
    const [value, unfilled, safe] = [built.object, built.unfilled, redact(built.object, target.publicTexts)].map(
      (object) => getField(object, placeOf(reversal)),
    );
    // Flux fills in variables after the build. Writing the filled value back would replace the variable.
    return { value, isWritable: equal(value, unfilled) && !hasRedaction(safe) };
  };
  const now = await buildOf(tree);
  if (!now) return NOT_FOUND;
  const { patchedIn, fields = [], reversals = [] } = target.standing.record ?? {};
  const isUnderWay = reversals.some((one) => one.undo && one.policy === reversal.policy && isSameSlot(one, reversal));
  // Policies that have changed one field in turn are undone in turn.
  const undone = (target.reversals ?? []).filter((one) => one.undo === 'asked' && isSameSlot(one, reversal));
  // The files no longer have the policy's value: the undo is in them already, or their owner has changed the field.
  if (!undone.some((one) => fitsRecorded(now.value, one.to))) return isUnderWay ? {} : CHANGED;

  if (patchedIn && fields.some(({ path, underPatch }) => underPatch && equal(path, reversal.path))) {
    const source = await buildOf(editable(() => tree.with(vacating(join(root, patchedIn), tree))));
    return source?.isWritable ? { old: { value: source.value } } : NOT_FOUND;
  }

  const name = added?.file ?? reversal.file;
  if (!name) return NOT_FOUND;
  const file = join(root, name);
  function* earlierTrees(): Generator<{ commit?: string; files: Tree | undefined }> {
    for (const { commit, content } of historyOf(file, MAX_VERSIONS))
      yield { commit, files: tree.withContents([[file, content]]) };
    // If the policy only added a key, taking that key out gives the old build without any history.
    if (added) yield { files: editable(() => tree.with([removalOf(added, tree)])) };
  }
  const notFound = () => (isShallow(dirname(file)) ? SHALLOW : NOT_FOUND);
  const ours = [now.value, ...undone.flatMap(({ to, through = [] }) => [to, ...through])];
  const editsAt = (commit: string) => recordedEditsAt(commit, dirname(file), target.live, undone);
  let later: { value: unknown; commit?: string } = now;
  let editsLeft = editsIn(undone);
  for (const { commit, files } of earlierTrees()) {
    const then = await buildOf(files);
    if (!then) return notFound();
    const [last, isUnchanged] = [later, equal(later.value, then.value)];
    later = { value: then.value, commit };
    if (isUnchanged) continue;
    if (isOpaque(reversal)) {
      // Anyone may have changed the field in this commit. The change is ours only if the record grew with it.
      const [before, after] = last.commit
        ? [`${last.commit}^`, last.commit].map(editsAt)
        : [editsAt('HEAD'), editsLeft];
      // The owner may have changed a password in that same commit, and the earlier one must not come back.
      const hasLostNothing = textsIn(then.value).every((text) => hasOnlyWordsOf(text, textsIn(last.value)));
      if (before === after || !hasLostNothing) return NOT_FOUND;
      editsLeft = before ?? 0;
      if (editsLeft > 0) continue;
    } else if (ours.some((own) => equal(own, then.value))) continue;
    else if (fitsRecorded(then.value, to)) return CHANGED;
    return then.isWritable && fitsRecorded(then.value, from) ? { old: { value: then.value } } : NOT_FOUND;
  }
  return notFound();
}
