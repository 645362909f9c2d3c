import { isObject } from '../../../core/base/json.js';
import { listOf } from '../../../core/base/words.js';
import type { Difference } from '../../../core/kube/diff.js';
import { formatPath } from '../../../core/kube/field-path.js';
import type { AnyObject } from '../../../core/kube/identity.js';
import { idOf } from '../../../core/kube/identity.js';
import { leavesBetween } from '../../../core/kube/leaves.js';
import { redact } from '../../../core/kube/redact.js';
import { listPaths, touches } from '../../../core/plan/change.js';
import type { Hold } from '../../../core/plan/plan.js';
import { appKindOf } from '../../controllers/catalog.js';
import type { Refusal } from '../../delivery.js';
import { refuse } from '../../delivery.js';
import type { SideChange } from '../../side-change.js';
import { shownDifference } from '../../side-change.js';
import type { App } from '../apps/app.js';
import { nameOfApp } from '../apps/app.js';
import { builtFor } from '../build/renderer.js';
import type { GitCorrection } from '../correction/git-correction.js';
import { ignoredIn, resyncAdviceOf } from '../sync/inertia.js';
import type { Built } from '../tools/tool.js';
import type { Evidence } from './causes.js';
import { differencesOf, isMisbuilt } from './causes.js';
import type { Comparison } from './comparison.js';
import { mayBeStoredAs } from './unmet.js';

/** Holds the edits that would bring about a harmful sync. */
export function harmHold(app: App, sideChanges: readonly SideChange[]): Hold | undefined {
  const change = sideChanges.find(({ harm }) => harm);
  if (!change?.harm) return undefined;
  const { deed, differences, remedy } = change.harm;
  const values = differences.flatMap((one) => describe(change.object, one, 'Git'));
  const usual =
    change.fate === 'deleted'
      ? `First put it back into Git or, if you mean that, ${resyncAdviceOf(app)}.`
      : values.length > 0
        ? `First commit what the cluster has or, if Git is right, ${resyncAdviceOf(app)}.`
        : // Hidden values cannot be compared, so only a sync shows that Git and the cluster agree again.
          `First make sure that Git has the value that is in use, and ${resyncAdviceOf(app)}.`;
  const message = `An edit makes ${nameOfApp(app)} sync, and that would also ${deed}${values.length > 0 ? `: ${listOf(values)}` : ''}. ${remedy?.(resyncAdviceOf(app)) ?? usual}`;
  return { reason: 'sync-differs', message };
}

/** Holds the changes of fields that the controller is told to leave alone, since those would never arrive. */
export function ignoredHold({ app, target, fresh }: GitCorrection): Refusal | undefined {
  const ignored = ignoredIn(target.live, app);
  const changes = fresh.filter(({ path }) => ignored?.has(path));
  const message = `${nameOfApp(app)} has ${listPaths(changes)} under ${ignored?.setting}, so no sync would apply an edit. Take it out of that list, or change it in the cluster.`;
  return refuse(changes, 'ignored', message);
}

/** Holds the changes of fields in which our build is not the controller's, since the proof says nothing about those. */
export function misbuiltHold(
  { app, target, fresh }: GitCorrection,
  built: Built,
  evidence: Evidence,
): Refusal | undefined {
  const object = redact(built.object);
  const wrong = differencesOf(object, evidence).filter(
    (one) => touches(fresh, one.path) && isMisbuilt(one, object, evidence),
  );
  const values = listOf(wrong.flatMap((one) => describe(target.live, one, "trueup's build")));
  const message = `${nameOfApp(app)} has synced these files, but ${values}. So the app is built in some other way, or someone has changed the field. Make the change by hand, or ${resyncAdviceOf(app)}.`;
  return refuse(
    fresh.filter(({ path }) => touches(wrong, path)),
    'not-rendered',
    message,
  );
}

/** Holds all edits of an app that deploys a workload which our build never had, since an edit may change that too. */
export function unbuiltHold({ app, objects, build, synced }: Comparison): Hold | undefined {
  const { ref } = app;
  if (!ref?.facts || !synced || build.origin.unread.length > 0) return undefined;
  const { facts } = ref;
  const missing = objects
    .workloadsOf(app)
    .find((live) => !builtFor(live, build) && !builtFor(live, synced) && !appKindOf(ref).isLeftBehind?.(facts, live));
  const message = `${nameOfApp(app)} deploys ${missing && idOf(missing)}, which trueup's build of the same files lacks, so an edit might change that unseen. Make the change by hand.`;
  return missing && { reason: 'not-rendered', message };
}

/** A list that is replaced whole, such as the claim templates, is told by the values in it that differ. */
function describe(object: AnyObject, difference: Difference, other: string): string[] {
  const whole = shownDifference(object, difference);
  const leaves = Array.isArray(whole.to)
    ? leavesBetween(whole.from, whole.to).filter(({ from, to }) => !mayBeStoredAs(to, from))
    : [];
  const show = (value: unknown) => (value === undefined ? 'unset' : isObject(value) ? 'set' : JSON.stringify(value));
  return (leaves.length > 0 ? leaves : [{ ...whole, within: [] }]).map(({ within, from, to }) => {
    const path = [...whole.path, ...within.map((step) => (typeof step === 'number' ? { step } : step))];
    return `${formatPath(path)} is ${show(from)} in the cluster and ${show(to)} in ${other}`;
  });
}
