import { groupBy, indexBy, unique } from '../../../core/base/collections.js';
import { applyDifferences } from '../../../core/kube/diff.js';
import { asTolerations, isTolerationsPath, withoutTolerations } from '../../../core/kube/tolerations.js';
import type { Change } from '../../../core/plan/change.js';
import { touches } from '../../../core/plan/change.js';
import { appKindOf } from '../../controllers/catalog.js';
import type { Attempts, Delivery, Refusal } from '../../delivery.js';
import { deliveryTo, refuse } from '../../delivery.js';
import type { ClusterTargets } from '../../route.js';
import type { AppSync } from '../../side-change.js';
import type { Target } from '../../target.js';
import type { App } from '../apps/app.js';
import { nameOfApp } from '../apps/app.js';
import { filesOfLineage } from '../apps/readers.js';
import { builtFor } from '../build/renderer.js';
import type { GitCorrection } from '../correction/git-correction.js';
import type { Found } from '../edits/search.js';
import { affectedBy } from '../proof/affected.js';
import { shiftsBetween } from '../proof/shifts.js';
import { suspensionOf } from '../sync/inertia.js';
import type { Workshop } from '../workshop.js';
import { AppObjects } from './app-objects.js';
import type { Evidence } from './causes.js';
import { admittedTolerations } from './causes.js';
import { chanceIn } from './chance.js';
import { effectsOf, evidenceOn } from './compare.js';
import type { Comparison } from './comparison.js';
import { harmHold, ignoredHold, misbuiltHold, unbuiltHold } from './holds.js';
import { commitFieldsOf } from './next-commit.js';
import { otherClustersNote } from './other-clusters.js';
import { compilePacked, unpackedHold, withUnpackedTold } from './packed.js';

/** What the check of a merge makes of the deliveries. */
export interface Merged {
  /** If there are any, the edits must not be written. */
  readonly holds: ReadonlyMap<Target, Refusal>;
  /** The deliveries, each with the syncs that it brings about. */
  readonly deliveries: ReadonlyMap<Target, Delivery>;
  /** For each cluster, the kinds that an app builds and that could not be compared. */
  readonly unknownKinds: ReadonlyMap<ClusterTargets, ReadonlySet<string>>;
}

/** A correction with what the plan has for it. */
interface Planned {
  readonly correction: GitCorrection;
  readonly delivery: Delivery;
}

/** An app that will sync, and the corrections that make it. */
interface DueSync {
  readonly app: App;
  readonly cluster: ClusterTargets;
  readonly causes: readonly Planned[];
}

/**
 * Promise 14 of docs/architecture.md: a sync applies all of an app, so each app that the edits make sync is compared
 * with its live objects.
 * A harmful difference holds the edits. Any other goes into the plan. `repaired` are the apps whose build a patch of
 * ours had broken. Its repair changes no planned field, but lets through all that was committed meanwhile.
 */
export async function checkMerge(
  corrections: readonly GitCorrection[],
  attempts: Attempts,
  found: Found,
  workshop: Workshop,
  repaired: ReadonlySet<App>,
): Promise<Merged> {
  const planned = corrections.flatMap((correction): Planned[] => {
    const delivery = deliveryTo(correction.target, attempts);
    const isDue = delivery && (delivery.changes.length > 0 || repaired.has(correction.app));
    return isDue ? [{ correction, delivery }] : [];
  });
  const deliveries = new Map(planned.map(({ correction, delivery }) => [correction.target, delivery]));
  const byLive = new Map(planned.map(({ correction, delivery }) => [correction.target.live, delivery]));
  const finders = new Map(workshop.clusters.map((cluster) => [cluster, new AppObjects(cluster)]));
  const { renderer } = workshop;
  const packedOf = compilePacked(renderer);

  const checked = await Promise.all(
    (await syncingApps(planned, found, workshop)).map(async ({ app, cluster, causes }) => {
      const past = workshop.syncedTreeOf(app);
      const [build, unedited, synced] = await Promise.all([
        renderer.build(app, found.tree),
        renderer.build(app),
        past && renderer.build(app, past.tree),
      ]);
      const comparison: Comparison = {
        app,
        objects: finders.get(cluster) as AppObjects,
        build,
        synced: synced?.failures.length === 0 ? synced : undefined,
        isPastWhole: !past?.lacksFiles,
        packed: await packedOf(app, found.tree),
        commitFields: await commitFieldsOf(app, found.tree, renderer),
        chance: await chanceIn(app, found.tree, renderer),
        top: renderer.repository.top,
        deliveryTo: (live) => byLive.get(live),
      };
      return { comparison, causes, unedited, elsewhere: await otherClustersNote(app, found.tree, workshop) };
    }),
  );

  const holds = new Map<Target, Refusal>();
  for (const { comparison, causes, unedited, elsewhere } of checked) {
    const { app, build, isPastWhole, packed } = comparison;
    const isWhole = build.failures.length === 0;
    const { sideChanges, notes } = effectsOf(comparison);
    const objects = [...build.objects.values()].map(({ object }) => object);
    const sync: AppSync = {
      app: nameOfApp(app),
      sideChanges,
      notes: elsewhere ? [...notes, elsewhere] : notes,
      objects,
      isSuspended: suspensionOf(app) !== undefined,
    };
    const ofApp = (isWhole && isPastWhole ? unbuiltHold(comparison) : undefined) ?? harmHold(app, sideChanges);

    for (const { correction } of causes) {
      const { target, fresh } = correction;
      const built = correction.app === app ? builtFor(target.live, unedited) : undefined;
      const evidence = built && evidenceOn(target.live, built, comparison);
      const hold =
        ignoredHold(correction) ??
        (packed && unpackedHold(correction, packed)) ??
        (ofApp && refuse(fresh, ofApp.reason, ofApp.message)) ??
        (built && evidence && misbuiltHold(correction, built, evidence));
      if (hold && !holds.has(target)) holds.set(target, hold);

      const known = deliveries.get(target) as Delivery;
      const earlier = packed ? withUnpackedTold(known, packed) : known;
      const delivery = evidence ? withAdmittedTolerations(earlier, evidence) : earlier;
      deliveries.set(target, { ...delivery, syncs: [...(delivery.syncs ?? []), sync] });
    }
  }
  const unknownKinds = new Map([...finders].map(([cluster, finder]) => [cluster, finder.unknownKinds]));
  return { holds, deliveries, unknownKinds };
}

/** The apps of the corrected objects, and the others that read an edited file, such as the app that declares one. */
async function syncingApps(planned: readonly Planned[], found: Found, workshop: Workshop): Promise<DueSync[]> {
  const { renderer, readers, clusters } = workshop;
  const disk = renderer.repository.tree;
  const clusterOf = new Map(clusters.flatMap((cluster) => cluster.targets.map((target) => [target, cluster])));
  const byApp = groupBy(planned, ({ correction }) => correction.app);
  const own = [...byApp].flatMap(([app, all]) =>
    [...groupBy(all, ({ correction }) => clusterOf.get(correction.target) as ClusterTargets)].map(
      ([cluster, causes]) => ({ app, cluster, causes }),
    ),
  );

  const editors = indexBy(planned, ({ correction: { wish } }) =>
    wish.requests.flatMap((request) => (request.isKept ? [] : (found.grants.get(request)?.edit?.file ?? []))),
  );
  const others = await Promise.all(
    (await affectedBy(disk, found.tree, workshop)).map(async (app): Promise<DueSync[]> => {
      const cluster = clusters.find(({ site }) => site.name === app.destination);
      if (byApp.has(app) || !cluster) return [];
      const [before, after] = await Promise.all([renderer.build(app, disk), renderer.build(app, found.tree)]);
      // If our old patch had broken the app's build, its repair starts the sync, and holding an edit would not stop that.
      if (before.failures.length > after.failures.length) return [];
      // New values upgrade a release even if it renders the same.
      const isUpgraded = app.ref && appKindOf(app.ref).isDeclarationOnly;
      if (!isUpgraded && shiftsBetween(before, after).length === 0) return [];
      const causes = unique(filesOfLineage(app, readers).flatMap((file) => editors.get(file) ?? []));
      return [{ app, cluster, causes }];
    }),
  );
  return [...own, ...others.flat()];
}

/** A list is replaced whole, but a webhook puts its toleration back. So the plan must not show that one as removed. */
function withAdmittedTolerations(delivery: Delivery, evidence: Evidence): Delivery {
  const completed = (change: Change): Change => {
    const kept = isTolerationsPath(change.path) ? admittedTolerations(change.path, evidence) : [];
    const lost = withoutTolerations(kept, asTolerations(change.to));
    return lost.length > 0 ? { ...change, to: [...asTolerations(change.to), ...lost] } : change;
  };
  const changes = delivery.changes.map(completed);
  const altered = changes.filter((change) => !delivery.changes.includes(change));
  return {
    ...delivery,
    changes,
    desired: applyDifferences(delivery.desired, altered),
    committed: applyDifferences(
      delivery.committed,
      altered.filter(({ path }) => !touches(delivery.fresh, path)),
    ),
  };
}
