import { applyDifferences, type Difference, diffObjects } from '../../../core/kube/diff.js';
import { getField, itemsOn, withField } from '../../../core/kube/field-path.js';
import { idOf } from '../../../core/kube/identity.js';
import { attributed, touches } from '../../../core/plan/change.js';
import { isHold } from '../../../core/plan/plan.js';
import { usesManifest } from '../../../core/plan/routes.js';
import { correct } from '../../correction.js';
import type { Refusal } from '../../delivery.js';
import { repetitionInSource } from '../../guards/private-text.js';
import type { Stops } from '../../stops.js';
import { sourceEntryOf, type Target, unsyncedOf } from '../../target.js';
import { nameOfApp } from '../apps/app.js';
import { type Build, builtFor, type Renderer } from '../build/renderer.js';
import type { Found } from '../edits/search.js';
import { reversalsOfTarget } from '../patches/added-values.js';
import type { Patched } from '../patches/patched.js';
import { raisesOf } from '../sync/going-back.js';
import type { GitCorrection } from './git-correction.js';
import { withLimitKept } from './kept-limit.js';
import { refusalBeforeEditing } from './obstacles.js';
import { wishFor } from './requests.js';
import { startInGit } from './start.js';
import type { Subject } from './subject.js';

/**
 * Whether a target's app has to be built. Builds are slow, so an app whose live objects comply is left out where that
 * is safe.
 */
export function isDue({ target }: Subject, stops: Stops): boolean {
  const { standing } = target;
  const hasEntry = sourceEntryOf(target) !== undefined;
  const hadManifest = standing.recollection !== undefined && usesManifest(standing.recollection.memory);
  // The live object may comply although its files do not, or may not show yet what is to be undone.
  const mayDiffer = stops.activeOf(target).some(({ reversals }) => hasEntry || hadManifest || reversals);
  // An edit takes up its place in a wave until it is synced, even if its policy is held or gone by then.
  if (mayDiffer || isLacking(target, stops) || unsyncedOf(target).length > 0) return true;
  // The owner may have removed a value of ours that hid their change, and a policy may still want part of it.
  if (reversalsOfTarget(target).some(({ added }) => added?.hides)) return true;
  // A revert may have taken a database's newer version out of the files, together with the policy that raised it.
  return raisesOf(target).length > 0;
}

function isLacking(target: Target, stops: Stops): boolean {
  return stops.activeOf(target).some((intent) => intent.differencesFrom(target.live).length > 0);
}

/**
 * `build` is the app without our patches. `ofApp` is what those patches change, or undefined if they break the build.
 */
export function correctInGit(
  subject: Subject,
  build: Build,
  ofApp: Patched | undefined,
  stops: Stops,
): GitCorrection | Refusal | undefined {
  const { target, app, reopened } = subject;
  const built = builtFor(target.live, build);
  if (!built) {
    const message = `It is deployed by ${nameOfApp(app)}, but is not among what that builds here. It may have left Git, or come from Jsonnet or from an input that trueup cannot read.`;
    return isLacking(target, stops) ? (build.failures[0]?.hold ?? { reason: 'not-rendered', message }) : undefined;
  }
  const patched = ofApp && (ofApp.get(idOf(built.object))?.differences ?? []);
  const active = stops.activeOf(target);
  const start = startInGit(subject, built.object, patched, stops);
  const reversals = active.flatMap((intent) => intent.reversals ?? []);
  const inGit = [start.asBuilt.source, start.patched, reversals.map(({ recovered }) => recovered)];
  const wanted = correct(target, active, start, repetitionInSource(inGit));
  if (isHold(wanted)) return wanted;
  const correction = subject.keepsLimit ? withLimitKept(wanted, subject, active) : wanted;

  // An edit cannot reach what only the live object has, such as a sidecar that a webhook has injected.
  const isInGit = ({ path, to }: Difference) =>
    (to !== undefined || getField(built.object, path) !== undefined || touches(start.patched, path)) &&
    itemsOn(path).every(
      (item) => getField(built.object, item) !== undefined || getField(start.source, item) === undefined,
    );
  const changes = attributed(diffObjects(start.source, correction.desired), correction.asked, start.earlier).filter(
    isInGit,
  );
  const fresh = correction.changes.filter(isInGit);
  const refusal = refusalBeforeEditing({ ...subject, build, built, start, fresh });
  if (refusal) return refusal;

  const wish = wishFor(app, built.object, changes, {
    patched: start.patched,
    fresh,
    policies: active.map(({ policy }) => policy),
    entry: sourceEntryOf(target),
    reversals,
    reopened,
  });
  const desired = applyDifferences(start.source, changes);
  return { ...subject, active, built, start, asked: correction.asked, changes, fresh, desired, wish };
}

/**
 * The hold for a field that no edit was found for. If policies share the field, it blames only those whose part is
 * still missing.
 */
export async function refusalOf(
  { app, active, wish, start, fresh }: GitCorrection,
  { refusals, tree }: Found,
  renderer: Renderer,
): Promise<Refusal | undefined> {
  const request = wish.requests.find((one) => refusals.has(one));
  const hold = request && refusals.get(request);
  if (!request || !hold) return undefined;
  const reached = (await renderer.build(app, tree)).objects.get(wish.id)?.object;
  const partlyEdited = withField(start.source, request.path, getField(reached, request.path));
  const lacking = active.filter(
    (intent) =>
      request.policies.includes(intent.policy.name) && touches(intent.differencesFrom(partlyEdited), request.path),
  );
  const policies = lacking.length > 0 ? lacking.map(({ policy }) => policy.name) : request.policies;
  return { ...hold, policies, changes: fresh.filter(({ path }) => touches([request], path)) };
}
