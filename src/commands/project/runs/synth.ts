import { posix } from 'node:path';
import { collecting, InputError } from '../../../core/base/problems.js';
import type { Finding } from '../../../core/plan/plan.js';
import { controllerNamed } from '../../../deliver/controllers/catalog.js';
import { earlierVersionsOf } from '../../../deliver/git/repository/git.js';
import { appsOverOutput } from '../../../deliver/owners/app-finder.js';
import type { ClusterResult } from '../../../engine/plan/result.js';
import { clusterUidIn, RECORD_FILE, recordFiles } from '../../../memory/record.js';
import { clusterFiles } from '../../../output/files/cluster-files.js';
import { isOwnFile } from '../../../output/files/earlier-output.js';
import type { FileChange } from '../../../output/files/transaction.js';
import { settingsFor } from '../../../policy/settings/settings.js';
import { openInputs } from '../inputs.js';
import type { RunOptions } from '../options.js';
import { withOldBytes } from './old-bytes.js';
import type { LoadedCluster } from './plan-project.js';
import { type PlannedProject, type PlanResult, planProject } from './plan-project.js';

import { checkIsCommitted } from './review-project.js';

export interface SynthResult extends PlanResult {
  /** The files that differ from what was there, output and edited sources alike. */
  readonly files: readonly { readonly path: string; readonly change: 'added' | 'changed' | 'removed' }[];
  /** The findings of the plan that fail a check: an app's files take a database back a version without consent. */
  readonly downgrades: readonly (Finding & { readonly cluster: string })[];
}

/**
 * What `trueup synth` does. With `check`, it only tells which files it would change.
 * @throws InputError
 */
export async function synth(options: RunOptions & { readonly check?: boolean } = {}): Promise<SynthResult> {
  const inputs = await openInputs(options);
  const { project } = inputs;
  if (!options.check) await project.transaction.recover();
  const planned = await planProject(inputs);

  options.onProgress?.('Writing');
  const problems = [...planned.problems];
  const outputs = new Map<ClusterResult, FileChange[]>();
  for (const result of planned.results) {
    const changes = await collecting(problems, () => outputChanges(result, planned));
    if (changes) outputs.set(result, changes);
  }
  // An edit of an app's files may serve several clusters, and must not be written without the record of each.
  const edits = appFileChanges(planned);
  if (edits.length > 0 && outputs.size < planned.results.length) throw new InputError(problems);
  const changes = [...edits, ...[...outputs.values()].flat()];
  if (!options.check) {
    await project.transaction.commit(changes);
    project.addToGit(changes);
  }

  const unwritten = planned.results.filter((result) => !outputs.has(result)).map((result) => result.plan.name);
  return {
    plan: { ...planned.plan, failed: [...planned.failed, ...unwritten] },
    problems,
    downgrades: planned.results.flatMap(({ plan, downgrades }) =>
      downgrades.map((one) => ({ ...one, cluster: plan.name })),
    ),
    files: changes
      .filter(({ before, after }) => before !== after)
      .map(({ path, before, after }) => ({
        path: project.nameOf(path),
        change: before === undefined ? 'added' : after === undefined ? 'removed' : 'changed',
      })),
  };
}

async function outputChanges(
  { plan: { name }, entries }: ClusterResult,
  { project, loaded, spokes, keptFolders }: PlannedProject,
): Promise<FileChange[]> {
  const { folder, paths, site } = loaded.get(name) as LoadedCluster;
  const gitops = { ...settingsFor(project.settings, name).gitops, ...spokes.get(name)?.gitops };
  const { sync } = controllerNamed(gitops.controller);
  const files = clusterFiles(entries, {
    cluster: name,
    gitops,
    path: project.outputPathOf(name),
    earlier: paths,
    ownApps: appsOverOutput(site),
    SyncApps: sync.missingSettingIn?.(gitops) ? undefined : await sync.loadApps(),
    clusterUid: site.clusterUid ?? clusterUidIn(folder.files.get(RECORD_FILE)),
  });
  checkIsCommitted(project, name, [...files.keys()]);
  const kept = [...folder.files].filter(([file]) => keptFolders.get(name)?.includes(posix.dirname(file)));
  const changes = folder.changesTo(new Map([...kept, ...files]), isOwnFile);
  return onlyLearnsUid(changes) ? [] : changes;
}

/** Whether the only change is that the record gains the cluster's uid, which is not worth a pull request. */
function onlyLearnsUid(changes: readonly FileChange[]): boolean {
  const [only, second] = changes.filter(({ before, after }) => before !== after);
  return !second && only?.before?.trim() === new Map(recordFiles([])).get(RECORD_FILE)?.trim();
}

function appFileChanges({ project: { repository }, tree, results }: PlannedProject): FileChange[] {
  const isUndoing = results.some(({ isUndoing }) => isUndoing);
  const paths = tree.differingFrom(repository.tree);
  const versionsOf = earlierVersionsOf(paths.filter((path) => isUndoing || !tree.read(path)));
  return paths.map((path) => {
    const [before, edited] = [repository.tree.read(path), tree.read(path)];
    // A file that someone has committed empty was not created by us.
    if (!edited)
      return {
        path,
        before: before?.toString(),
        after: versionsOf(path).some(({ length }) => length === 0) ? '' : undefined,
      };
    return {
      path,
      before: before?.toString(),
      after: String(isUndoing && before ? withOldBytes(versionsOf(path), before, edited) : edited),
    };
  });
}
