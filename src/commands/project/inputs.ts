import { unique } from '../../core/base/collections.js';
import type { Problem } from '../../core/base/problems.js';
import { collecting, InputError } from '../../core/base/problems.js';
import { findCommit } from '../../deliver/git/repository/git.js';
import type { Scope } from '../../engine/gates/scope.js';
import type { ClusterInput } from '../../engine/targets.js';
import type { History } from '../../memory/memory.js';
import type { Policy } from '../../policy/define/policy.js';
import { checkScope } from './check-scope.js';
import { checkDestinations } from './clusters/destinations.js';
import type { StateProvider } from './clusters/providers.js';
import { providersOf, snapshotProviders } from './clusters/providers.js';
import type { ProjectOptions } from './project.js';
import { Project } from './project.js';

/** All that a run reads, apart from the states of the clusters. */
export interface Inputs {
  readonly project: Project;
  readonly policies: readonly Policy[];
  readonly providers: readonly StateProvider[];
  /** Every cluster that the project knows of, in this run or not. */
  readonly clusters: readonly string[];
  readonly baseCommit?: string;
  /** By cluster: what an earlier plan of the same inputs has read and evaluated. */
  readonly surveyed?: ReadonlyMap<string, Pick<ClusterInput, 'store' | 'site' | 'evaluation'>>;
  /** Set if the run is for one pull request. */
  partIn?(cluster: string): Pick<Scope, 'share' | 'restarts'> & Pick<History, 'proposed'>;
}

/** Opens a run's inputs. If any is bad, the exports are checked too, so that one run reports all problems. */
export async function openInputs(options: ProjectOptions): Promise<Inputs> {
  const problems: Problem[] = [];
  const project = await Project.open(options, problems);
  const policies = (await collecting(problems, () => project.loadPolicies())) ?? [];
  const providers = (await collecting(problems, () => providersOf(project))) ?? [];
  const { base } = options;
  const baseCommit = base === undefined ? undefined : findCommit(project.top, base);
  if (base !== undefined && !baseCommit)
    problems.push({
      where: `--base ${base}`,
      message: 'is not a commit that Git knows here; in CI, fetch that branch first',
    });
  const clusters = unique([
    ...[...providers, ...snapshotProviders(project)].map(({ name }) => name),
    ...project.writtenClusters(),
  ]).sort();

  await collecting(problems, () => checkDestinations(project.settings, clusters));
  if (problems.length === 0) await collecting(problems, () => checkScope(project, policies, baseCommit));
  if (problems.length === 0) return { project, policies, providers, clusters, baseCommit };
  for (const provider of providers.filter(({ connect }) => !connect))
    await collecting(problems, () => provider.read([]));
  throw new InputError(problems);
}
