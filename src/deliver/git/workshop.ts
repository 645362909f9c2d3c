import { groupBy, lazy } from '../../core/base/collections.js';
import { type AnyObject, nameOf } from '../../core/kube/identity.js';
import { kindOf } from '../../core/kube/kinds.js';
import { WORKLOAD_KINDS } from '../../core/kube/workloads.js';
import type { Owner } from '../owners/owner.js';
import { appKeyOf } from '../owners/owner.js';
import type { Site } from '../owners/site.js';
import type { ClusterTargets } from '../route.js';
import type { Target } from '../target.js';
import { sourceEntryOf } from '../target.js';
import type { App } from './apps/app.js';
import { lineageOf } from './apps/app.js';
import { listApps, type OwnedObject } from './apps/list-apps.js';
import { findReaders } from './apps/readers.js';
import type { Renderer } from './build/renderer.js';
import type { Subject } from './correction/subject.js';
import { patchedFilesIn } from './patches/patched-files.js';
import type { Builder } from './proof/affected.js';
import { compileSyncCheck } from './sync/last-sync.js';
import type { SyncedTree } from './sync/synced-tree.js';
import { compileSyncedTrees } from './sync/synced-tree.js';

/** What the Git route works out once for a run: the apps, who reads which file, and where our patches are. */
export interface Workshop extends Builder {
  readonly clusters: readonly ClusterTargets[];
  readonly subjects: readonly Subject[];
  readonly patchedFiles: readonly string[];
  /** The files with a patch for an object that the state lacks, or has an older version of. */
  readonly unjudgedFiles: readonly string[];
  /** Whether an app of this run reads a file. */
  isRead(file: string): boolean;
  targetsOf(app: App): Target[];
  syncedTreeOf(app: App): SyncedTree | undefined;
}

/** Finds the app of each target that has one. `sites` are those of all clusters, in this run or not. */
export function openWorkshop(
  clusters: readonly ClusterTargets[],
  sites: readonly Site[],
  renderer: Renderer,
): Workshop {
  const { repository } = renderer;
  const inGit = clusters.flatMap((cluster) => {
    const { targets, site, evaluation } = cluster;
    const siblingsOf = compileSiblings(cluster);
    return targets.flatMap((target) => {
      const { owner, live } = target;
      const subject = { target, blind: evaluation.blind, siblings: () => siblingsOf(owner) };
      return owner.type === 'git' ? [{ site, owner, live, subject }] : [];
    });
  });
  const { all, deployed } = listApps(sites, inGit, clusters.flatMap(namesakesIn));
  const readers = findReaders(all, repository);
  const isSynced = compileSyncCheck(repository, readers);
  const subjects = deployed.map(({ subject, app }) => ({ ...subject, app, isSynced: () => isSynced(app) }));

  const byApp = groupBy(subjects, ({ app }) => app);
  const inRun = all.filter((app) => clusters.some(({ site }) => site === app.site));
  const ours = new Set([...inRun, ...subjects.flatMap(({ app }) => lineageOf(app))]);
  const read = lazy(() => new Set([...ours].flatMap(readers.filesOf)));
  const isRead = (file: string) => read().has(file);
  const patchedFiles = patchedFilesIn(repository).filter(isRead);
  const unjudged = new Set(
    clusters.flatMap(({ untouched, gone }) => [...untouched, ...gone].map(({ patchedIn }) => patchedIn)),
  );
  return {
    renderer,
    readers,
    clusters,
    subjects,
    targetsOf: (app) => byApp.get(app)?.map(({ target }) => target) ?? [],
    syncedTreeOf: compileSyncedTrees(repository, readers),
    patchedFiles,
    unjudgedFiles: patchedFiles.filter((file) => unjudged.has(repository.nameOf(file))),
    isRead,
  };
}

export function compileSiblings({ store, ownerOf }: ClusterTargets): (owner: Owner) => AnyObject[] {
  const workloads = () => WORKLOAD_KINDS.flatMap((kind) => store.list(kind));
  const byApp = lazy(() => groupBy(workloads(), (live) => appKeyOf(ownerOf(live))));
  return (owner) => byApp().get(appKeyOf(owner)) ?? [];
}

/** One entry under `sources` may deploy a file to several namespaces, and then an edit reaches them all. */
export function namesakesIn({ targets, store, site, ownerOf }: ClusterTargets): OwnedObject[] {
  return targets
    .filter(sourceEntryOf)
    .flatMap(({ live }) => store.where(kindOf(live), 'name', nameOf, live.metadata.name))
    .flatMap((live) => [ownerOf(live)].flatMap((owner) => (owner.type === 'git' ? [{ site, owner, live }] : [])));
}
