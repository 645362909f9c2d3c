import { join } from 'node:path';
import { equal } from '../../base/json.js';
import { idOf } from '../../kube/identity.js';
import { fitsRecorded } from '../../kube/left-out.js';
import { readPlace } from '../../kube/path-pattern.js';
import { hasRedaction, redact } from '../../kube/redact.js';
import type { Reversal } from '../../memory/memory.js';
import { isSameSlot, placeOf } from '../../memory/reversals.js';
import { builtFor, type Renderer } from '../../render/renderer.js';
import { earlierVersionsOf } from '../../repository/git.js';
import type { Tree } from '../../repository/tree.js';
import { withoutAdditions } from '../../yaml/additions.js';
import { NotEditable } from '../../yaml/editor.js';
import { keyOfRecovery, needsRecovery, type Recoveries, type Recovery } from '../old-values.js';
import type { Survey } from '../survey.js';
import { type Listing, vacating } from './own-patches.js';
import type { Subject } from './wishes.js';
import { openWorkshop } from './workshop.js';

const NOT_FOUND: Recovery = {
  lost: "its old value is free text, which the record does not keep, and Git's history does not show it here. Run the undo in a clone with the whole history, or set the old value by hand",
};
/** Each takes a build. */
const MAX_VERSIONS = 200;
const CHANGED: Recovery = { lost: 'someone has changed it since' };

/** Finds the free text that an undo has to put back, by building each app as it was. Undefined if none is needed. */
export async function recoveriesFor(
  surveyed: Survey,
  listings: readonly Listing[],
  renderer: Renderer,
): Promise<Recoveries | undefined> {
  const due = surveyed.targets.filter(({ owner, reversals }) => owner.type === 'git' && reversals?.some(needsRecovery));
  if (due.length === 0) return undefined;
  const { subjects } = openWorkshop([surveyed], [surveyed.site], listings, renderer);
  const found = due.flatMap((target) =>
    (target.reversals ?? []).filter(needsRecovery).map(async (reversal) => {
      const subject = subjects.find((one) => one.target === target);
      const recovery = subject ? await recover(reversal, subject, listings, renderer) : NOT_FOUND;
      return [keyOfRecovery(idOf(target.live), reversal), recovery] as const;
    }),
  );
  return new Map(await Promise.all(found));
}

async function recover(
  reversal: Reversal,
  { target, app }: Subject,
  listings: readonly Listing[],
  renderer: Renderer,
): Promise<Recovery> {
  const { from, to, added } = reversal;
  const { root, tree } = renderer.tools.repository;
  const buildOf = async (files: Tree | undefined) => {
    const built = files && builtFor(target.live, await renderer.build(app, files));
    if (!built) return undefined;
    const [value, unfilled, safe] = [built.object, built.unfilled, redact(built.object, target.publicTexts)].map(
      (object) => readPlace(object, placeOf(reversal)),
    );
    // What a variable gave must not be written in the variable's place.
    return { value, isWritable: equal(value, unfilled) && !hasRedaction(safe) };
  };
  const now = await buildOf(tree);
  if (!now) return NOT_FOUND;
  const { patchedIn, fields = [], reversals = [] } = target.standing.record ?? {};
  const isUnderWay = reversals.some((one) => one.undo && one.policy === reversal.policy && isSameSlot(one, reversal));
  // Policies that have changed one field in turn are undone in turn.
  const undone = (target.reversals ?? []).filter((one) => one.undo === 'asked' && isSameSlot(one, reversal));
  // The undo is in the files already, or their owner has had the last word.
  if (!undone.some((one) => fitsRecorded(now.value, one.to))) return isUnderWay ? {} : CHANGED;

  if (patchedIn && fields.some(({ path, underPatch }) => underPatch && equal(path, reversal.path))) {
    const bare = await buildOf(editable(() => tree.with(vacating(join(root, patchedIn), listings, tree))));
    return bare?.isWritable ? { old: { value: bare.value } } : NOT_FOUND;
  }

  const name = added?.file ?? reversal.file;
  // If the record cannot tell the policy's text from the old one, the last change of the field may be anyone's.
  if (!name || fitsRecorded(from, to)) return NOT_FOUND;
  const file = join(root, name);
  function* earlierTrees(): Generator<Tree | undefined> {
    for (const content of earlierVersionsOf(file, MAX_VERSIONS)) yield tree.withContent(file, content);
    // A key that was only added needs no history.
    if (added)
      yield editable(() =>
        tree.with([{ file, document: added.document, at: [], update: withoutAdditions(added.additions) }]),
      );
  }
  const ours = [now.value, ...undone.flatMap(({ to, through = [] }) => [to, ...through])];
  for (const earlier of earlierTrees()) {
    const then = await buildOf(earlier);
    if (!then) return NOT_FOUND;
    if (ours.some((own) => equal(own, then.value))) continue;
    if (fitsRecorded(then.value, to)) return CHANGED;
    return then.isWritable && fitsRecorded(then.value, from) ? { old: { value: then.value } } : NOT_FOUND;
  }
  return NOT_FOUND;
}

export function editable(edit: () => Tree): Tree | undefined {
  try {
    return edit();
  } catch (error) {
    if (error instanceof NotEditable) return undefined;
    throw error;
  }
}
