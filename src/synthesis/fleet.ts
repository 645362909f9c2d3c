import { collecting, type Problem } from '../base/problems.js';
import { reviewExceptions } from '../plan/exceptions.js';
import { matchesCluster } from '../policy/match.js';
import { locationOf, type Policy } from '../policy/policy.js';
import { type Vetoes, vetoDisputedEdits } from '../routes/source/agreement.js';
import type { Exception } from '../settings/settings.js';
import { type ClusterInput, ClusterPlanner } from './cluster-planner.js';
import { type ClusterResult, resultOf } from './cluster-result.js';

export interface FleetMember {
  readonly name: string;
  load(): Promise<ClusterInput>;
}

export interface FleetResult {
  readonly results: readonly ClusterResult[];
  readonly failed: readonly string[];
  readonly problems: readonly Problem[];
}

/** Plans one cluster after another, so that only one state is in memory, and one that fails spoils no other. */
export async function planFleet(
  members: readonly FleetMember[],
  observe?: (planner: ClusterPlanner, result: ClusterResult) => void,
): Promise<FleetResult> {
  const problems: Problem[] = [];
  const results = new Map<string, ClusterResult>();
  const withEdits = new Map<string, ClusterInput>();
  const vetoes: Vetoes = new Map();

  const plan = async (name: string, load: FleetMember['load']) => {
    const found: Problem[] = [];
    results.delete(name);
    await collecting(found, async () => {
      const input = await load();
      const planner = new ClusterPlanner({ ...input, vetoes: vetoes.get(name) });
      const result = resultOf(planner);
      results.set(name, result);
      if (result.edits.length > 0) withEdits.set(name, input);
      observe?.(planner, result);
    });
    for (const { where, message } of found)
      problems.push({ where: members.length > 1 ? `${name}: ${where}` : where, message });
  };

  for (const { name, load } of members) await plan(name, load);
  for (;;) {
    const disputed = vetoDisputedEdits(
      [...results.values()].flatMap(({ edits }) => edits),
      vetoes,
    );
    if (disputed.size === 0) break;
    for (const [name, input] of withEdits) if (disputed.has(name)) await plan(name, async () => input);
  }
  const names = members.map(({ name }) => name);
  return {
    results: names.flatMap((name) => results.get(name) ?? []),
    failed: names.filter((name) => !results.has(name)),
    problems,
  };
}

/** What is amiss with the policies and exceptions, judged over all clusters of the run. */
export function reviewRun(
  results: readonly ClusterResult[],
  policies: readonly Policy[],
  exceptions: readonly Exception[],
  today: string,
  clusters: readonly string[],
): Problem[] {
  const ranIn = (policy: string) => results.filter(({ selected }) => selected.has(policy));
  const idle = policies.filter(({ name, match = {} }) => {
    if (!clusters.some((cluster) => matchesCluster(match, cluster))) return true;
    return ranIn(name).length > 0 && ranIn(name).every(({ selected }) => selected.get(name) === 0);
  });
  return [
    ...idle.map((policy) => ({
      where: locationOf(policy),
      message: `policy ${policy.name} selects nothing; check its match`,
    })),
    ...reviewExceptions(exceptions, today, {
      used: new Set(results.flatMap(({ usedExceptions }) => [...usedExceptions])),
      policies: policies.map(({ name }) => name),
      clustersOf: (policy) => ranIn(policy).map(({ plan }) => plan.name),
    }),
  ];
}
