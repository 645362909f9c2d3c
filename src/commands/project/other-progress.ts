import { unique } from '../../core/base/collections.js';
import { collecting } from '../../core/base/problems.js';
import type { StageProgress } from '../../engine/gates/stages.js';
import { unknownProgress } from '../../engine/progress.js';
import { survey } from '../../engine/survey.js';
import { matchesCluster } from '../../policy/define/match.js';
import { stagesOf } from '../../policy/settings/settings.js';
import { savedSources } from './cluster-sources.js';
import { type Inputs, loadCluster } from './load-cluster.js';

/** A cluster that is not in the run is judged by its snapshot. One that has failed, or has none, is not healthy. */
export async function otherProgress(
  inputs: Inputs,
  loaded: readonly string[],
  seen: readonly StageProgress[],
): Promise<StageProgress[]> {
  const { project, policies, sources, clusters, baseCommit } = inputs;
  const stages = stagesOf(project.settings);
  if (stages.length === 0) return [];
  const known = unique([...clusters, ...Object.keys(project.settings.clusters ?? {})]);
  // A stage whose cluster no one has heard of must not pass for an empty one.
  const unheardOf = stages
    .flatMap(({ match }) => match?.clusters ?? [])
    .filter((pattern) => !known.some((name) => matchesCluster({ clusters: [pattern] }, name)));
  const saved = savedSources(project).filter(({ name }) => !sources.some((source) => source.name === name));
  const names = unique([...policies.map(({ name }) => name), ...seen.map(({ policy }) => policy)]);

  const progress: StageProgress[] = [];
  for (const cluster of unique([...known, ...unheardOf]).filter((name) => !loaded.includes(name))) {
    const source = saved.find(({ name }) => name === cluster);
    const read = async () =>
      source && survey(await loadCluster(source, project.earlierOutputOf(cluster, baseCommit), inputs)).progress;
    const applying = names.filter((name) =>
      matchesCluster(policies.find((policy) => policy.name === name)?.match ?? {}, cluster),
    );
    progress.push(
      ...((await collecting([], read)) ?? unknownProgress(cluster, applying, stages, 'the state is missing')),
    );
  }
  return progress;
}
