import type { Attempts, Stopped, Stops } from '../../deliver/stops.js';
import type { NodePool } from '../../policy/settings/settings.js';
import { newBundles } from './bundles.js';
import { type Group, groupHolds, groupWaits } from './groups.js';
import { routeHolds } from './holds.js';
import { podDowngrades, replacedPods } from './replaced-pods.js';
import { schedulingHolds } from './scheduling.js';
import { restartWaits, type Scope } from './scope.js';
import { type Staged, stageWaits } from './stages.js';
import { type Paced, planWaves } from './waves.js';

/** What the gates see of one cluster. */
export interface Gated extends Staged, Paced {
  readonly scope: Scope;
  readonly groups: readonly Group[];
  readonly maxWorkloads?: number;
  readonly nodePools: readonly NodePool[];
}

/**
 * The stops for another try, or undefined if all that is delivered may pass. Each answer has a stop on something
 * that had none, and only a new hold or a larger bundle takes any away, so a loop over this ends.
 */
export function nextStops(clusters: readonly Gated[], attempts: Attempts, stops: Stops): Stops | undefined {
  const unstopped = (found: Stopped[]) => found.filter(([subject]) => !stops.on(subject));
  const bundles = clusters.flatMap(({ targets, maxWorkloads }) =>
    maxWorkloads === undefined ? [] : newBundles(targets, attempts, stops),
  );
  if (bundles.length > 0) return stops.withBundles(bundles);
  const holds = unstopped(
    clusters.flatMap(({ targets, groups }) => [...routeHolds(targets, attempts, stops), ...groupHolds(groups, stops)]),
  );
  if (holds.length > 0) return stops.withFirm(holds);
  // Two policies may move a pod only together, so this comes after the other holds.
  const unschedulable = clusters.flatMap(({ targets, store, nodePools }) =>
    schedulingHolds(targets, attempts, stops, store, nodePools),
  );
  if (unschedulable.length > 0) return stops.withFirm(unschedulable);
  const downgrades = unstopped(clusters.flatMap(({ targets }) => podDowngrades(targets, attempts, stops)));
  if (downgrades.length > 0) return stops.withFirm(downgrades);

  const gates: ((cluster: Gated) => Stopped[])[] = [
    ({ targets, scope }) => (scope.restarts === false ? unstopped(restartWaits(targets, attempts, stops)) : []),
    (cluster) => unstopped(stageWaits(cluster, attempts, stops)),
    (cluster) =>
      cluster.maxWorkloads === undefined
        ? []
        : unstopped(planWaves(cluster, attempts, stops, cluster.maxWorkloads).waits),
    ({ groups }) => groupWaits(groups, attempts, stops),
    ({ targets }) => replacedPods(targets, attempts, stops),
  ];
  for (const gate of gates) {
    const found = clusters.flatMap(gate);
    if (found.length > 0) return stops.withPassing(found);
  }
  return undefined;
}
