import { isHold } from '../../core/plan/plan.js';
import { remember } from '../../memory/remember.js';
import { correct } from '../correction.js';
import type { Attempt } from '../delivery.js';
import { repetitionInSource } from '../guards/private-text.js';
import type { Site } from '../owners/site.js';
import type { ClusterTargets, Route, Routed } from '../route.js';
import type { Stops } from '../stops.js';
import type { Target } from '../target.js';
import { isInGit } from '../target.js';
import type { InGit } from './attempt.js';
import { attemptInGit } from './attempt.js';
import type { Renderer } from './build/renderer.js';
import { missingBudgetsIn } from './charted-budgets.js';
import { IN_SOURCE } from './correction/start.js';
import { linesOf } from './patches/watch.js';
import { gitRemarksOn } from './remarks.js';
import { driftOf } from './sync/drift.js';
import type { Workshop } from './workshop.js';
import { openWorkshop } from './workshop.js';

/**
 * Delivers to the objects that an app deploys, by edits to its files. It takes clusters together, since their apps may
 * read the same files. `sites` are those of all clusters, in this run or not.
 */
export function gitRoute(clusters: readonly ClusterTargets[], sites: readonly Site[], renderer: Renderer): Route {
  const targets = clusters.flatMap((cluster) => cluster.targets.filter(isInGit));
  // Our patches and Helm values are built in every run.
  if (targets.some((target) => target.standing.record?.patchedIn || linesOf(target).length > 0))
    renderer.toolbox.programs.warmUp();
  const workshop = openWorkshop(clusters, sites, renderer);
  let last: { stamp: string; routed: Routed } | undefined;
  return {
    async attempt(stops) {
      const stamp = [...targets, ...missingBudgetsIn(clusters)].map((target) => stops.stampOf(target)).join(' ');
      if (last?.stamp !== stamp)
        last = { stamp, routed: routedBy(await attemptInGit(workshop, stops), targets, workshop) };
      return last.routed;
    },
  };
}

function routedBy(inGit: InGit, targets: readonly Target[], workshop: Workshop): Routed {
  const unbuilt = targets.map((target) => [target, 'unbuilt'] as const);
  const corrections = new Map(inGit.corrections.map((one) => [one.target, one]));
  return {
    attempts: new Map<Target, Attempt>([...unbuilt, ...inGit.attempts]),
    tree: inGit.tree,
    driftOf: (target, intent) => driftOf(corrections.get(target), intent),
    remarksOn: (cluster) => gitRemarksOn(cluster, inGit, workshop),
  };
}

/** Whether the Git route has anything to do for a cluster. */
export function hasPartInGit({ targets, gone, untouched }: ClusterTargets): boolean {
  const records = [...gone, ...untouched, ...targets.flatMap(({ standing }) => standing.record ?? [])];
  return (
    targets.some(isInGit) ||
    records.some(({ patchedIn, chartMade }) => patchedIn || chartMade) ||
    gone.some(({ route }) => route === 'source')
  );
}

/** For tests of policies, which have no repository: an app's source says what the state says, and takes any edit. */
export function assumedGitRoute(clusters: readonly ClusterTargets[]): Route<Routed> {
  const targets = clusters.flatMap((cluster) => cluster.targets.filter(isInGit));
  return {
    attempt: (stops) => ({ attempts: new Map(targets.map((target) => [target, assumeEdited(target, stops)])) }),
  };
}

function assumeEdited(target: Target, stops: Stops): Attempt {
  const { live, standing } = target;
  const start = { input: live, before: live, earlier: [], abilities: IN_SOURCE };
  const correction = correct(target, stops.activeOf(target), start, repetitionInSource(live));
  if (isHold(correction)) return correction;
  const { desired, changes } = correction;
  if (changes.length === 0) return undefined;
  const memory = remember({ route: 'source', desired, changes, after: standing.recollection?.memory });
  return { route: 'source', desired, committed: live, changes, fresh: changes, memory };
}
