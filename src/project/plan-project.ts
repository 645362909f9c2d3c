import { resolve } from 'node:path';
import { unique } from '../base/collections.js';
import { portableRelative } from '../base/paths.js';
import { collecting, InputError, type Problem } from '../base/problems.js';
import { listOf, suggest } from '../base/words.js';
import { Store } from '../cluster/store.js';
import { canSync } from '../output/sync-apps.js';
import type { Plan } from '../plan/plan.js';
import type { Policy } from '../policy/policy.js';
import { settingsFor } from '../settings/settings.js';
import type { Need } from '../state/state.js';
import type { ClusterPlanner } from '../synthesis/cluster-planner.js';
import type { ClusterResult } from '../synthesis/cluster-result.js';
import { type FleetResult, planFleet, reviewRun } from '../synthesis/fleet.js';
import { needsOfCluster } from '../synthesis/needs.js';
import { type ClusterSource, clusterSourcesOf, savedSources } from './cluster-sources.js';
import { resolveCommit } from './git.js';
import { hashKeyOf, type RunOptions } from './options.js';
import { type EarlierOutput, Project } from './project.js';

export interface Inputs {
  readonly project: Project;
  readonly policies: readonly Policy[];
  readonly sources: readonly ClusterSource[];
  /** Every cluster that the project knows of, in this run or not. */
  readonly clusters: readonly string[];
  readonly baseCommit?: string;
}

export interface PlannedProject extends FleetResult {
  readonly project: Project;
  readonly plan: Plan;
  readonly earlier: ReadonlyMap<string, EarlierOutput>;
}

export interface PlanResult {
  readonly plan: Plan;
  /** Why the clusters in `plan.failed` failed. */
  readonly problems: readonly Problem[];
}

export interface Inquiry {
  /** Read as well as what the policies need. */
  readonly needs?: readonly Need[];
  observe?(planner: ClusterPlanner, result: ClusterResult): void;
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
  const baseCommit =
    base === undefined ? undefined : await collecting(problems, () => resolveCommit(project.top, base));
  const clusters = unique([
    ...[...sources, ...savedSources(project)].map(({ name }) => name),
    ...project.writtenClusters(),
  ]).sort();

  const unlisted = clusters.length > 1 ? (project.settings.sources ?? []).filter((source) => !source.clusters) : [];
  for (const { path, where = 'sources' } of unlisted) {
    problems.push({
      where,
      message: `the source ${path} must list its clusters, since there are several (${listOf(clusters)}) and they may share its files`,
    });
  }
  if (problems.length === 0) return { project, policies, sources, clusters, baseCommit };
  for (const source of sources.filter(({ connect }) => !connect)) await collecting(problems, () => source.read([]));
  throw new InputError(problems);
}

/** Reads every cluster and plans it. It writes nothing. */
export async function planProject(inputs: Inputs, { needs = [], observe }: Inquiry = {}): Promise<PlannedProject> {
  const { project, policies, sources, clusters, baseCommit } = inputs;
  const { options, settings } = project;
  const today = (options.now ?? new Date()).toISOString().slice(0, 10);
  const earlier = new Map<string, EarlierOutput>();

  const members = sources.map(({ name, read }) => ({
    name,
    async load() {
      const output = project.earlierOutputOf(name, baseCommit);
      earlier.set(name, output);
      const [{ history }, clusterSettings] = [output, settingsFor(settings, name)];
      const state = await read([...needsOfCluster(name, policies, clusterSettings, history), ...needs]);
      options.onProgress?.(`Planning ${name}`);
      const store = new Store(name, state, hashKeyOf(options));
      return {
        store,
        policies,
        settings: clusterSettings,
        history,
        repository: project.tree,
        output: project.placeOf(name),
        today,
      };
    },
  }));
  const fleet = await planFleet(members, observe);
  if (fleet.results.length === 0) throw new InputError(fleet.problems);

  const plan: Plan = {
    clusters: fleet.results.map((result) => result.plan),
    failed: fleet.failed,
    warnings: [
      ...reviewRun(fleet.results, policies, settings.exceptions ?? [], today, clusters),
      ...reviewProject(inputs, fleet),
    ],
    policies: policies.map(({ name, source }) => ({
      name,
      file: source && portableRelative(project.top, resolve(project.root, source.file)),
      line: source?.line,
    })),
  };
  return { ...fleet, project, plan, earlier };
}

function reviewProject({ project, policies, clusters }: Inputs, { results }: FleetResult): Problem[] {
  const { settings } = project;
  const where = 'trueup.yaml';
  const isUnsynced = ({ plan, entries }: ClusterResult) =>
    !canSync(settingsFor(settings, plan.name).gitops) && entries.some(({ document }) => document?.type === 'manifest');
  const named = [
    ...Object.keys(settings.clusters ?? {}),
    ...(settings.sources ?? []).flatMap((source) => source.clusters ?? []),
  ];
  return [
    ...(policies.length === 0
      ? [{ where: 'policies', message: 'there are no policies; trueup init writes some to start from' }]
      : []),
    ...(results.some(isUnsynced)
      ? [
          {
            where,
            message:
              'without gitops.repoURL there is no sync/ or root.yaml, so nothing tells Argo CD to apply the output',
          },
        ]
      : []),
    ...unique(named)
      .filter((name) => !clusters.includes(name))
      .map((name) => ({ where, message: `no cluster is called "${name}" yet${suggest(name, clusters)}` })),
    ...(settings.sources ?? [])
      .filter(({ path }) => !project.tree.resolve(path))
      .map((source) => ({
        where: source.where ?? where,
        message: `the source ${source.path} is missing, or leads out of the repository`,
      })),
  ];
}
