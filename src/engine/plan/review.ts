import type { Problem } from '../../core/base/problems.js';
import { matchesCluster } from '../../policy/define/match.js';
import { locationOf, type Policy } from '../../policy/define/policy.js';
import type { Exception, Stage } from '../../policy/settings/settings.js';
import { exceptionsFromPolicies, reviewExceptions } from '../gates/exceptions.js';
import type { StageProgress } from '../gates/stages.js';
import type { ClusterResult } from './result.js';

/** The cluster that `trueup init` writes. A policy that selects something only there still gets a warning. */
const SAMPLE_CLUSTER = 'sample';

/**
 * Warns of a stage without workloads. It counts as done at once, so the next stage gets a change that nothing has
 * tried.
 */
export function reviewStages(stages: readonly Stage[], progress: readonly StageProgress[]): Problem[] {
  if (progress.length === 0) return [];
  return stages
    .filter(({ name, match }) => match && !progress.some(({ stage }) => stage === name))
    .map(({ name }) => ({
      where: 'trueup.yaml',
      message: `stage ${name} has no workload that a policy selects, so it is skipped; check its match, and that no earlier stage takes them`,
    }));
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
    const all = ranIn(name);
    const real = all.length > 1 ? all.filter(({ plan }) => plan.name !== SAMPLE_CLUSTER) : all;
    return real.length > 0 && real.every(({ selected, matched }) => selected.get(name) === 0 && !matched.has(name));
  });
  return [
    ...idle.map((policy) => ({
      where: locationOf(policy),
      message: `policy ${policy.name} selects nothing; check its match`,
    })),
    ...reviewExceptions(exceptionsFromPolicies(exceptions, policies), today, {
      used: new Set(results.flatMap(({ usedExceptions }) => [...usedExceptions])),
      policies: policies.map(({ name }) => name),
      clustersOf: (policy) => ranIn(policy).map(({ plan }) => plan.name),
    }),
  ];
}
