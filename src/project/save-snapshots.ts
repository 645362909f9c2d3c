import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { collecting, InputError, type Problem } from '../base/problems.js';
import { OwnedFolder } from '../output/owned-folder.js';
import { Transaction } from '../output/transaction.js';
import { needsOfCluster } from '../pipeline/needs.js';
import { settingsFor } from '../settings/settings.js';
import { EXPORT_NAME } from '../state/read-exports.js';
import { INDEX_FILE, isSnapshotIndex, narrowState, parseIndex, snapshotFiles } from '../state/snapshot.js';
import { need } from '../state/state.js';
import type { ClusterSource } from './cluster-sources.js';
import { hashKeyOf, type RunOptions } from './options.js';
import { type Inputs, openInputs } from './plan-project.js';

export interface SavedSnapshot {
  readonly folder: string;
  readonly objects: number;
  readonly changedFiles: number;
}

const WITHOUT_POLICIES = ['StatefulSet', 'Pod', 'PersistentVolumeClaim', 'PersistentVolume'].map((kind) => need(kind));

/**
 * What `trueup snapshot` does. Without `state` it reads the live cluster.
 * @throws InputError
 */
export async function saveSnapshots(
  options: RunOptions = {},
): Promise<{ saved: SavedSnapshot[]; problems: Problem[] }> {
  const inputs = await openInputs({ ...options, live: options.live || !options.state?.length });
  const problems: Problem[] = [];
  const saved: SavedSnapshot[] = [];
  for (const source of inputs.sources) await collecting(problems, async () => saved.push(await save(source, inputs)));
  return { saved, problems };
}

async function save({ name, read }: ClusterSource, { project, policies }: Inputs): Promise<SavedSnapshot> {
  const { options } = project;
  const { history } = project.earlierOutputOf(name);
  const needs = [
    ...needsOfCluster(name, policies, settingsFor(project.settings, name), history),
    ...(policies.length === 0 ? WITHOUT_POLICIES : []),
  ];
  // A kind that a snapshot lists is there whole.
  const state = narrowState(await read(needs.map((one) => ({ ...one, onlyUncontrolled: false }))), needs);
  if (!hashKeyOf(options) && state.objects.some(({ kind }) => kind === 'Secret')) {
    options.onWarning?.({
      where: `cluster ${name}`,
      message: 'without TRUEUP_HASH_KEY the snapshot cannot tell when a Secret changes',
    });
  }

  const path = join(project.snapshots, name);
  const transaction = new Transaction(path, []);
  await transaction.recover();
  const folder = new OwnedFolder(path, project.nameOf(path));
  const own = ownFilesOf(folder);
  const foreign = [...folder.files.keys()].find((file) => EXPORT_NAME.test(file) && !own.has(file));
  if (foreign) {
    throw new InputError({
      where: `${folder.name}/${foreign}`,
      message: 'would be read as part of the snapshot; move it out of that folder',
    });
  }
  const changes = folder.changesTo(snapshotFiles(state, hashKeyOf(options)), (file) => own.has(file));
  await transaction.commit(changes);

  for (const raw of ['.json', '.yaml', '.yml'].map((ending) => path + ending).filter((file) => existsSync(file))) {
    options.onWarning?.({
      where: project.nameOf(raw),
      message: 'is a raw export of the same cluster; delete it, and do not commit it',
    });
  }
  return {
    folder: folder.name,
    objects: state.objects.length,
    changedFiles: changes.filter(({ before, after }) => before !== after).length,
  };
}

function ownFilesOf({ files, name }: OwnedFolder): Set<string> {
  try {
    const index = JSON.parse(files.get(INDEX_FILE) ?? '{}');
    return new Set(isSnapshotIndex(index) ? [INDEX_FILE, ...parseIndex(index, `${name}/${INDEX_FILE}`).files] : []);
  } catch (error) {
    if (error instanceof InputError) throw error;
    throw new InputError({
      where: `${name}/${INDEX_FILE}`,
      message: 'is damaged; delete its folder and run trueup snapshot again',
    });
  }
}
