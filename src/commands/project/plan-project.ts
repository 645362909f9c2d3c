import { resolve } from 'node:path';
import type { Need } from '../../cluster/state/state.js';
import { unique } from '../../core/base/collections.js';
import { portableRelative } from '../../core/base/paths.js';
import { collecting, InputError, type Problem } from '../../core/base/problems.js';
import type { Plan } from '../../core/plan/plan.js';
import type { Spoke } from '../../deliver/controllers/controller.js';
import { Renderer } from '../../deliver/git/build/renderer.js';
import { withToolbox } from '../../deliver/git/build/toolbox.js';
import { findCommit } from '../../deliver/git/repository/git.js';
import type { Site } from '../../deliver/owners/site.js';
import { type Fleet, type Observer, planFleet } from '../../engine/fleet.js';
import { reviewRun, reviewStages } from '../../engine/plan/review.js';
import { rolloutsOf } from '../../engine/progress.js';
import { stagesOf } from '../../policy/settings/settings.js';
import type { MigratedFleet } from '../migrations/patches/planning.js';
import { planAfterMigration } from '../migrations/patches/planning.js';
import { checkScope } from './check-scope.js';
import { clusterSourcesOf, savedSources } from './cluster-sources.js';
import { checkDestinations, spokesAmong } from './destinations.js';
import { type Inputs, loadCluster } from './load-cluster.js';
import { type RunOptions, todayOf } from './options.js';
import { otherProgress } from './other-progress.js';
import { otherSites } from './other-sites.js';
import { type EarlierOutput, Project } from './project.js';
import { reviewProject } from './review-project.js';

export interface PlannedProject extends MigratedFleet {
  readonly project: Project;
  readonly plan: Plan;
  readonly earlier: ReadonlyMap<string, EarlierOutput>;
  readonly sites: ReadonlyMap<string, Site>;
  /** The clusters that the controller of another serves, although the settings do not say so. */
  readonly spokes: ReadonlyMap<string, Spoke>;
}

export interface PlanResult {
  readonly plan: Plan;
  /** Why the clusters in `plan.failed` failed. */
  readonly problems: readonly Problem[];
}

export interface Inquiry {
  /** Read as well as what the policies need. */
  readonly needs?: readonly Need[];
  readonly observe?: Observer;
}

/**
 * What `trueup plan` prints.
 * @throws InputError
 */
export async function plan(options: RunOptions = {}): Promise<PlanResult> {
  const { plan, problems } = await planProject(await openInputs(options));
  return { plan, problems };
}

/** Opens everything but the states. If any of it is bad, the exports are checked too, so that one run tells all. */
export async function openInputs(options: RunOptions): Promise<Inputs> {
  const problems: Problem[] = [];
  const project = await Project.open(options, problems);
  const policies = (await collecting(problems, () => project.loadPolicies())) ?? [];
  const sources = (await collecting(problems, () => clusterSourcesOf(project))) ?? [];
  const { base } = options;
  const baseCommit = base === undefined ? undefined : findCommit(project.top, base);
  if (base !== undefined && !baseCommit)
    problems.push({
      where: `--base ${base}`,
      message: 'is not a commit that Git knows here; in CI, fetch that branch first',
    });
  const clusters = unique([
    ...[...sources, ...savedSources(project)].map(({ name }) => name),
    ...project.writtenClusters(),
  ]).sort();

  await collecting(problems, () => checkDestinations(project.settings, clusters));
  if (problems.length === 0) await collecting(problems, () => checkScope(project, policies, baseCommit));
  if (problems.length === 0) return { project, policies, sources, clusters, baseCommit };
  for (const source of sources.filter(({ connect }) => !connect)) await collecting(problems, () => source.read([]));
  throw new InputError(problems);
}

/** Reads every cluster and plans it. It writes nothing. */
export async function planProject(inputs: Inputs, { needs = [], observe }: Inquiry = {}): Promise<PlannedProject> {
  const { project, policies, sources, clusters, baseCommit } = inputs;
  const { options, settings } = project;
  const today = todayOf(options);
  const earlier = new Map<string, EarlierOutput>();
  const sites = new Map<string, Site>();

  const members = sources.map((source) => ({
    name: source.name,
    async load() {
      const output = project.earlierOutputOf(source.name, baseCommit);
      earlier.set(source.name, output);
      const input = await loadCluster(source, output, inputs, needs);
      sites.set(source.name, input.site);
      return input;
    },
  }));
  const sitesBesides = (loaded: readonly string[]) => otherSites(project, loaded);
  const progressBesides: Fleet['progressBesides'] = (loaded, seen) => otherProgress(inputs, loaded, seen);
  const fleet = await planAfterMigration(project, { members, sitesBesides }, (members, repository) =>
    withToolbox(repository, options, (toolbox) => {
      const renderer = new Renderer(toolbox, options.onProgress);
      return planFleet({ members, sitesBesides, progressBesides, renderer }, observe);
    }),
  );
  if (fleet.results.length === 0) throw new InputError(fleet.problems);

  const spokes = await spokesAmong(clusters.length > 1 ? [...sites.values()] : [], settings, () =>
    otherSites(project, [...sites.keys()]),
  );
  const plan: Plan = {
    clusters: fleet.results.map((result) => result.plan),
    failed: fleet.failed,
    rollouts: rolloutsOf(fleet.progress, stagesOf(settings)),
    warnings: [
      ...reviewRun(fleet.results, policies, settings.exceptions ?? [], today, clusters),
      ...reviewStages(stagesOf(settings), fleet.progress),
      ...reviewProject(project, policies, clusters, fleet.results),
      ...[...spokes.values()].map(({ warning }) => ({ where: 'trueup.yaml', message: warning })),
    ],
    policies: policies.map(({ name, source }) => ({
      name,
      file: source && portableRelative(project.top, resolve(project.root, source.file)),
      line: source?.line,
    })),
  };
  return { ...fleet, project, plan, earlier, sites, spokes };
}
