import { posix } from 'node:path';
import { App } from 'cdk8s';
import { sortBy, unique } from '../../core/base/collections.js';
import { safeName } from '../../core/base/names.js';
import { idOf } from '../../core/kube/identity.js';
import { controllerNamed } from '../../deliver/controllers/catalog.js';
import type { SyncAppsClass } from '../../deliver/controllers/sync-apps.js';
import { leafOf, needsGuard, type SyncOptions } from '../../deliver/controllers/sync-apps.js';
import type { Entry } from '../../engine/plan/entries.js';
import { CLUSTER_WIDE, fileNameOf } from '../../memory/file-names.js';
import type { Memory } from '../../memory/memory.js';
import { SIGNATURE } from '../../memory/memory.js';
import { recordFiles } from '../../memory/record.js';
import { ClusterChart } from './cluster-chart.js';
import { shelve } from './shelves.js';

export interface OutputOptions extends Omit<SyncOptions, 'folders' | 'hasGuard' | 'memories'> {
  /** The construct for the apps of the cluster's controller. */
  readonly SyncApps: SyncAppsClass;
  /** The files that earlier runs wrote. */
  readonly earlier: readonly string[];
  /** The apps that someone has made to apply the output. */
  readonly ownApps?: readonly string[];
  readonly clusterUid?: string;
}

/** Every file of one cluster's output, by its path in that folder. The record comes last. */
export function clusterFiles(entries: readonly Entry[], options: OutputOptions): Map<string, string> {
  const { gitops, ownApps = [] } = options;
  const { sync } = controllerNamed(gitops.controller);
  const placed = place(
    sortBy(entries, ({ memory }) => idOf(memory.object)),
    sync.hasAppsPerNamespace,
  );
  const chart = new ClusterChart(new App(), 'output');
  const kept = new Map<string, string>();
  const filed: Memory[] = [];
  for (const { memory, manifest, text } of placed) {
    if (memory.file && manifest) chart.addManifest(manifest.object, memory.file);
    else if (memory.file && text !== undefined) kept.set(memory.file, text);
    else continue;
    filed.push(memory);
  }
  const folders = unique(filed.map(({ file = '' }) => posix.dirname(file))).sort();
  const hasGuard = gitops.guard && folders.some((folder) => needsGuard(leafOf(posix.basename(folder))));
  const canSync = !sync.missingSettingIn?.(gitops);
  if (hasGuard) chart.addGuard(canSync ? ownApps : undefined);
  if (canSync) chart.addSyncApps(options.SyncApps, { ...options, folders, hasGuard, memories: filed }, options.earlier);
  if (canSync && folders.length === 0)
    kept.set('sync/.keep', `${SIGNATURE} Git keeps no empty folder, and root.yaml needs this one.\n`);
  const memories = placed.map(({ memory }) => memory);
  return new Map([...kept, ...chart.toFiles(), ...recordFiles(memories, options.clusterUid)]);
}

/** Gives each file its folder, `apply/<namespace>/<leaf>`. A leaf fills up over all that one app takes. */
function place(entries: readonly Entry[], hasAppsPerNamespace: boolean): Entry[] {
  const items = entries.flatMap((entry) => {
    const { memory, manifest, text } = entry;
    const [top, oldScope, oldShelf] = memory.file?.split('/') ?? [];
    const scope = manifest ? (manifest.namespace ? safeName(manifest.namespace) : CLUSTER_WIDE) : oldScope;
    const leaf = manifest ? manifest.leaf : text !== undefined && oldShelf && leafOf(oldShelf);
    const within = (namespace?: string) => (hasAppsPerNamespace ? `${namespace}/` : '');
    return leaf
      ? [
          {
            entry,
            scope,
            home: within(scope) + leaf,
            earlier: top === 'apply' ? within(oldScope) + oldShelf : undefined,
          },
        ]
      : [];
  });
  const folders = new Map(
    [...shelve(items)].map(([{ entry, scope }, shelf]) => [entry, `apply/${scope}/${posix.basename(shelf)}`]),
  );

  return entries.map((entry) => {
    const { memory } = entry;
    const folder = folders.get(entry);
    return {
      ...entry,
      memory: { ...memory, file: folder ? `${folder}/${fileNameOf(memory.object)}.yaml` : memory.file },
    };
  });
}
