import { posix } from 'node:path';
import { sortBy } from '../base/collections.js';
import { safeName } from '../base/names.js';
import { idOf, type ObjectRef } from '../kube/identity.js';
import { kindOf } from '../kube/kinds.js';
import { SIGNATURE } from '../memory/memory.js';
import type { Entry } from '../pipeline/result.js';
import type { Leaf } from '../routes/delivery.js';
import type { GitOps } from '../settings/settings.js';
import { renderFile } from './api-objects.js';
import { formatRecord, RECORD_FILE } from './record.js';
import { MAX_OBJECTS, shelve } from './shelves.js';
import { appName, canSync, type SyncedFolder, syncApp } from './sync-apps.js';

export interface OutputOptions {
  readonly cluster: string;
  readonly gitops: GitOps;
  /** The cluster's output folder, from the top of the repository. */
  readonly path: string;
  /** The files that earlier runs wrote. */
  readonly earlier: readonly string[];
}

/** No namespace can have this name. */
const CLUSTER_WIDE = '_cluster';

/** Every file of one cluster's output, by its path in that folder. The record comes last. */
export function clusterFiles(entries: readonly Entry[], options: OutputOptions): Map<string, string> {
  const placed = place(sortBy(entries, ({ memory }) => idOf(memory.object)));
  const files = new Map<string, string>();
  for (const { memory, manifest, text } of placed) {
    const content = manifest ? renderFile([manifest.object]) : text;
    if (content !== undefined && memory.file) files.set(memory.file, content);
  }
  return new Map([
    ...files,
    ...(canSync(options.gitops) ? syncFiles([...files.keys()], options) : []),
    [RECORD_FILE, formatRecord(placed.map(({ memory }) => memory))],
  ]);
}

function fileNameOf(object: ObjectRef): string {
  return `${safeName(kindOf(object).toLowerCase())}_${safeName(object.name, 100)}.yaml`;
}

function place(entries: readonly Entry[]): Entry[] {
  const items = entries.flatMap((entry) => {
    const { memory, manifest, text } = entry;
    const earlier = memory.file && posix.dirname(memory.file);
    if (manifest) {
      const home = `apply/${manifest.namespace ? safeName(manifest.namespace) : CLUSTER_WIDE}/${manifest.leaf}`;
      return [{ entry, earlier, home }];
    }
    return text !== undefined && earlier ? [{ entry, earlier, home: earlier.replace(/-\d+$/, '') }] : [];
  });
  const folders = new Map([...shelve(items)].map(([{ entry }, folder]) => [entry, folder]));

  return entries.map((entry) => {
    const { memory } = entry;
    const folder = folders.get(entry);
    return { ...entry, memory: { ...memory, file: folder ? `${folder}/${fileNameOf(memory.object)}` : memory.file } };
  });
}

function syncFiles(paths: readonly string[], { cluster, gitops, path, earlier }: OutputOptions): [string, string][] {
  const render = (folder: SyncedFolder) => renderFile([syncApp(folder, gitops)]);
  const wasIn = new Map(
    earlier.filter((file) => file.startsWith('sync')).map((file) => [posix.basename(file), posix.dirname(file)]),
  );
  const leaves = [
    ...new Set(paths.filter((file) => file.startsWith('apply/')).map((file) => posix.dirname(file))),
  ].sort();

  const apps = leaves.map((folder) => {
    const [, scope = '', leaf = ''] = folder.split('/');
    const namespace = scope === CLUSTER_WIDE ? undefined : scope;
    const synced = {
      name: appName(cluster, namespace, leaf),
      path: `${path}/${folder}`,
      holds: leaf.replace(/-\d+$/, '') as Leaf,
      namespace,
    };
    const file = `${scope}_${leaf}.yaml`;
    return { synced, file, home: 'sync', earlier: wasIn.get(file) };
  });
  // Room is left in sync/ for the apps that keep sync-2/ and its followers applied.
  const shelved = shelve(apps, MAX_OBJECTS - 100);
  const overflow = [...new Set(shelved.values())].filter((folder) => folder !== 'sync');

  const files: [string, string][] = [
    ...[...shelved].map(([{ synced, file }, folder]): [string, string] => [`${folder}/${file}`, render(synced)]),
    ...overflow.map((folder): [string, string] => [
      `sync/${folder}.yaml`,
      render({ name: appName(cluster, folder), path: `${path}/${folder}`, holds: 'apps' }),
    ]),
  ];
  if (files.length === 0)
    files.push(['sync/.keep', `${SIGNATURE} Git keeps no empty folder, and root.yaml needs this one.\n`]);
  return [...files, ['root.yaml', render({ name: appName(cluster), path: `${path}/sync`, holds: 'apps' })]];
}
