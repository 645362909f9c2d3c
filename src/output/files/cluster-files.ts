import { posix } from 'node:path';
import { sortBy } from '../../core/base/collections.js';
import { safeName } from '../../core/base/names.js';
import { idOf } from '../../core/kube/identity.js';
import { controllerNamed } from '../../deliver/controllers/catalog.js';
import { leafOf } from '../../deliver/controllers/sync-apps.js';
import type { Entry } from '../../engine/plan/entries.js';
import { CLUSTER_WIDE, fileNameOf } from '../../memory/file-names.js';
import { SIGNATURE } from '../../memory/memory.js';
import { recordFiles } from '../../memory/record.js';
import type { OutputOptions } from './output-chart.js';
import { OutputChart } from './output-chart.js';
import { shelve } from './shelves.js';

/** Every file of one cluster's output, by its path in that folder. The record comes last. */
export function clusterFiles(entries: readonly Entry[], options: OutputOptions): Map<string, string> {
  const placed = place(
    sortBy(entries, ({ memory }) => idOf(memory.object)),
    controllerNamed(options.gitops.controller).sync.hasAppsPerNamespace,
  );
  const filed = placed.filter(({ memory, manifest, text }) => memory.file && (manifest || text !== undefined));
  const chart = new OutputChart(filed, options);
  const kept = new Map(
    filed.flatMap(({ memory: { file = '' }, manifest, text = '' }) => (manifest ? [] : [[file, text]])),
  );
  // Once there, it stays: one branch may add it while another adds the first manifest.
  if (chart.apps && (filed.length === 0 || options.earlier.includes('sync/.keep')))
    kept.set('sync/.keep', `${SIGNATURE} Git keeps no empty folder, and root.yaml needs this one.\n`);
  const memories = placed.map(({ memory }) => memory);
  return new Map([...kept, ...chart.toFiles(), ...recordFiles(memories, options.clusterUid)]);
}

/** Gives each file its folder, `apply/<namespace>/<leaf>`. The limit on a folder counts all that one app applies. */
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
