import { posix } from 'node:path';
import { groupBy, sortBy } from '../base/collections.js';
import { safeName } from '../base/names.js';
import { idOf, type ObjectRef } from '../kube/identity.js';
import { kindOf } from '../kube/kinds.js';
import { type Memory, SIGNATURE } from '../memory/memory.js';
import type { Document, Leaf } from '../routes/delivery.js';
import type { GitOps } from '../settings/settings.js';
import type { Entry } from '../synthesis/cluster-result.js';
import { renderDocuments, renderFile } from './api-objects.js';
import { formatRecord, memoryAsComment, RECORD_FILE } from './record.js';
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
  for (const { memory, document, text } of placed) {
    const content = document ? renderDocument(document, memory) : text;
    if (content !== undefined && memory.file) files.set(memory.file, content);
  }
  const paths = [...files.keys()];
  return new Map([
    ...files,
    ...patchIndexes(paths, options.earlier),
    ...(canSync(options.gitops) ? syncFiles(paths, options) : []),
    [RECORD_FILE, formatRecord(placed.map(({ memory }) => memory))],
  ]);
}

function renderDocument(document: Document, memory: Memory): string {
  return document.type === 'patch'
    ? renderFile(document.transformers) + memoryAsComment(memory)
    : renderFile([document.manifest]);
}

function fileNameOf(object: ObjectRef, withNamespace: boolean): string {
  const parts = [kindOf(object).toLowerCase(), withNamespace && object.namespace, object.name];
  return `${parts.flatMap((part, i) => (part ? [safeName(part, i === 2 ? 100 : 63)] : [])).join('_')}.yaml`;
}

function place(entries: readonly Entry[]): Entry[] {
  const items = entries.flatMap((entry) => {
    const { memory, document, text } = entry;
    const earlier = memory.file && posix.dirname(memory.file);
    if (document?.type === 'manifest') {
      return [
        {
          entry,
          earlier,
          home: `apply/${document.namespace ? safeName(document.namespace) : CLUSTER_WIDE}/${document.leaf}`,
        },
      ];
    }
    return text !== undefined && earlier?.startsWith('apply/')
      ? [{ entry, earlier, home: earlier.replace(/-\d+$/, '') }]
      : [];
  });
  const folders = new Map([...shelve(items)].map(([{ entry }, folder]) => [entry, folder]));

  return entries.map((entry) => {
    const { memory, document } = entry;
    const folder = document?.type === 'patch' ? `patches/${document.folder}` : folders.get(entry);
    const file = folder ? `${folder}/${fileNameOf(memory.object, document?.type === 'patch')}` : memory.file;
    return { ...entry, memory: { ...memory, file } };
  });
}

/** A folder stays once its last patch has gone, since its owner still lists it. */
function patchIndexes(paths: readonly string[], earlier: readonly string[]): [string, string][] {
  const inPatches = (all: readonly string[]) =>
    groupBy(
      all.filter((path) => path.startsWith('patches/')),
      posix.dirname,
    );
  const current = inPatches(paths);
  return [...new Set([...current.keys(), ...inPatches(earlier).keys()])].map((folder) => {
    const resources = (current.get(folder) ?? []).map((path) => posix.basename(path)).sort();
    return [
      `${folder}/kustomization.yaml`,
      renderDocuments([{ apiVersion: 'kustomize.config.k8s.io/v1beta1', kind: 'Kustomization', resources }]),
    ];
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
