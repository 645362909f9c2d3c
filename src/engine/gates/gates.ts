import type { Attempts } from '../../deliver/delivery.js';
import type { Stopped, Stops } from '../../deliver/stops.js';
import { budgetHolds } from './budgets.js';
import { newBundles } from './bundles.js';
import { defaultClassHolds } from './default-class.js';
import { type Group, groupHolds, groupWaits } from './groups.js';
import { routeHolds } from './holds.js';
import { liftedBudgetHolds } from './lifted-budgets.js';
import type { Rehearsable } from './rehearsal.js';
import { rehearsalHolds } from './rehearsal.js';
import { podDowngrades, replacedPods } from './replaced-pods.js';
import { restartWaits } from './scope.js';
import { type Staged, stageWaits } from './stages.js';
import { type Paced, planWaves } from './waves.js';

/** What the gates see of one cluster. */
export interface Gated extends Staged, Paced, Rehearsable {
  readonly groups: readonly Group[];
}

/**
 * The stops to ask the routes again with, or undefined if every delivery may pass.
 * A loop over this ends: holds and bundles only grow, and while those stay the same, waits only grow.
 */
export function nextStops(clusters: readonly Gated[], attempts: Attempts, stops: Stops): Stops | undefined {
  const unstopped = (found: Stopped[]) => found.filter(([subject]) => !stops.on(subject));
  const firstFound = (...gates: ((cluster: Gated) => Stopped[])[]) => {
    for (const gate of gates) {
      const found = clusters.flatMap(gate);
      if (found.length > 0) return found;
    }
    return undefined;
  };

  const bundles = clusters.flatMap(({ targets, maxWorkloads }) =>
    maxWorkloads === undefined ? [] : newBundles(targets, attempts, stops),
  );
  if (bundles.length > 0) return stops.withBundles(bundles);
  const holds = firstFound(
    ({ targets, groups }) => unstopped([...routeHolds(targets, attempts, stops), ...groupHolds(groups, stops)]),
    ({ targets, store }) => defaultClassHolds(targets, attempts, stops, store),
    ({ targets, store }) => budgetHolds(targets, attempts, stops, store),
    ({ targets, store }) => liftedBudgetHolds(targets, attempts, stops, store),
    // Where a pod fits depends on all the policies that are left, so this comes after the holds that remove some.
    (cluster) => rehearsalHolds(cluster, attempts, stops),
    ({ targets }) => unstopped(podDowngrades(targets, attempts, stops)),
  );
  if (holds) return stops.withFirm(holds);

  const waits = firstFound(
    ({ targets, scope }) => (scope.restarts === false ? unstopped(restartWaits(targets, attempts, stops, scope)) : []),
    (cluster) => unstopped(stageWaits(cluster, attempts, stops)),
    (cluster) => unstopped(planWaves(cluster, attempts, stops)?.waits ?? []),
    ({ groups }) => groupWaits(groups, attempts, stops),
    ({ targets }) => replacedPods(targets, attempts, stops),
  );
  return waits && stops.withPassing(waits);
}
