import { resolve } from 'node:path';
import type { Need } from '../../../cluster/state/state.js';
import { portableRelative } from '../../../core/base/paths.js';
import { InputError, type Problem } from '../../../core/base/problems.js';
import type { Plan } from '../../../core/plan/plan.js';
import type { Spoke } from '../../../deliver/controllers/controller.js';
import { withRenderer } from '../../../deliver/git/build/renderer.js';
import type { Site } from '../../../deliver/owners/site.js';
import { type Fleet, type Observer, planFleet } from '../../../engine/fleet.js';
import { reviewRun, reviewStages } from '../../../engine/plan/review.js';
import { rolloutsOf } from '../../../engine/progress.js';
import { stagesOf } from '../../../policy/settings/settings.js';
import type { MigratedFleet } from '../../migrations/patches/planning.js';
import { planAfterMigration } from '../../migrations/patches/planning.js';
import { spokesAmong } from '../clusters/destinations.js';
import { loadCluster } from '../clusters/load-cluster.js';
import { otherProgress } from '../clusters/other-progress.js';
import { otherSites } from '../clusters/other-sites.js';
import { type Inputs, openInputs } from '../inputs.js';
import { type RunOptions, todayOf } from '../options.js';
import type { EarlierOutput, Project } from '../project.js';
import { reviewProject } from './review-project.js';

export interface LoadedCluster extends EarlierOutput {
  readonly site: Site;
}

export interface PlannedProject extends MigratedFleet {
  readonly project: Project;
  readonly plan: Plan;
  /** By the name of the cluster. */
  readonly loaded: ReadonlyMap<string, LoadedCluster>;
  /** The clusters that another cluster's controller deploys to, although the settings do not say so. */
  readonly spokes: ReadonlyMap<string, Spoke>;
}

export interface PlanResult {
  readonly plan: Plan;
  /** Why the clusters in `plan.failed` failed. */
  readonly problems: readonly Problem[];
}

export interface Inquiry {
  /** Kinds to read besides those that the policies need. */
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

/** Reads every cluster and plans it. It writes nothing. */
export async function planProject(inputs: Inputs, { needs = [], observe }: Inquiry = {}): Promise<PlannedProject> {
  const { project, policies, providers, clusters, baseCommit } = inputs;
  const { options, settings } = project;
  const loaded = new Map<string, LoadedCluster>();

  const members = providers.map((provider) => ({
    name: provider.name,
    async load() {
      const output = project.earlierOutputOf(provider.name, baseCommit);
      const input = await loadCluster(provider, output, inputs, needs);
      loaded.set(provider.name, { ...output, site: input.site });
      return input;
    },
  }));
  const sitesBesides: Fleet['sitesBesides'] = (names) => otherSites(project, names);
  const progressBesides: Fleet['progressBesides'] = (names, seen) => otherProgress(inputs, names, seen);
  const fleet = await planAfterMigration(project, { members, sitesBesides }, (members, repository) =>
    withRenderer(repository, options, (renderer) =>
      planFleet({ members, sitesBesides, progressBesides, renderer }, observe),
    ),
  );
  if (fleet.results.length === 0) throw new InputError(fleet.problems);

  const sites = [...loaded.values()].map(({ site }) => site);
  const spokes = await spokesAmong(clusters.length > 1 ? sites : [], settings, () => sitesBesides([...loaded.keys()]));
  const plan: Plan = {
    clusters: fleet.results.map((result) => result.plan),
    failed: fleet.failed,
    rollouts: rolloutsOf(fleet.progress, stagesOf(settings)),
    warnings: [
      ...reviewRun(fleet.results, policies, settings.exceptions ?? [], todayOf(options), clusters),
      ...reviewStages(stagesOf(settings), fleet.progress),
      ...reviewProject(inputs, fleet.results),
      ...[...spokes.values()].map(({ warning }) => ({ where: 'trueup.yaml', message: warning })),
    ],
    policies: policies.map(({ name, source }) => ({
      name,
      file: source && portableRelative(project.top, resolve(project.root, source.file)),
      line: source?.line,
    })),
  };
  return { ...fleet, project, plan, loaded, spokes };
}
