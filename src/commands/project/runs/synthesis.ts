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
import { changesText } from '../../../output/files/transaction.js';
import { settingsFor } from '../../../policy/settings/settings.js';
import type { Inputs } from '../inputs.js';
import { withOldBytes } from './old-bytes.js';
import type { Inquiry, LoadedCluster, PlannedProject, PlanResult } from './plan-project.js';
import { planProject } from './plan-project.js';
import { checkIsCommitted } from './review-project.js';

/** A plan, and the files that would carry it out. */
export interface Synthesis extends PlanResult {
  /** Of the output and of apps' files alike. A file that is right already is listed with equal texts. */
  readonly changes: readonly FileChange[];
  /** The findings of the plan that fail a check: an app's files take a database back a version without consent. */
  readonly downgrades: readonly (Finding & { readonly cluster: string })[];
}

/**
 * Works out every file that `synth` would write, and writes none.
 * @throws InputError
 */
export async function synthesize(inputs: Inputs, inquiry?: Inquiry): Promise<Synthesis> {
  const planned = await planProject(inputs, inquiry);
  const problems = [...planned.problems];
  const outputs = new Map<ClusterResult, FileChange[]>();
  for (const result of planned.results) {
    const changes = await collecting(problems, () => outputChanges(result, planned));
    if (changes) outputs.set(result, changes);
  }
  // An edit of an app's files may serve several clusters, and must not be written without the record of each.
  const edits = appFileChanges(planned);
  if (edits.length > 0 && outputs.size < planned.results.length) throw new InputError(problems);

  const unwritten = planned.results.filter((result) => !outputs.has(result)).map((result) => result.plan.name);
  return {
    plan: { ...planned.plan, failed: [...planned.failed, ...unwritten] },
    problems,
    downgrades: planned.results.flatMap(({ plan, downgrades }) =>
      downgrades.map((one) => ({ ...one, cluster: plan.name })),
    ),
    changes: [...edits, ...[...outputs.values()].flat()],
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
  const [only, second] = changes.filter(changesText);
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
