import { replicasOf } from '../../../cluster/store/rollout.js';
import { equal } from '../../../core/base/json.js';
import { count } from '../../../core/base/words.js';
import { hasHookAnnotation } from '../../../core/kube/annotations.js';
import { fieldOwnersOf } from '../../../core/kube/field-owners.js';
import { formatPath, getField } from '../../../core/kube/field-path.js';
import type { AnyObject } from '../../../core/kube/identity.js';
import { idOf, isKind } from '../../../core/kube/identity.js';
import { kindOf } from '../../../core/kube/kinds.js';
import { LEFT_OUT } from '../../../core/kube/left-out.js';
import { redact } from '../../../core/kube/redact.js';
import { claimVolumesOf } from '../../../core/kube/workloads.js';
import { touches } from '../../../core/plan/change.js';
import { appKindOf } from '../../controllers/catalog.js';
import { harmOfSync } from '../../guards/sync-harm.js';
import { lastAppliedOf } from '../../owners/owner.js';
import type { AppSync, SideChange } from '../../side-change.js';
import { MADE_UP, wholeChange } from '../../side-change.js';
import { nameOfApp } from '../apps/app.js';
import { builtFor } from '../build/renderer.js';
import { differencesIn, isDerivedIn, isHookRun } from '../proof/shifts.js';
import { ignoredIn, objectInertiaOf } from '../sync/inertia.js';
import type { Built } from '../tools/tool.js';
import type { Caused, Evidence } from './causes.js';
import { differencesOf } from './causes.js';
import { harmOfRenewing } from './chance.js';
import { commitLabelChangesOf } from './commit-labels.js';
import type { Comparison } from './comparison.js';
import { withoutUnpacked } from './packed.js';
import { pruningOf } from './pruning.js';
import { unmetIn } from './unmet.js';

/** All that a sync of the app changes besides what is planned, object by object, and what the plan has to say of it. */
export function effectsOf(comparison: Comparison): Pick<AppSync, 'sideChanges' | 'notes'> {
  const { app, build, packed, chance } = comparison;
  const built = [...build.objects.values()];
  const { deleted, possible } = pruningOf(comparison);
  const changes = [...built.flatMap((one) => changeOfBuilt(one, comparison) ?? []), ...deleted];
  const sideChanges = changes.flatMap((change) => (packed ? (withoutUnpacked(change, packed) ?? []) : change));
  const notes = [
    ...possible.map(({ deed }) => `A sync of ${nameOfApp(app)} with pruning may ${deed}.`),
    ...built.flatMap(({ object }) => autoscalingNote(object, comparison) ?? []),
    ...(chance.hasFirstChecksums
      ? [
          `The first upgrade of ${nameOfApp(app)} may change the checksums of what its chart has made up, so the plan counts their restarts.`,
        ]
      : []),
    ...(packed && !equal(changes, sideChanges)
      ? [`${packed.why} So the plan leaves those changes out. ${packed.advice}`]
      : []),
  ];
  return { sideChanges, notes };
}

/** An autoscaler's count is no difference, but a sync still sets the one in Git until the autoscaler acts again. */
function autoscalingNote(object: AnyObject, { app, objects, build }: Comparison): string | undefined {
  const inGit = isKind(object, 'StatefulSet') ? object.spec?.replicas : undefined;
  const live = inGit === undefined ? undefined : objects.find(object);
  if (typeof live !== 'object' || claimVolumesOf(live).length === 0 || !(Number(inGit) < replicasOf(live)))
    return undefined;
  if (!objects.isAutoscaled(live, build) || ignoredIn(live, app)?.has(['spec', 'replicas'])) return undefined;
  return `The sync scales ${idOf(live)}, which keeps data, from ${count(replicasOf(live), 'member')} to the ${inGit} in Git, until its autoscaler acts again.`;
}

export function evidenceOn(
  live: AnyObject,
  built: Built,
  { app, synced }: Pick<Comparison, 'app' | 'synced'>,
): Evidence {
  // Any other controller leaves the annotation of an earlier `kubectl apply` as it is.
  const isKeptUp = (!app.ref || appKindOf(app.ref).writesLastApplied) && !fieldOwnersOf(live)?.isExact;
  const applied = isKeptUp ? lastAppliedOf(live) : undefined;
  const earlier = synced && builtFor(live, synced);
  return {
    live,
    synced: earlier && redact(earlier.object),
    committed: earlier ? unmetIn(earlier.object, built.object).map(({ path }) => path) : [],
    applied: typeof applied === 'object' ? applied : undefined,
    isPartial: built.unread.length > 0,
  };
}

function changeOfBuilt(built: Built, comparison: Comparison): SideChange | undefined {
  const { app, objects, chance, build, synced } = comparison;
  const { object } = built;
  if (isHookRun(object)) return undefined;
  const found = objects.find(object, synced && builtFor(object, synced)?.object);
  const live = typeof found === 'object' ? found : undefined;
  if (objectInertiaOf(app, live ?? object, object)) return undefined;
  const isHook = hasHookAnnotation(object);
  if (found === 'absent') return isHook || built.unread.length > 0 ? undefined : wholeChange(object, 'created');
  if (!found && !isHook) objects.unknownKinds.add(kindOf(object));

  const ignored = ignoredIn(live ?? object, app);

  const random = differencesIn(chance.shifts, idOf(object));
  // An input that cannot be read may well give the value that the chart would otherwise make up.
  const renewed = (built.unread.length === 0 ? differencesIn(chance.renewed, idOf(object)) : [])
    .filter(
      ({ path }) => !ignored?.has(path) && !(path[0] === 'stringData' && ignored?.has(['data', ...path.slice(1)])),
    )
    .map(({ path }) => ({ path, from: LEFT_OUT, to: MADE_UP }));
  if (!live) {
    const change = {
      ...wholeChange(object, 'changed'),
      differences: renewed,
      harm: harmOfRenewing(object, renewed, chance),
    };
    return renewed.length > 0 ? change : undefined;
  }

  const planned = comparison.deliveryTo(live);
  const ofCommit = (comparison.commitFields.get(idOf(object)) ?? [])
    .filter(({ path }) => !ignored?.has(path))
    .map((difference) => ({ ...difference, from: getField(live, difference.path) }));
  const isAccountedFor = ({ path, cause }: Caused) =>
    cause === 'admission' ||
    touches(planned?.changes ?? [], path) ||
    touches(random, path) ||
    touches(ofCommit, path) ||
    ignored?.has(path) ||
    // An autoscaler leaves a workload alone that someone has stopped.
    (formatPath(path) === 'spec.replicas' && replicasOf(live) > 0 && objects.isAutoscaled(live, build));
  const differences = [
    ...differencesOf(redact(object), evidenceOn(live, built, comparison)).filter((one) => !isAccountedFor(one)),
    ...renewed,
    ...ofCommit,
    ...commitLabelChangesOf(live, object, comparison.top),
  ];
  if (differences.length === 0) return undefined;

  const operated = objects.cluster.store.operated.of(live);
  // A checksum may be named after a Secret. What the chart makes up in that Secret is judged there.
  const checksums = random.filter((one) => isDerivedIn(built, one));
  const harm = harmOfSync(
    live,
    differences.filter(({ path }) => !touches(checksums, path)),
    operated,
  );
  return { object: live, fate: 'changed', differences, planned: planned?.desired ?? live, operated, harm };
}
