import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { EXPORT_NAME } from '../../../cluster/state/read-exports.js';
import { INDEX_FILE, narrowState, savedIndexOf, snapshotFiles } from '../../../cluster/state/snapshot.js';
import { need } from '../../../cluster/state/state.js';
import { collectingEach, InputError, type Problem } from '../../../core/base/problems.js';
import { KEY_ADVICE } from '../../../core/kube/encryption.js';
import { withRenderer } from '../../../deliver/git/build/renderer.js';
import { settleAlone } from '../../../engine/fleet.js';
import { compilePublicTexts } from '../../../engine/public-texts.js';
import { essentialsOf } from '../../../engine/snapshot/essentials.js';
import { needsOfCluster, sketchedOfCluster } from '../../../engine/snapshot/needs.js';
import { OwnedFolder } from '../../../output/files/owned-folder.js';
import { changesText, Transaction } from '../../../output/files/transaction.js';
import { settingsFor } from '../../../policy/settings/settings.js';
import { sketchedFor } from '../../../rehearsal/needs.js';
import { hasPatchesFolder, migratePatches } from '../../migrations/patches/migrate.js';
import { checkIdentity } from '../clusters/identity.js';
import { inputOf } from '../clusters/load-cluster.js';
import { otherSites } from '../clusters/other-sites.js';
import type { StateProvider } from '../clusters/providers.js';
import type { Inputs } from '../inputs.js';
import { openInputs } from '../inputs.js';
import { hashKeyOf, todayOf } from '../options.js';
import type { ProjectOptions } from '../project.js';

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
  options: ProjectOptions = {},
): Promise<{ saved: SavedSnapshot[]; problems: Problem[] }> {
  const inputs = await openInputs({ ...options, live: options.live || !options.state?.length });
  const problems: Problem[] = [];
  const saved = await collectingEach(problems, inputs.providers, (provider) => save(provider, inputs));
  return { saved, problems };
}

async function save({ name, read }: StateProvider, inputs: Inputs): Promise<SavedSnapshot> {
  const { project, policies } = inputs;
  const { options } = project;
  const output = project.earlierOutputOf(name);
  const { history } = output;
  const needs = [
    ...needsOfCluster(name, policies, settingsFor(project.settings, name), history),
    ...(policies.length === 0 ? WITHOUT_POLICIES : []),
  ];
  // Read each kind unfiltered, since a snapshot has to note whether it leaves out any objects of that kind.
  const unfiltered = needs.map((one) => ({
    ...one,
    onlyUncontrolled: false,
    onlyOf: one.onlyOf && { ...one.onlyOf, wants: () => true },
  }));
  const sketched = policies.length === 0 ? sketchedFor() : sketchedOfCluster(name, policies, history);
  const whole = narrowState(await read(unfiltered, sketched), needs);
  const path = join(project.snapshots, name);
  const transaction = new Transaction(path, []);
  await transaction.recover();
  const replaces = checkIdentity(project, name, whole, output);
  options.onProgress?.(`Running the policies on ${name}`);
  const site = project.siteOf(name, whole);
  // The snapshot has to keep what planning will read, and planning starts after the migration.
  const migration = hasPatchesFolder(project, name)
    ? await migratePatches(
        project,
        [inputOf(site, whole, history, inputs)],
        [site, ...(await otherSites(project, [name]))],
      )
    : undefined;
  const repository = migration ? project.repository.asIn(migration.tree) : project.repository;
  const { state, keyless } = await withRenderer(repository, options, (renderer) => {
    const sitesBesides = (loaded: readonly string[]) => otherSites(project, loaded);
    return essentialsOf(whole, {
      settle: (surveyed) => settleAlone(surveyed, { renderer, sitesBesides }),
      site,
      policies,
      history: migration?.clusters.get(name)?.history ?? history,
      needs,
      today: todayOf(options),
      defines: project.defines,
      hashKey: hashKeyOf(options),
      publicTextsOf: compilePublicTexts(policies, history),
    });
  });
  const warn = (message: string) => options.onWarning?.({ where: `cluster ${name}`, message });
  if (!hashKeyOf(options) && state.objects.some(({ kind }) => kind === 'Secret'))
    warn('without TRUEUP_HASH_KEY the snapshot cannot tell when a Secret changes');
  for (const policy of keyless) {
    warn(
      `policy ${policy} reads text that a snapshot keeps only encrypted, so it will not be evaluated; ${KEY_ADVICE} and take the snapshot again, or plan with --live`,
    );
  }

  const folder = new OwnedFolder(path, project.nameOf(path));
  const saved = savedIndexOf(path, folder.name);
  const own = new Set(saved ? [INDEX_FILE, ...saved.files] : []);
  const foreign = [...folder.files.keys()].find((file) => EXPORT_NAME.test(file) && !own.has(file));
  if (foreign) {
    throw new InputError({
      where: `${folder.name}/${foreign}`,
      message: 'would be read as part of the snapshot; move it out of that folder',
    });
  }
  const identity = state.identity && { uid: state.identity.uid, replaces };
  const changes = folder.changesTo(snapshotFiles({ ...state, identity }), (file) => own.has(file));
  await transaction.commit(changes);
  project.addToGit(changes);

  for (const raw of ['.json', '.yaml', '.yml'].map((ending) => path + ending).filter((file) => existsSync(file))) {
    options.onWarning?.({
      where: project.nameOf(raw),
      message: 'is a raw export of the same cluster; delete it, and do not commit it',
    });
  }
  return {
    folder: folder.name,
    objects: state.objects.length,
    changedFiles: changes.filter(changesText).length,
  };
}
