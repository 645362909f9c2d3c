import { unique } from '../../../core/base/collections.js';
import { annotationOf, HOOK_ANNOTATIONS } from '../../../core/kube/annotations.js';
import type { Difference } from '../../../core/kube/diff.js';
import { fieldOwnersOf } from '../../../core/kube/field-owners.js';
import { formatPath, getField } from '../../../core/kube/field-path.js';
import type { AnyObject } from '../../../core/kube/identity.js';
import { idOf } from '../../../core/kube/identity.js';
import { LEFT_OUT } from '../../../core/kube/left-out.js';
import { redact } from '../../../core/kube/redact.js';
import { touches } from '../../../core/plan/change.js';
import { appKindOf } from '../../controllers/catalog.js';
import type { IgnoredFields } from '../../controllers/ignored-fields.js';
import type { Delivery } from '../../delivery.js';
import { harmOfPruning, harmOfSync } from '../../guards/sync-harm.js';
import { lastAppliedOf } from '../../owners/owner.js';
import type { SideChange } from '../../side-change.js';
import { MADE_UP } from '../../side-change.js';
import type { App } from '../apps/app.js';
import type { Build } from '../build/renderer.js';
import { builtFor } from '../build/renderer.js';
import { differencesIn, isHookRun } from '../proof/shifts.js';
import { objectInertiaOf } from '../sync/inertia.js';
import type { Built } from '../tools/tool.js';
import type { AppObjects } from './app-objects.js';
import type { Caused, Evidence } from './causes.js';
import { differencesOf } from './causes.js';
import type { Chance } from './chance.js';
import { harmOfRenewing } from './chance.js';
import { commitLabelChangesOf } from './commit-labels.js';

/** An app whose sync this run's edits, or earlier ones, bring about. */
export interface Comparison {
  readonly app: App;
  readonly objects: AppObjects;
  /** Its build with every edit. */
  readonly build: Build;
  /** Its build from the files of its last sync, if those are known. */
  readonly synced?: Build;
  readonly chance: Chance;
  readonly commitFields: ReadonlyMap<string, readonly Difference[]>;
  /** The top of the repository. */
  readonly top: string;
  /** What the plan has for an object already. */
  deliveryTo(live: AnyObject): Delivery | undefined;
}

/** All that a sync of the app changes besides what is planned, object by object. */
export function sideChangesOf(comparison: Comparison): SideChange[] {
  const { app, build, synced, objects } = comparison;
  const built = [...build.objects.values()].flatMap((one) => changeOfBuilt(one, comparison) ?? []);
  if (build.origin.unread.length > 0) return built;

  const earlier = [...(synced?.objects ?? [])].flatMap(([id, { object }]) => {
    const live = build.objects.has(id) || isHookRun(object) ? undefined : objects.find(object);
    return typeof live === 'object' ? [live] : [];
  });
  const pruned = unique([...earlier, ...objects.workloadsOf(app)]).filter(
    (live) => !builtFor(live, build) && app.ref?.facts && appKindOf(app.ref).prunes(app.ref.facts, live),
  );
  const { operated } = objects.cluster.store;
  return [
    ...built,
    ...pruned.map((live) => ({ ...whole(live, 'deleted'), harm: harmOfPruning(live, operated.of(live)) })),
  ];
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
    applied: typeof applied === 'object' ? applied : undefined,
    isPartial: built.unread.length > 0,
  };
}

export function ignoredIn(object: AnyObject, { ref, site }: App): IgnoredFields | undefined {
  return ref?.facts && appKindOf(ref).ignoredIn?.(ref.facts, object, site);
}

function changeOfBuilt(built: Built, comparison: Comparison): SideChange | undefined {
  const { app, objects, chance, build } = comparison;
  const { object } = built;
  if (isHookRun(object)) return undefined;
  const found = objects.find(object);
  const live = typeof found === 'object' ? found : undefined;
  if (objectInertiaOf(app, live ?? object, object)) return undefined;
  if (found === 'absent') {
    const isHook = HOOK_ANNOTATIONS.some((key) => annotationOf(object, key));
    return isHook || built.unread.length > 0 ? undefined : whole(object, 'created');
  }

  const ignored = ignoredIn(live ?? object, app);

  const random = differencesIn(chance.shifts, idOf(object));
  // An input that cannot be read may well give the value that the chart would otherwise make up.
  const renewed = (built.unread.length === 0 ? differencesIn(chance.renewed, idOf(object)) : [])
    .filter(
      ({ path }) => !ignored?.has(path) && !(path[0] === 'stringData' && ignored?.has(['data', ...path.slice(1)])),
    )
    .map(({ path }) => ({ path, from: LEFT_OUT, to: MADE_UP }));
  if (!live) {
    const change = { ...whole(object, 'changed'), differences: renewed, harm: harmOfRenewing(object, renewed, chance) };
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
    (formatPath(path) === 'spec.replicas' && objects.isAutoscaled(live, build));
  const differences = [
    ...differencesOf(redact(object), evidenceOn(live, built, comparison)).filter((one) => !isAccountedFor(one)),
    ...renewed,
    ...ofCommit,
    ...commitLabelChangesOf(live, object, comparison.top),
  ];
  if (differences.length === 0) return undefined;

  const operated = objects.cluster.store.operated.of(live);
  const harm = harmOfSync(live, differences, operated);
  return { object: live, fate: 'changed', differences, planned: planned?.desired ?? live, operated, harm };
}

function whole(object: AnyObject, fate: SideChange['fate']): SideChange {
  return { object, fate, differences: [], planned: object };
}
