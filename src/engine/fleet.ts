import { sortBy } from '../core/base/collections.js';
import { collecting, type Problem } from '../core/base/problems.js';
import type { Renderer } from '../deliver/git/build/renderer.js';
import type { Tree } from '../deliver/git/repository/tree.js';
import { gitRoute, hasPartInGit } from '../deliver/git/route.js';
import { recoveriesFor } from '../deliver/git/undo/recovery.js';
import { manifestRoute } from '../deliver/manifest/route.js';
import type { Site } from '../deliver/owners/site.js';
import type { StageProgress } from './gates/stages.js';
import { type Decision, decisionsOf } from './plan/decision.js';
import { type ClusterResult, resultOf } from './plan/result.js';
import { type Settled, settle, settleWithoutRepository } from './settle.js';
import { type ClusterInput, type Survey, survey } from './survey.js';

export interface Fleet {
  readonly members: readonly { readonly name: string; load(): Promise<ClusterInput> }[];
  /** The apps of a project's other clusters, which may read the same files. */
  sitesBesides(loaded: readonly string[]): Promise<Site[]>;
  /** With stages: the progress of the other clusters, given that of the ones that are loaded. */
  progressBesides(loaded: readonly string[], progress: readonly StageProgress[]): Promise<StageProgress[]>;
  readonly renderer: Renderer;
}

export interface FleetResult {
  readonly results: readonly ClusterResult[];
  /** The repository with this run's edits. */
  readonly tree: Tree;
  readonly progress: readonly StageProgress[];
  readonly failed: readonly string[];
  readonly problems: readonly Problem[];
}

export type Observer = (survey: Survey, decisions: readonly Decision[], result: ClusterResult) => void;

/** Plans clusters that share a repository. One that fails spoils no other. */
export async function planFleet(
  { members, sitesBesides, progressBesides, renderer }: Fleet,
  observe?: Observer,
): Promise<FleetResult> {
  const problems: Problem[] = [];
  const results = new Map<string, ClusterResult>();
  const inCluster = async <T>(name: string, step: () => T | Promise<T>) => {
    const found: Problem[] = [];
    const value = await collecting(found, step);
    for (const { where, message } of found)
      problems.push({ where: members.length > 1 ? `${name}: ${where}` : where, message });
    return value;
  };
  const finish = (surveyed: Survey, settled: Settled) => {
    const decisions = decisionsOf(surveyed, settled);
    const result = resultOf(surveyed, settled, decisions);
    observe?.(surveyed, decisions, result);
    return result;
  };

  // A cluster that waits for no other is finished at once, so that its state need not stay in memory.
  const sites: Site[] = [];
  let open: Survey[] = [];
  for (const { name, load } of members) {
    await inCluster(name, async () => {
      const input = await load();
      sites.push(input.site);
      const first = survey(input);
      const recoveries = await recoveriesFor(first, renderer);
      const surveyed = recoveries ? survey({ ...input, recoveries }) : first;
      if (surveyed.stages.length > 0 || hasPartInGit(surveyed)) open.push(surveyed);
      else results.set(name, finish(surveyed, settleWithoutRepository(surveyed)));
    });
  }
  const seen = open.flatMap((surveyed) => surveyed.progress);
  const loaded = open.map(({ site }) => site.name);
  const progress = sortBy([...seen, ...(await progressBesides(loaded, seen))], ({ cluster }) => cluster);
  open = open.map((surveyed) => ({ ...surveyed, progress }));
  for (const surveyed of open.filter((one) => !hasPartInGit(one))) {
    const { name } = surveyed.site;
    await inCluster(name, () => results.set(name, finish(surveyed, settleWithoutRepository(surveyed))));
  }
  open = open.filter(hasPartInGit);

  let { tree } = renderer.repository;
  if (open.length > 0) sites.push(...(await sitesBesides(sites.map(({ name }) => name))));
  // The edits must not rest on the consent of a cluster that fails, so the others are planned again without it.
  while (open.length > 0) {
    const settled = await settleInGit(open, sites, renderer);
    const finished = new Map<Survey, ClusterResult>();
    for (const surveyed of open)
      await inCluster(surveyed.site.name, () => finished.set(surveyed, finish(surveyed, settled)));
    if (finished.size === open.length) {
      tree = settled.tree ?? tree;
      for (const [{ site }, result] of finished) results.set(site.name, result);
    }
    open = finished.size === open.length ? [] : [...finished.keys()];
  }
  const names = members.map(({ name }) => name);
  return {
    results: names.flatMap((name) => results.get(name) ?? []),
    tree,
    progress,
    failed: names.filter((name) => !results.has(name)),
    problems,
  };
}

/** One cluster by itself, whose edits are not written. */
export async function settleAlone(
  surveyed: Survey,
  { sitesBesides, renderer }: Omit<Fleet, 'members' | 'progressBesides'>,
): Promise<Settled> {
  if (!hasPartInGit(surveyed)) return settleWithoutRepository(surveyed);
  return settleInGit([surveyed], [surveyed.site, ...(await sitesBesides([surveyed.site.name]))], renderer);
}

function settleInGit(surveys: readonly Survey[], sites: readonly Site[], renderer: Renderer): Promise<Settled> {
  return settle(surveys, [manifestRoute(surveys), gitRoute(surveys, sites, renderer)]);
}
