import { posix } from 'node:path';
import { sortBy, unique } from '../../core/base/collections.js';
import { safeName } from '../../core/base/names.js';
import { type AnyObject, idOf } from '../../core/kube/identity.js';
import type { Entry } from '../../engine/plan/entries.js';
import { CLUSTER_WIDE, fileNameOf } from '../../memory/file-names.js';
import { SIGNATURE } from '../../memory/memory.js';
import { recordFiles } from '../../memory/record.js';
import { renderFiles } from './api-objects.js';
import { argoLayout } from './argo-apps.js';
import { fluxLayout } from './flux-apps.js';
import { guardObjects } from './guard.js';
import { MAX_OBJECTS, shelve } from './shelves.js';
import { appName, canSync, GUARD_FOLDER, leafOf, needsGuard, type SyncOptions } from './sync-apps.js';

export interface OutputOptions extends Omit<SyncOptions, 'hasGuard' | 'memories'> {
  /** The files that earlier runs wrote. */
  readonly earlier: readonly string[];
  /** The apps that someone has made to apply the output. */
  readonly ownApps?: readonly string[];
  readonly clusterUid?: string;
}

/** Every file of one cluster's output, by its path in that folder. The record comes last. */
export function clusterFiles(entries: readonly Entry[], options: OutputOptions): Map<string, string> {
  const { gitops, ownApps = [] } = options;
  const placed = place(
    sortBy(entries, ({ memory }) => idOf(memory.object)),
    gitops.controller === 'flux',
  );
  const kept = new Map<string, string>();
  const objects = new Map<string, readonly AnyObject[]>();
  for (const { memory, manifest, text } of placed) {
    if (memory.file && manifest) objects.set(memory.file, [manifest.object]);
    else if (memory.file && text !== undefined) kept.set(memory.file, text);
  }
  const memories = placed.map(({ memory }) => memory);
  const folders = unique([...objects.keys(), ...kept.keys()].map(posix.dirname)).sort();
  const hasGuard = gitops.guard && folders.some((folder) => needsGuard(leafOf(posix.basename(folder))));
  if (hasGuard) objects.set(`${GUARD_FOLDER}/policy.yaml`, guardObjects(canSync(gitops) ? ownApps : undefined));
  if (canSync(gitops)) {
    const filed = memories.filter(({ file = '' }) => objects.has(file) || kept.has(file));
    const { files, hasApps } = syncFiles(folders, { ...options, hasGuard, memories: filed });
    for (const [file, object] of files) objects.set(file, [object]);
    if (!hasApps) kept.set('sync/.keep', `${SIGNATURE} Git keeps no empty folder, and root.yaml needs this one.\n`);
  }
  return new Map([...kept, ...renderFiles(objects), ...recordFiles(memories, options.clusterUid)]);
}

/** Gives each file its folder, `apply/<namespace>/<leaf>`. A leaf fills up over all that one app takes. */
function place(entries: readonly Entry[], hasAppPerNamespace: boolean): Entry[] {
  const items = entries.flatMap((entry) => {
    const { memory, manifest, text } = entry;
    const [top, oldScope, oldShelf] = memory.file?.split('/') ?? [];
    const scope = manifest ? (manifest.namespace ? safeName(manifest.namespace) : CLUSTER_WIDE) : oldScope;
    const leaf = manifest ? manifest.leaf : text !== undefined && oldShelf && leafOf(oldShelf);
    const within = (namespace?: string) => (hasAppPerNamespace ? `${namespace}/` : '');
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

function syncFiles(folders: readonly string[], options: OutputOptions & SyncOptions) {
  const { cluster, gitops, path, earlier } = options;
  const { apps, objects, appOfApps } = (gitops.controller === 'flux' ? fluxLayout : argoLayout)(folders, options);
  const wasIn = new Map(
    earlier.filter((file) => file.startsWith('sync')).map((file) => [posix.basename(file), posix.dirname(file)]),
  );
  // Room is left in sync/ for the apps that keep sync-2/ and its followers applied.
  const shelved = shelve(
    apps.map((one) => ({ ...one, home: 'sync', earlier: wasIn.get(one.file) })),
    MAX_OBJECTS - 100,
  );
  const overflow = unique(shelved.values()).filter((folder) => folder !== 'sync');

  const files = [
    ...objects,
    ...[...shelved].map(([{ app, file }, folder]) => [`${folder}/${file}`, app] as const),
    ...overflow.map(
      (folder) => [`sync/${folder}.yaml`, appOfApps(appName(cluster, folder), `${path}/${folder}`)] as const,
    ),
    ['root.yaml', appOfApps(appName(cluster), `${path}/sync`)] as const,
  ];
  return { files, hasApps: apps.length > 0 };
}
