import { equal } from '../../../core/base/json.js';
import { listOf } from '../../../core/base/words.js';
import { diffObjects, withFieldsFrom } from '../../../core/kube/diff.js';
import { type FieldPath, getField, itemsOn, overlaps } from '../../../core/kube/field-path.js';
import { type AnyObject, idOf } from '../../../core/kube/identity.js';
import { fitsRecorded, marksIn } from '../../../core/kube/left-out.js';
import { type Change, listPaths, touches } from '../../../core/plan/change.js';
import { appKindOf } from '../../controllers/catalog.js';
import type { Refusal } from '../../delivery.js';
import { refuse } from '../../delivery.js';
import { unsyncedOf } from '../../target.js';
import { nameOfApp } from '../apps/app.js';
import { type Build, builtFor } from '../build/renderer.js';
import { resyncAdviceOf } from '../sync/inertia.js';
import { mayBePatched } from '../tools/kustomize/patched-keys.js';
import type { GitCorrection } from './git-correction.js';
import type { Subject } from './subject.js';

interface Case extends Subject, Pick<GitCorrection, 'built' | 'start' | 'fresh'> {
  readonly build: Build;
}

/** The reasons to hold a change that no build would show, and so no proof would catch. */
export function refusalBeforeEditing(one: Case): Refusal | undefined {
  const { app, target, built, fresh } = one;
  const ofController = app.ref && appKindOf(app.ref).obstacleTo?.(fresh, app, target.live, built.object);
  return disagreement(one) ?? overwriting(one) ?? unbuiltSibling(one) ?? unfaithfulCopy(one) ?? ofController;
}

function builtWithout({ app, built }: Case): string {
  return `${nameOfApp(app)} was built without ${listOf(built.unread)}, which trueup cannot read`;
}

/** An input that cannot be read is harmless as long as the build without it has what the live object has. */
function disagreement(one: Case): Refusal | undefined {
  const { target, built, start, fresh } = one;
  if (built.unread.length === 0) return undefined;
  // The state may be older than an edit of ours, which was checked against it in this same way.
  const edits = unsyncedOf(target).filter(({ path, to }) => fitsRecorded(getField(start.asBuilt.committed, path), to));
  const synced = withFieldsFrom(start.asBuilt.committed, target.live, edits);
  const differences = diffObjects(synced, start.committed);
  const changes = fresh.filter(
    (change) =>
      (touches(differences, change.path) && !differsOnlyInText(change, one)) ||
      hidesEntries(change.path, synced, start.asBuilt.committed),
  );
  const message = `${builtWithout(one)}, and that build does not have the live ${listPaths(changes)}, or the list around it. If that input sets the field, change it there. Otherwise ${resyncAdviceOf(one.app)}.`;
  return refuse(changes, 'not-rendered', message);
}

/**
 * Whether the build differs from the live object only in free text that the snapshot leaves out, which is no
 * disagreement.
 */
function differsOnlyInText({ path, to }: Change, { target: { live, discretion }, built, start }: Case): boolean {
  const [running, inGit] = [live, start.committed].map((object) => getField(object, path));
  const isReplaced = equal(discretion.ofNew(path, to), to);
  const isLeftAlone =
    marksIn(running).length > 0 && equal(getField(built.object, path), getField(built.unfilled, path));
  return (isReplaced || isLeftAlone) && equal(discretion.ofOld(path, running), discretion.ofOld(path, inGit));
}

/**
 * Helm replaces a list whole. Writing one in Git would drop the entries that the unread input gives the live object.
 */
function hidesEntries(path: FieldPath, live: AnyObject, inGit: AnyObject): boolean {
  const entry = itemsOn(path).at(-1);
  if (!entry || (/containers$/i.test(String(entry.at(-2))) && getField(inGit, entry))) return false;
  return diffObjects(live, inGit).some(
    (other) => overlaps(other.path, entry.slice(0, -1)) && !getField(inGit, other.path.slice(0, entry.length)),
  );
}

/** A patch that sets the value which the source has too leaves no trace in the cluster, and would still undo an edit. */
function overwriting(one: Case): Refusal | undefined {
  const { built, build, fresh } = one;
  const changes = fresh.filter(({ path }) => mayBePatched(build.origin.unreadPatchKeys ?? [], built.object, path));
  const message = `${builtWithout(one)}, and one of those patches may overwrite ${listPaths(changes)}. Commit the app's manifest, or change the patch by hand.`;
  return refuse(changes, 'other-app', message);
}

/** An input that we cannot read may switch on another workload, which the new value would change unseen. */
function unbuiltSibling(one: Case): Refusal | undefined {
  const { built, build, fresh } = one;
  if (built.unread.length === 0 || !built.part.tool.templating || fresh.length === 0) return undefined;
  const missing = one.siblings().find((live) => !builtFor(live, build));
  const message = `${builtWithout(one)}, and that build lacks ${missing && idOf(missing)}, which a new value might change too. Make the change by hand.`;
  return missing && refuse(fresh, 'not-rendered', message);
}

/** A proof on another version of a chart is worth something only if that version builds the workloads and images that run. */
function unfaithfulCopy({ app, target, built, build, start, fresh, siblings }: Case): Refusal | undefined {
  const { approximated = [] } = built.part;
  if (approximated.length === 0 || fresh.length === 0) return undefined;
  const [difference] = [target.live, ...siblings()].flatMap((live) => {
    const copied = builtFor(live, build)?.object;
    if (!copied) return [`it lacks ${idOf(live)}`];
    // An edit of ours that awaits its sync is no fault of the copy.
    const unsynced = idOf(live) === idOf(target.live) ? start.earlier : [];
    return diffObjects(live, copied)
      .filter(({ path, from, to }) => path.at(-1) === 'image' && from && to && !touches(unsynced, path))
      .map(({ from, to }) => `${idOf(live)} runs ${from}, and the copy gives ${to}`);
  });
  if (!difference) return undefined;
  const message = `${nameOfApp(app)} installs ${listOf(approximated)}. The copy in trueup.yaml has another version, and does not build what runs: ${difference}. List a copy of that version under charts, or ${resyncAdviceOf(app)}.`;
  return refuse(fresh, 'not-rendered', message);
}
