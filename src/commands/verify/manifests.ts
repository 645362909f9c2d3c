import { listOf } from '../../core/base/words.js';
import { applyDifferences, type Difference, diffObjects } from '../../core/kube/diff.js';
import { formatPath, getField, withField } from '../../core/kube/field-path.js';
import { type AnyObject, idOf } from '../../core/kube/identity.js';
import { isAppliedOnlyIn, otherManagersOf } from '../../core/kube/managers.js';
import { touches } from '../../core/plan/change.js';
import { adoptsObject, createsObject } from '../../core/plan/routes.js';
import { controllerNamed } from '../../deliver/controllers/catalog.js';
import { kubectlFieldsOf } from '../../deliver/manifest/carried-fields.js';
import { hazardIn } from '../../deliver/manifest/hazards.js';
import { describeOwner, lastAppliedOf, type Owner } from '../../deliver/owners/owner.js';
import { fromAnnotations } from '../../memory/annotations.js';
import { countOf, type Memory, withWritten } from '../../memory/memory.js';
import { respelt } from '../../memory/recall.js';
import { expectationsOf, isMet, parseReviewed, revisionCountOf, unmetBy } from '../../memory/reviewed.js';
import type { GitOps } from '../../policy/settings/settings.js';
import type { DryRun, VerifyFailure } from './dry-run.js';
import { describeServerRefusal } from './refusal.js';
import type { DryRunResult } from './templates.js';
import { unplannedChanges } from './unplanned.js';

export interface SyncContext {
  readonly gitops: GitOps;
  readonly ownerOf: (live: AnyObject) => Owner;
}

const REPLICAS = ['spec', 'replicas'];
const REPAIR = 'run trueup snapshot and trueup synth';

/** Judges what the controller's sync of our manifests would do to the objects as they are now. */
export async function verifyManifests(
  written: readonly AnyObject[],
  dryRun: DryRun,
  context: SyncContext,
): Promise<{ failures: VerifyFailure[]; results: DryRunResult[] }> {
  const { manifests, syncKind } = controllerNamed(context.gitops.controller);
  const objects = await dryRun.read(written);
  const cases = written.map((file) => {
    const live = objects.get(idOf(file));
    // Our app sends an adopted workload's live replica count in place of the manifest's.
    const keepsCount =
      live &&
      manifests.keepsLiveReplicas &&
      adoptsObject(fromAnnotations(file)) &&
      getField(file, REPLICAS) !== undefined;
    const manifest = keepsCount ? withField(file, REPLICAS, getField(live, REPLICAS)) : file;
    return { manifest, live, memory: fromAnnotations(manifest), obstacle: obstacleTo(manifest, live, context) };
  });
  const isApplied = ({ live, memory }: (typeof cases)[number]) =>
    live && memory && fromAnnotations(live)?.revision === memory.revision;
  const answers = await dryRun.apply(
    cases.filter((one) => !one.obstacle && !isApplied(one)).map(({ manifest }) => manifest),
    syncKind,
  );

  const results = cases.flatMap(({ manifest, live, memory }) => {
    const after = answers.get(idOf(manifest));
    return typeof after === 'object' ? [{ live, after, memory, alongside: written }] : [];
  });
  const failures = cases.flatMap((one) => {
    const { manifest, live, memory, obstacle } = one;
    const after = answers.get(idOf(manifest));
    const faults = (): string[] => {
      if (obstacle) return [obstacle];
      const refused = typeof after === 'string' ? [describeServerRefusal(after, [live], memory)] : [];
      if (!live || !memory) return refused;
      if (isApplied(one)) return changedSince(memory, live, context.gitops);
      const unplanned = typeof after === 'object' ? unplannedChanges(live, after, memory) : [];
      const isByGuard = typeof after !== 'string' || after.includes("ValidatingAdmissionPolicy 'trueup'");
      return [unplanned, isByGuard ? unreviewed(memory, live) : [], refused].find(({ length }) => length > 0) ?? [];
    };
    return faults().map((message) => ({ subject: idOf(manifest), message }));
  });
  return { failures, results };
}

/** Why a manifest should not be synced, where a dry run would not show that. */
function obstacleTo(
  manifest: AnyObject,
  live: AnyObject | undefined,
  { gitops, ownerOf }: SyncContext,
): string | undefined {
  const isCreation = createsObject(fromAnnotations(manifest));
  if (!live) return isCreation ? undefined : 'the object is gone';
  if (isCreation && !createsObject(fromAnnotations(live))) return 'someone else has created it meanwhile';
  // An owner is told from the few managers that a state keeps.
  const owner = ownerOf(withField(live, ['metadata', 'managedFields'], otherManagersOf(live)));
  const isOfUnknownApp = owner.type === 'controller' && !isAppliedOnlyIn(live, fromAnnotations(manifest)?.fields ?? []);
  if (isOfUnknownApp || (owner.type === 'git' && owner.app)) return `it is now deployed by ${describeOwner(owner)}`;
  const { title, adoptsKubectlFields, tracking } = controllerNamed(gitops.controller);
  const hazard = hazardIn(live, tracking?.fillIn(gitops) ?? gitops);
  if (hazard) return hazard.message;
  if (
    !adoptsKubectlFields ||
    owner.type === 'operator' ||
    fromAnnotations(live)?.revision === fromAnnotations(manifest)?.revision
  )
    return undefined;

  const applied = lastAppliedOf(live);
  if (typeof applied !== 'object')
    return owner.type === 'kubectl' ? `${title} would drop the fields that kubectl apply has set` : undefined;
  const dropped = kubectlFieldsOf(applied).find(
    (path) => getField(live, path) !== undefined && getField(manifest, path) === undefined,
  );
  return dropped && `${title} would drop ${formatPath(dropped)}, which kubectl apply has set`;
}

function differencesOf(memory: Memory, live: AnyObject): Difference[] {
  const baseline = respelt(live, memory);
  return diffObjects(baseline, withWritten(baseline, memory.fields));
}

/** Why the guard would refuse a manifest that is yet to be applied. It names fields and no values, which may be credentials. */
function unreviewed(memory: Memory, live: AnyObject): string[] {
  const differences = differencesOf(memory, live);
  if (countOf(memory) <= revisionCountOf(live)) {
    const dropped = (fromAnnotations(live)?.fields ?? []).filter(({ path }) => !touches(memory.fields, path));
    return [...differences, ...dropped].map(
      ({ path }) => `${formatPath(path)} would change back, since the object has a later revision; ${REPAIR}`,
    );
  }
  const unmet = differences.length > 0 ? unmetBy(live, applyDifferences(live, differences), memory.reviewed) : [];
  if (unmet?.length === 0) return [];
  const fields = memory.fields.filter(({ path }) => unmet?.some(({ location }) => isUnder(location, path, live)));
  return [
    `${listOf(fields.map(({ path }) => formatPath(path))) || 'the object'} has changed since the correction was reviewed; ${REPAIR}`,
  ];
}

/** What has changed since a manifest was applied. A field that is back at its reviewed value is harmless, unless the controller applies again. */
function changedSince(memory: Memory, live: AnyObject, { controller }: GitOps): string[] {
  const isTriedAgain = controllerNamed(controller).manifests.reappliesRevisions || adoptsObject(memory);
  const [reviewed = []] = parseReviewed(memory.reviewed).values();
  const isAsReviewed = ({ path }: Difference) => {
    const own = reviewed.filter(({ location, sign }) => sign !== '~' && isUnder(location, path, live));
    return own.length > 0 && own.every((expectation) => expectation.sign !== '+' && isMet(expectation, live, live));
  };
  return differencesOf(memory, live)
    .filter((difference) => isTriedAgain || !isAsReviewed(difference))
    .map(({ path }) => `${formatPath(path)} has been changed since it was corrected; ${REPAIR}`);
}

function isUnder(location: readonly unknown[], path: Difference['path'], live: AnyObject): boolean {
  const start = expectationsOf(live, [path], () => false).at(-1)?.location ?? [];
  return start.every((step, i) => String(step) === String(location[i]));
}
