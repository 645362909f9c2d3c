import { join } from 'node:path';
import type { Kubectl } from '../../../cluster/state/live/kubectl.js';
import { readLive } from '../../../cluster/state/live/read-live.js';
import { need } from '../../../cluster/state/state.js';
import { Store } from '../../../cluster/store/store.js';
import { unique } from '../../../core/base/collections.js';
import { collectingEach, InputError, type Problem } from '../../../core/base/problems.js';
import { listOf } from '../../../core/base/words.js';
import { type AnyObject, idOf } from '../../../core/kube/identity.js';
import { usesManifest } from '../../../core/plan/routes.js';
import { GUARD_FOLDER } from '../../../deliver/controllers/sync-apps.js';
import { listApps } from '../../../deliver/git/apps/list-apps.js';
import { withRenderer } from '../../../deliver/git/build/renderer.js';
import { compileOwners } from '../../../deliver/owners/find-owner.js';
import type { Owner } from '../../../deliver/owners/owner.js';
import type { Site } from '../../../deliver/owners/site.js';
import { SITE_NEEDS } from '../../../engine/snapshot/needs.js';
import type { Memory } from '../../../memory/memory.js';
import { liveRefOf } from '../../../memory/memory.js';
import { readManifest } from '../../../output/files/earlier-output.js';
import { usesNamespaceLabels } from '../../../policy/define/match.js';
import { matchesOf, settingsFor } from '../../../policy/settings/settings.js';
import type { Edited } from '../../verify/built-objects.js';
import { type EditsVerified, isOutstanding, verifyEdited } from '../../verify/built-objects.js';
import { verifyChartMade } from '../../verify/chart-made.js';
import { DryRun, type VerifyFailure } from '../../verify/dry-run.js';
import { verifyManifests } from '../../verify/manifests.js';
import { verifyPods } from '../../verify/pods.js';
import { verifySetup } from '../../verify/setup.js';
import { checkIdentity } from '../clusters/identity.js';
import { otherSites } from '../clusters/other-sites.js';
import { providersOf } from '../clusters/providers.js';
import type { RunOptions } from '../options.js';
import { Project } from '../project.js';
import { checkOutputIsShipped } from './review-project.js';

export interface Verification {
  readonly cluster: string;
  readonly manifests: number;
  readonly patches: number;
  /** How many objects have an edit in their app's files that the cluster does not show yet. */
  readonly edits: number;
  /** What could not be proved, each with the reason. */
  readonly skipped: readonly VerifyFailure[];
  /** The ids of the objects that could not be built here. */
  readonly unbuilt: readonly string[];
  readonly failures: readonly VerifyFailure[];
}

/**
 * What `trueup verify` does: proves the output as it is on disk against the live cluster.
 * @throws InputError
 */
export async function verifyOutput(
  options: RunOptions = {},
): Promise<{ verifications: Verification[]; problems: Problem[] }> {
  const problems: Problem[] = [];
  const project = await Project.open({ ...options, live: true });
  const providers = await providersOf(project);
  const written = project.writtenClusters();
  const verifications = await collectingEach(problems, providers, async ({ name, connect }) => {
    const isOnlyChoice = providers.length === 1 && written.length === 1 && !options.cluster;
    const cluster = isOnlyChoice ? written[0] : written.find((candidate) => candidate === name);

    const hint = written.length > 0 ? `pick ${listOf(written, 'or')} with --cluster` : 'run trueup synth first';
    if (!cluster || !connect)
      throw new InputError({ where: project.nameOf(join(project.out, name)), message: `has no output; ${hint}` });
    return verifyCluster(project, cluster, await connect());
  });
  return { verifications, problems };
}

async function verifyCluster(project: Project, cluster: string, kubectl: Kubectl): Promise<Verification> {
  const output = project.earlierOutputOf(cluster);
  const { folder, history } = output;
  const settings = settingsFor(project.settings, cluster);
  const manifests = [...folder.files]
    .filter(([file]) => /^apply\/.*\.ya?ml$/.test(file) && !file.startsWith(`${GUARD_FOLDER}/`))
    .map(([file, text]) => readManifest(text, `${folder.name}/${file}`));
  const inApps = [...history.current.values()].filter((record) => !usesManifest(record));
  const needs = [...SITE_NEEDS, ...(matchesOf(settings).some(usesNamespaceLabels) ? [need('Namespace')] : [])];
  const state = await readLive(kubectl, { ...project.options, needs });
  checkIdentity(project, cluster, state, output);
  const site = project.siteOf(cluster, state);
  checkOutputIsShipped(site, project);
  const ownerOf = compileOwners(new Store(cluster, state), site, project.defines);
  const dryRun = new DryRun(kubectl);

  const refs = inApps.flatMap((memory) => [
    liveRefOf(memory),
    ...(memory.chartMade ? [memory.chartMade.workload] : []),
  ]);
  const liveById = await dryRun.read(refs.map(({ apiVersion, kind, ...metadata }) => ({ apiVersion, kind, metadata })));
  // A synced edit belongs to the app's owner and is not checked again. A patch stays ours, and has to go on building.
  const isPatch = ({ file, patchedIn }: Memory) => Boolean(patchedIn ?? (file && folder.files.has(file)));
  const due = inApps.flatMap((memory) => {
    // Until a chart has made its budget, only the workload tells which app that is.
    const workload = memory.chartMade && liveById.get(idOf(memory.chartMade.workload));
    if (workload && !liveById.has(idOf(liveRefOf(memory)))) return [{ memory, live: workload }];
    const live = liveById.get(idOf(memory.object));
    return live && (isPatch(memory) || isOutstanding(memory, live)) ? [{ memory, live }] : [];
  });
  const gone = inApps.filter((memory) => isPatch(memory) && !liveById.has(idOf(memory.object)));
  const ofApps = await verifyInApps(due, ownerOf, site, project, dryRun);
  const ofManifests = await verifyManifests(manifests, dryRun, { gitops: settings.gitops, ownerOf });
  const failed = new Set([...ofManifests.failures, ...ofApps.failures].map(({ subject }) => subject));
  const sound = [...ofManifests.results, ...ofApps.results].filter(({ after }) => !failed.has(idOf(after)));
  const ofPods = await verifyPods(sound, kubectl, dryRun);
  return {
    cluster,
    manifests: manifests.length,
    patches: inApps.filter(isPatch).length,
    edits: due.filter(({ memory }) => !isPatch(memory)).length,
    skipped: [...ofApps.skipped, ...ofPods.skipped],
    unbuilt: unique(ofApps.skipped.map(({ subject }) => subject)),
    failures: [
      ...(await verifySetup(kubectl, site, folder.files.has(`${GUARD_FOLDER}/policy.yaml`))),
      ...ofManifests.failures,
      ...gone.map(({ object }) => ({ subject: idOf(object), message: 'the object is gone' })),
      ...ofApps.failures,
      ...ofPods.failures,
    ],
  };
}

async function verifyInApps(
  due: readonly { memory: Memory; live: AnyObject }[],
  ownerOf: (live: AnyObject) => Owner,
  site: Site,
  project: Project,
  dryRun: DryRun,
): Promise<EditsVerified> {
  if (due.length === 0) return { failures: [], skipped: [], results: [] };
  const { repository, options } = project;
  const inGit = due.flatMap((one) => {
    const owner = ownerOf(one.live);
    return owner.type === 'git' ? [{ ...one, site, owner }] : [];
  });
  const { deployed } = listApps([site, ...(await otherSites(project, [site.name]))], inGit);
  const isAwaited = ({ memory, live }: Edited) => idOf(live) !== idOf(memory.object);
  const [edited, made] = await withRenderer(
    repository,
    options,
    async (renderer) =>
      [
        await verifyEdited(
          deployed.filter((one) => !isAwaited(one)),
          renderer,
          dryRun,
        ),
        await verifyChartMade(deployed.filter(isAwaited), renderer, dryRun),
      ] as const,
  );
  const unowned = due.filter(({ live }) => !inGit.some((owned) => owned.live === live));
  return {
    results: edited.results,
    failures: [...edited.failures, ...made.failures],
    skipped: [
      ...edited.skipped,
      ...made.skipped,
      ...unowned.map(({ live }) => ({ subject: idOf(live), message: 'no app deploys it any more' })),
    ],
  };
}
