import { isObject } from '../../../core/base/json.js';
import { listOf } from '../../../core/base/words.js';
import type { Difference } from '../../../core/kube/diff.js';
import { formatPath } from '../../../core/kube/field-path.js';
import type { AnyObject } from '../../../core/kube/identity.js';
import { idOf, isKind } from '../../../core/kube/identity.js';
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
import type { Built } from '../tools/tool.js';
import type { Evidence } from './causes.js';
import { differencesOf, isMisbuilt } from './causes.js';
import type { Comparison } from './compare.js';
import { ignoredIn } from './compare.js';

/** Holds the edits that would bring about a harmful sync. */
export function harmHold(app: App, sideChanges: readonly SideChange[]): Hold | undefined {
  const change = sideChanges.find(({ harm }) => harm);
  if (!change?.harm) return undefined;
  const { deed, differences } = change.harm;
  const values = differences.map((one) => describe(change.object, one, 'Git'));
  const remedy = isKind(change.object, 'Secret')
    ? 'First commit values that give the chart an existing Secret with the password that is in use.'
    : change.fate === 'deleted'
      ? 'First put it back into Git or, if you mean that, sync the app.'
      : `${listOf(values)}. First commit what the cluster has or, if Git is right, sync the app.`;
  const message = `An edit makes ${nameOfApp(app)} sync, and that would also ${deed}${values.length > 0 ? ':' : '.'} ${remedy}`;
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
  const values = listOf(wrong.map((one) => describe(target.live, one, "trueup's build")));
  const message = `${nameOfApp(app)} has synced these files, but ${values}. So the app is built in some other way, or someone has changed the field. Sync the app, or make the change by hand.`;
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

function describe(object: AnyObject, difference: Difference, other: string): string {
  const { path, from, to } = shownDifference(object, difference);
  const show = (value: unknown) => (value === undefined ? 'unset' : isObject(value) ? 'set' : JSON.stringify(value));
  return `${formatPath(path)} is ${show(from)} in the cluster and ${show(to)} in ${other}`;
}
