import { join, posix, resolve } from 'node:path';
import { groupBy } from '../base/collections.js';
import { mapConcurrently } from '../base/concurrently.js';
import { collecting, InputError, type Problem, throwProblems } from '../base/problems.js';
import { listOf } from '../base/words.js';
import { Store } from '../cluster/store.js';
import { idOf } from '../kube/identity.js';
import { writeKubernetesYaml } from '../kube/write-yaml.js';
import type { Memory } from '../memory/memory.js';
import { readManifest } from '../output/earlier-output.js';
import { Sources, textsAt } from '../routes/source/sources.js';
import { settingsFor } from '../settings/settings.js';
import { type Kubectl, KubectlError } from '../state/live/kubectl.js';
import { DryRun, type Failure, fetchLive, inBatches } from '../verify/dry-run.js';
import { verifyPatches } from '../verify/patched-source.js';
import { clusterSourcesOf } from './cluster-sources.js';
import type { RunOptions } from './options.js';
import { Project } from './project.js';

export interface Verification {
  readonly cluster: string;
  readonly manifests: number;
  readonly patches: number;
  /** The patch folders whose owner is not in this repository, or not under `sources`. */
  readonly unbuilt: readonly string[];
  readonly failures: readonly Failure[];
}

/**
 * What `trueup verify` does: proves the output as it is on disk against the live cluster.
 * @throws InputError
 */
export async function verifyOutput(
  options: RunOptions = {},
): Promise<{ verifications: Verification[]; problems: Problem[] }> {
  const problems: Problem[] = [];
  const project = await Project.open({ ...options, live: true }, problems);
  throwProblems(problems);
  const sources = await clusterSourcesOf(project);
  const written = project.writtenClusters();
  const verifications: Verification[] = [];

  for (const { name, connect } of sources) {
    const isOnlyChoice = sources.length === 1 && written.length === 1 && !options.cluster;
    const cluster = isOnlyChoice ? written[0] : written.find((candidate) => candidate === name);
    await collecting(problems, async () => {
      const hint = written.length > 0 ? `pick ${listOf(written, 'or')} with --cluster` : 'run trueup synth first';
      if (!cluster || !connect)
        throw new InputError({ where: project.nameOf(join(project.out, name)), message: `has no output; ${hint}` });
      verifications.push(await verifyCluster(project, cluster, await connect()));
    });
  }
  return { verifications, problems };
}

async function verifyCluster(project: Project, cluster: string, kubectl: Kubectl): Promise<Verification> {
  const { folder, history } = project.earlierOutputOf(cluster);
  const { gitops } = settingsFor(project.settings, cluster);
  const manifests = [...folder.files]
    .filter(([file]) => /^apply\/.*\.ya?ml$/.test(file))
    .map(([file, text]) => readManifest(text, `${folder.name}/${file}`));
  const patches = [...history.current.values()].filter(
    (record) => record.route === 'patch' && record.text() !== undefined,
  );

  const failures = await new DryRun(kubectl, gitops.controller, project.placeOf(cluster).fromRepository).verify(
    manifests,
  );
  const unbuilt: string[] = [];
  failures.push(...(await goneAmong(patches, kubectl)));
  for (const [patchFolder, memories] of groupBy(patches, ({ file = '' }) => posix.dirname(file))) {
    const found = await verifyFolder(project, cluster, patchFolder, memories, kubectl);
    if (found) failures.push(...found);
    else unbuilt.push(`${folder.name}/${patchFolder}`);
  }
  return { cluster, manifests: manifests.length, patches: patches.length, unbuilt, failures };
}

async function goneAmong(patches: readonly Memory[], kubectl: Kubectl): Promise<Failure[]> {
  const objects = patches.map(({ object: { apiVersion, kind, ...metadata } }) => ({ apiVersion, kind, metadata }));
  const found = await mapConcurrently(inBatches(objects), 4, (batch) => fetchLive(kubectl, batch));
  const gone = objects.map(idOf).filter((id) => !found.some((batch) => batch.has(id)));
  return gone.map((subject) => ({ subject, message: 'the object is gone' }));
}

/** Undefined if no kustomization at hand lists the folder, or should. */
async function verifyFolder(
  project: Project,
  cluster: string,
  patchFolder: string,
  patches: readonly Memory[],
  kubectl: Kubectl,
) {
  const entries = (project.settings.sources ?? []).filter(({ clusters }) => clusters?.includes(cluster) ?? true);
  const sources = new Sources(entries, project.tree, new Store(cluster, { objects: [], listed: [] }));
  const path = `${project.placeOf(cluster).fromProject}/${patchFolder}`;
  const candidates = entries.flatMap((entry) => {
    const kustomization = sources.kustomizationIn(sources.folderOf(entry));
    const lines = textsAt(kustomization?.value, 'transformers');
    const others = lines.filter((line) => posix.join(sources.folderOf(entry) ?? '', line, '.') !== path);
    return kustomization
      ? [{ ...kustomization, others, isListed: others.length < lines.length, owner: entry.owner }]
      : [];
  });
  const listing = candidates.find(({ isListed }) => isListed);
  if (!listing) {
    const owner = candidates.find((candidate) => posix.basename(candidate.owner ?? '') === posix.basename(path));
    return owner && [{ subject: path, message: `${owner.file.path} does not list it, so its patches hit nothing` }];
  }
  try {
    const unpatched = writeKubernetesYaml({ ...listing.value, transformers: listing.others });
    return await verifyPatches(
      kubectl,
      { top: project.top, file: resolve(project.root, listing.file.path), unpatched },
      patches,
    );
  } catch (error) {
    if (!(error instanceof KubectlError)) throw error;
    return [{ subject: listing.file.path, message: `Kustomize cannot build it: ${error.said}` }];
  }
}
