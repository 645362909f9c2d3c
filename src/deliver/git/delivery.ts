import { equal } from '../../core/base/json.js';
import { listOf } from '../../core/base/words.js';
import { applyDifferences } from '../../core/kube/diff.js';
import { formatPath, getField } from '../../core/kube/field-path.js';
import { isTolerationsPath } from '../../core/kube/tolerations.js';
import { touches } from '../../core/plan/change.js';
import { additionsBetween } from '../../core/yaml/additions.js';
import { along } from '../../core/yaml/location.js';
import type { Intent } from '../../policy/evaluate/intent.js';
import { appKindOf } from '../controllers/catalog.js';
import type { Delivery } from '../delivery.js';
import { unsyncedOf } from '../target.js';
import type { GitCorrection } from './correction/git-correction.js';
import type { Found } from './edits/search.js';
import { isHookRun, shiftsBetween } from './proof/shifts.js';
import { memoryOf, type Patch } from './record.js';
import type { Tree } from './repository/tree.js';
import { fallingChangesOf, unsyncedEditsOf } from './sync/going-back.js';
import { inertiaOf } from './sync/inertia.js';
import { pendingOf } from './sync/pending.js';
import { keptKeyNotes } from './undo/kept-keys.js';
import type { Workshop } from './workshop.js';

/** The delivery of a wish that has been proved. What Git has already is pending, as long as a sync is on its way. */
export async function deliverInGit(
  correction: GitCorrection,
  active: readonly Intent[],
  found: Found,
  { renderer, isSynced }: Workshop,
): Promise<Delivery | undefined> {
  const { target, app, built, start, asked, changes, fresh, wish } = correction;
  const { live } = target;
  const edits = wish.requests.flatMap((request) => {
    const { route, edit } = found.grants.get(request) ?? {};
    return route && edit ? [{ ...request, route, edit, file: renderer.repository.nameOf(edit.file) }] : [];
  });
  const inPatch = edits.filter(({ route }) => route === 'patch');
  const builtFrom = async (tree: Tree) =>
    (await renderer.build(app, tree)).objects.get(wish.id)?.object ?? built.object;
  const patch: Patch | undefined = inPatch[0] && {
    file: inPatch[0].file,
    fields: inPatch,
    source: await builtFrom(found.unpatched),
    desired: await builtFrom(found.tree),
  };
  const memory = memoryOf(correction, patch);

  const inertia = inertiaOf(app, live, built.object);
  const ifAwaited = <T>(inGit: T[]) => (inGit.length > 0 && !inertia && isSynced(app) ? [] : inGit);
  const awaited = ifAwaited(pendingOf(correction, active, unsyncedEditsOf(correction)));
  const falling = pendingOf(
    correction,
    [],
    fallingChangesOf(correction, () => isSynced(app)),
  );
  const pending = [...awaited, ...falling.filter(({ path }) => !touches(awaited, path))];
  if (pending.length === 0 && !memory) return undefined;

  const written = edits.filter(({ isKept }) => !isKept);
  const [main] = [...written.filter(({ route }) => route === 'patch'), ...written];
  const shared = written.filter(({ route }) => route === 'source');
  const yielded = fresh.filter(({ path }) => touches(start.patched, path) && !touches(changes, path));
  const sourceChanged = yielded.filter(({ path }) => !touches(asked, path)).map(({ path }) => formatPath(path));
  const keptKeys = await Promise.all(written.map((one) => keptKeyNotes(one, correction, found.tree, renderer)));
  const earlier = yielded.length > 0 ? target.standing.record : undefined;
  const committed = applyDifferences(live, pending);
  const shifts =
    fresh.length > 0
      ? shiftsBetween(await renderer.build(app, renderer.repository.tree), await renderer.build(app, found.tree))
      : [];
  const changed = shifts.flatMap(({ before, after }) => (before && after ? [after.object] : []));
  const hooks = shifts
    .filter(({ id, after }) => id !== wish.id && after && isHookRun(after.object))
    .map(({ id }) => id);
  // A change is told as Git sees it where the live object has the value already, or lacks more than an undo takes back.
  const undone = active.flatMap(({ reversals = [] }) => reversals);
  const told = fresh.map((change) => {
    const from = getField(live, change.path);
    const isAsInGit = equal(from, change.to) || (isTolerationsPath(change.path) && touches(undone, change.path));
    return isAsInGit ? change : { ...change, from };
  });
  return {
    route: main?.route ?? earlier?.route ?? memory?.route ?? 'source',
    desired: applyDifferences(committed, fresh),
    committed,
    committedAsBuilt: start.asBuilt.committed,
    unsynced: ifAwaited(
      unsyncedOf(target).map((edit) => ({ ...edit, to: getField(start.asBuilt.committed, edit.path) })),
    ),
    byPolicies: { before: applyDifferences(start.asBuilt.source, start.kept), changes },
    editFor(path) {
      const { edit, file = '' } = shared.find((one) => touches([one], path)) ?? {};
      if (!edit) return undefined;
      const before = renderer.repository.tree.documents(edit.file)[edit.document];
      const additions = additionsBetween(before, along(edit.at, edit.update)(before));
      return additions.length > 0 ? { added: { file, document: edit.document, additions } } : { file };
    },
    changes: [...pending, ...told],
    fresh,
    memory,
    file: main?.file ?? earlier?.patchedIn,
    lines: shared.map(({ edit }) => JSON.stringify([edit.file, edit.document, edit.at])),
    notes: [
      ...keptKeys,
      hooks.length > 0 ? `The same value reaches ${listOf(hooks)}, which its app runs as a hook.` : [],
      sourceChanged.length > 0
        ? `Its source has changed ${listOf(sourceChanged)}, and our patch gives way to that.`
        : [],
    ].flat(),
    risks: (app.ref && appKindOf(app.ref).risksTo?.(changed)) ?? [],
    inertia,
  };
}
