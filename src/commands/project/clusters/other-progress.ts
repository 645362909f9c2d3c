import { unique } from '../../../core/base/collections.js';
import { collecting } from '../../../core/base/problems.js';
import type { StageProgress } from '../../../engine/gates/stages.js';
import { unknownProgress } from '../../../engine/progress.js';
import { survey } from '../../../engine/survey.js';
import { matchesCluster } from '../../../policy/define/match.js';
import { stagesOf } from '../../../policy/settings/settings.js';
import type { Inputs } from '../inputs.js';
import { loadCluster } from './load-cluster.js';
import { snapshotProviders } from './providers.js';

/**
 * The progress of the clusters outside the run, from their snapshots. A cluster that has failed, or has no snapshot,
 * blocks the later stages.
 */
export async function otherProgress(
  inputs: Inputs,
  loaded: readonly string[],
  seen: readonly StageProgress[],
): Promise<StageProgress[]> {
  const { project, policies, providers, clusters, baseCommit } = inputs;
  const stages = stagesOf(project.settings);
  if (stages.length === 0) return [];
  const known = unique([...clusters, ...Object.keys(project.settings.clusters ?? {})]);
  // If a stage names a cluster that the project does not know, that stage must not pass as empty and done.
  const unheardOf = stages
    .flatMap(({ match }) => match?.clusters ?? [])
    .filter((pattern) => !known.some((name) => matchesCluster({ clusters: [pattern] }, name)));
  const saved = snapshotProviders(project).filter(({ name }) => !providers.some((provider) => provider.name === name));
  const names = unique([...policies.map(({ name }) => name), ...seen.map(({ policy }) => policy)]);

  const progress: StageProgress[] = [];
  for (const cluster of unique([...known, ...unheardOf]).filter((name) => !loaded.includes(name))) {
    const provider = saved.find(({ name }) => name === cluster);
    const read = async () =>
      provider && survey(await loadCluster(provider, project.earlierOutputOf(cluster, baseCommit), inputs)).progress;
    const applying = names.filter((name) =>
      matchesCluster(policies.find((policy) => policy.name === name)?.match ?? {}, cluster),
    );
    progress.push(
      ...((await collecting([], read)) ?? unknownProgress(cluster, applying, stages, 'the state is missing')),
    );
  }
  return progress;
}
