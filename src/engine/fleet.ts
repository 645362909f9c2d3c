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
import { type Survey, survey } from './survey.js';
import type { ClusterInput } from './targets.js';

export interface Fleet {
  readonly members: readonly { readonly name: string; load(): Promise<ClusterInput> }[];
  /** The apps of a project's other clusters, which may read the same files. */
  sitesBesides(loaded: readonly string[]): Promise<Site[]>;
  /** With stages: how far the rollouts are in the clusters that this run has not loaded. */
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

/** Plans clusters that share a repository. A cluster that fails does not stop the others. */
export async function planFleet(
  { members, sitesBesides, progressBesides, renderer }: Fleet,
  observe?: Observer,
): Promise<FleetResult> {
  const problems: Problem[] = [];
  const inCluster = async (name: string, step: () => unknown) => {
    const found: Problem[] = [];
    await collecting(found, step);
    for (const { where, message } of found)
      problems.push({ where: members.length > 1 ? `${name}: ${where}` : where, message });
  };
  const results = new Map<string, ClusterResult>();
  const finish = (surveyed: Survey, settled = settleWithoutRepository(surveyed)) => {
    const decisions = decisionsOf(surveyed, settled);
    const result = resultOf(surveyed, settled, decisions);
    observe?.(surveyed, decisions, result);
    results.set(surveyed.site.name, result);
  };

  // A cluster that depends on no other is finished at once, so that its state need not stay in memory.
  const sites: Site[] = [];
  const open: Survey[] = [];
  for (const { name, load } of members) {
    await inCluster(name, async () => {
      const input = await load();
      sites.push(input.site);
      const surveyed = await surveyWithRecoveries(input, renderer);
      if (surveyed.stages.length > 0 || hasPartInGit(surveyed)) open.push(surveyed);
      else finish(surveyed);
    });
  }

  // Stages span clusters, so each cluster needs the progress of all.
  const seen = open.flatMap((surveyed) => surveyed.progress);
  const loaded = open.map(({ site }) => site.name);
  const progress = sortBy([...seen, ...(await progressBesides(loaded, seen))], ({ cluster }) => cluster);
  const staged = open.map((surveyed): Survey => ({ ...surveyed, progress }));
  for (const surveyed of staged.filter((one) => !hasPartInGit(one)))
    await inCluster(surveyed.site.name, () => finish(surveyed));

  const inGit = staged.filter(hasPartInGit);
  if (inGit.length > 0) sites.push(...(await sitesBesides(sites.map(({ name }) => name))));
  const tree = await editsFor(inGit, sites, renderer, async (surveyed, settled) => {
    const { name } = surveyed.site;
    results.delete(name);
    await inCluster(name, () => finish(surveyed, settled));
    return results.has(name);
  });

  const names = members.map(({ name }) => name);
  return {
    results: names.flatMap((name) => results.get(name) ?? []),
    tree: tree ?? renderer.repository.tree,
    progress,
    failed: names.filter((name) => !results.has(name)),
    problems,
  };
}

/** Only a survey shows which old values an undo needs from Git's history, so a second one has to use them. */
async function surveyWithRecoveries(input: ClusterInput, renderer: Renderer): Promise<Survey> {
  const first = survey(input);
  const recoveries = await recoveriesFor(first, renderer);
  return recoveries ? survey({ ...input, recoveries }) : first;
}

/**
 * Settles the clusters together, since their apps may read the same files. If one then fails to finish, the others
 * are planned again without it: an edit of a shared file must not rest on what that cluster wanted.
 */
async function editsFor(
  surveys: readonly Survey[],
  sites: readonly Site[],
  renderer: Renderer,
  tryToFinish: (surveyed: Survey, settled: Settled) => Promise<boolean>,
): Promise<Tree | undefined> {
  if (surveys.length === 0) return undefined;
  const settled = await settleInGit(surveys, sites, renderer);
  const finished: Survey[] = [];
  for (const surveyed of surveys) if (await tryToFinish(surveyed, settled)) finished.push(surveyed);
  return finished.length === surveys.length ? settled.tree : editsFor(finished, sites, renderer, tryToFinish);
}

/** Settles one cluster apart from its fleet, to learn what a snapshot has to keep. */
export async function settleAlone(
  surveyed: Survey,
  { sitesBesides, renderer }: Pick<Fleet, 'sitesBesides' | 'renderer'>,
): Promise<Settled> {
  if (!hasPartInGit(surveyed)) return settleWithoutRepository(surveyed);
  return settleInGit([surveyed], [surveyed.site, ...(await sitesBesides([surveyed.site.name]))], renderer);
}

function settleInGit(surveys: readonly Survey[], sites: readonly Site[], renderer: Renderer): Promise<Settled> {
  return settle(surveys, [manifestRoute(surveys), gitRoute(surveys, sites, renderer)]);
}
