import { unique } from '../../core/base/collections.js';
import { equal } from '../../core/base/json.js';
import { listOf } from '../../core/base/words.js';
import { applyDifferences } from '../../core/kube/diff.js';
import { formatPath, getField } from '../../core/kube/field-path.js';
import { isTolerationsPath } from '../../core/kube/tolerations.js';
import type { Change } from '../../core/plan/change.js';
import { touches } from '../../core/plan/change.js';
import { additionsBetween } from '../../core/yaml/additions.js';
import { along } from '../../core/yaml/location.js';
import type { Delivery } from '../delivery.js';
import { unsyncedOf } from '../target.js';
import type { Renderer } from './build/renderer.js';
import type { GitCorrection } from './correction/git-correction.js';
import type { Grant } from './edits/editor.js';
import type { Found } from './edits/search.js';
import { documentWithout } from './patches/added-values.js';
import { isHookRun, shiftsBetween } from './proof/shifts.js';
import type { Request } from './proof/wish.js';
import { memoryOf, type Patch } from './record.js';
import type { Tree } from './repository/tree.js';
import { hookImageRisks } from './sync/hook-images.js';
import { inertiaOf } from './sync/inertia.js';
import { pendingOf } from './sync/pending.js';
import { keptKeyNotes } from './undo/kept-keys.js';

/** A request with the edit that was found for it. `file` is from the project. */
type Granted = Request & Required<Grant> & { readonly file: string };

/** The delivery of a correction whose edits have been proved. Undefined if there is nothing to tell or to record. */
export async function deliverInGit(
  correction: GitCorrection,
  found: Found,
  renderer: Renderer,
): Promise<Delivery | undefined> {
  const { target, app, built, start, asked, changes, fresh, wish, isSynced, reopened = [] } = correction;
  const granted = wish.requests.flatMap((request): Granted[] => {
    const { route, edit } = found.grants.get(request) ?? {};
    return route && edit ? [{ ...request, route, edit, file: renderer.repository.nameOf(edit.file) }] : [];
  });
  const memory = memoryOf(correction, await patchOf(correction, granted.filter(isPatch), found, renderer));
  const inertia = inertiaOf(app, target.live, built.object);
  const isSyncAwaited = () => inertia !== undefined || !isSynced();
  const pending = pendingOf(correction, isSyncAwaited);
  if (pending.length === 0 && !memory) return undefined;

  const written = granted.filter(({ isKept }) => !isKept);
  const main = written.find(isPatch) ?? written[0];
  const inSource = written.filter((one) => !isPatch(one));
  const putBack = granted.filter(({ isKept, home }) => isKept && home);
  const leavingPatch = fresh.filter(({ path }) => touches(start.patched, path) && !touches(changes, path));
  const earlier = leavingPatch.length > 0 ? target.standing.record : undefined;
  const committed = applyDifferences(target.live, pending);
  const unsynced = unsyncedOf(target).map((edit) => ({ ...edit, to: getField(start.asBuilt.committed, edit.path) }));
  const keptKeys = await Promise.all(written.map((one) => keptKeyNotes(one, correction, found.tree, renderer)));
  const notes = await hookNotesOf(correction, found.tree, renderer);
  const givenWay = leavingPatch.filter(({ path }) => !touches(asked, path)).map(({ path }) => formatPath(path));
  const givingWay = reopened.filter(({ region }) => touches(leavingPatch, region)).map(({ lines }) => lines);
  const valueFile = givingWay[0]?.file;
  const ours = valueFile ? 'value' : 'patch';
  notes.push(
    ...otherFileNotes(
      main?.file,
      written.map(({ file }) => file),
    ),
  );
  if (correction.keepsLimit && written.length > 0)
    notes.push('Its chart has only this limit, so that gets the number which has the same effect today.');
  if (givenWay.length > 0) notes.push(`Its source has changed ${listOf(givenWay)}, and our ${ours} gives way to that.`);
  return {
    route: main?.route ?? earlier?.route ?? memory?.route ?? 'source',
    committed,
    desired: applyDifferences(committed, fresh),
    committedAsBuilt: start.asBuilt.committed,
    unsynced: unsynced.length > 0 && isSyncAwaited() ? unsynced : [],
    undoable: { before: applyDifferences(start.asBuilt.source, start.kept), changes },
    editFor(path) {
      const { edit, file = '' } = [...inSource, ...putBack].find((one) => touches([one], path)) ?? {};
      if (!edit) return undefined;
      const takenOut = reopened
        .map(({ lines }) => lines)
        .filter((one) => one.file === file && one.document === edit.document);
      const before = documentWithout(takenOut, renderer.repository.tree.documents(edit.file)[edit.document]);
      const additions = additionsBetween(before, along(edit.at, edit.update)(before));
      return additions.length > 0 ? { added: { file, document: edit.document, additions } } : { file };
    },
    changes: [...pending, ...fresh.map((change) => asTold(change, correction))],
    fresh,
    memory,
    file: main?.file ?? valueFile ?? earlier?.patchedIn,
    lines: [
      ...inSource.map(({ edit }) => [edit.file, edit.document, edit.at]),
      ...givingWay.map(({ file, document, additions }) => [file, document, additions]),
    ].map((lines) => JSON.stringify(lines)),
    notes: [...keptKeys.flat(), ...notes],
    risks: hookImageRisks(fresh, await renderer.build(app, found.tree)),
    inertia,
  };
}

/** A change names one file, and a reviewer has to know of all. */
export function otherFileNotes(named: string | undefined, edited: readonly string[]): string[] {
  const others = unique(edited).filter((file) => file !== named);
  return others.length > 0 ? [`It also edits ${listOf(others)}.`] : [];
}

function isPatch({ route }: Granted): boolean {
  return route === 'patch';
}

async function patchOf(
  { app, built, wish }: GitCorrection,
  fields: readonly Granted[],
  found: Found,
  renderer: Renderer,
): Promise<Patch | undefined> {
  if (!fields[0]) return undefined;
  const builtFrom = async (tree: Tree) =>
    (await renderer.build(app, tree)).objects.get(wish.id)?.object ?? built.object;
  const [source, desired] = [await builtFrom(found.unpatched), await builtFrom(found.tree)];
  return { file: fields[0].file, fields, source, desired };
}

/** The plan tells a change from the live value, unless that would show no change, or more than an undo takes back. */
function asTold(change: Change, { target, active }: GitCorrection): Change {
  const from = getField(target.live, change.path);
  const isUndone = active.some(({ reversals = [] }) => touches(reversals, change.path));
  return equal(from, change.to) || (isTolerationsPath(change.path) && isUndone) ? change : { ...change, from };
}

/** Names the hooks that the edits change too, as the proof allows. */
async function hookNotesOf({ app, wish, fresh }: GitCorrection, edited: Tree, renderer: Renderer) {
  if (fresh.length === 0) return [];
  const hooks = shiftsBetween(await renderer.build(app), await renderer.build(app, edited))
    .filter(({ id, after }) => id !== wish.id && after && isHookRun(after.object))
    .map(({ id }) => id);
  return hooks.length > 0 ? [`The same value reaches ${listOf(hooks)}, which its app runs as a hook.`] : [];
}
