import { posix } from 'node:path';
import { App } from 'cdk8s';
import type { Construct } from 'constructs';
import { groupBy, unique } from '../../core/base/collections.js';
import { writeKubernetesYaml } from '../../core/kube/write-yaml.js';
import type { OutputObject, SyncAppsClass } from '../../deliver/controllers/output-object.js';
import type { SyncOptions } from '../../deliver/controllers/sync-apps.js';
import { appName, leafOf, needsGuard } from '../../deliver/controllers/sync-apps.js';
import type { Entry } from '../../engine/plan/entries.js';
import { SIGNATURE } from '../../memory/memory.js';
import { ClusterChart, type ManifestObject } from './cluster-chart.js';
import { MAX_OBJECTS, shelve } from './shelves.js';

const HEADER = `${SIGNATURE} Do not edit or revert it: change the policy, or run trueup undo.
`;

export interface OutputOptions extends Omit<SyncOptions, 'folders' | 'hasGuard' | 'memories'> {
  /** The construct for the apps of the cluster's controller. Undefined if the settings are not enough to write any. */
  readonly SyncApps?: SyncAppsClass;
  /** The files that earlier runs wrote. */
  readonly earlier: readonly string[];
  /** The apps that someone has made to apply the output. */
  readonly ownApps?: readonly string[];
  readonly clusterUid?: string;
}

/** The chart that `synth` writes: each object has a file, and there are apps to apply them. */
export class OutputChart extends ClusterChart {
  /** Undefined if the settings are not enough to write any app. */
  readonly apps?: readonly OutputObject[];

  /** `filed` are the entries that have a file, be it new or kept from an earlier run. */
  constructor(filed: readonly Entry[], options: OutputOptions) {
    super(new App(), 'output');
    const { gitops, SyncApps, ownApps = [] } = options;
    for (const { manifest, memory } of filed) if (manifest) this.addManifest(manifest.object, memory.file);
    const memories = filed.map(({ memory }) => memory);
    const folders = unique(memories.map(({ file = '' }) => posix.dirname(file))).sort();
    const hasGuard = gitops.guard && folders.some((folder) => needsGuard(leafOf(posix.basename(folder))));
    if (hasGuard) this.addGuard(SyncApps ? ownApps : undefined);
    if (SyncApps) this.apps = this.addSyncApps({ ...options, SyncApps, folders, hasGuard, memories });
  }

  /** The apps go under `sync/`, which `root.yaml` keeps applied. */
  private addSyncApps(options: OutputOptions & SyncOptions & { SyncApps: SyncAppsClass }): OutputObject[] {
    const { cluster, path, earlier } = options;
    const sync = new options.SyncApps(this, options);
    const wasIn = new Map(
      earlier.filter((file) => file.startsWith('sync')).map((file) => [posix.basename(file), posix.dirname(file)]),
    );
    // Room is left in sync/ for the apps that keep sync-2/ and its followers applied.
    const shelved = shelve(
      sync.apps.map((app) => ({ app, home: 'sync', earlier: wasIn.get(app.file) })),
      MAX_OBJECTS - 100,
    );
    for (const [{ app }, folder] of shelved) app.file = `${folder}/${app.file}`;
    const overflow = unique(shelved.values()).filter((folder) => folder !== 'sync');
    return [
      ...[...shelved.keys()].map(({ app }) => app),
      ...overflow.map((folder) =>
        sync.addAppOfApps(`sync/${folder}.yaml`, appName(cluster, folder), `${path}/${folder}`),
      ),
      sync.addAppOfApps('root.yaml', appName(cluster), `${path}/sync`),
    ];
  }

  /** The texts of its files, by their paths. The apps come after all that they apply. */
  toFiles(): [string, string][] {
    const apps = new Set<Construct>(this.apps);
    const applied = this.node
      .findAll()
      .filter((one): one is OutputObject | ManifestObject => 'file' in one && !apps.has(one));
    // cdk8s's own writer leaves strings such as 0o644 bare, which kubectl reads as numbers.
    return [...groupBy([...applied, ...(this.apps ?? [])], ({ file }) => file)].map(([file, group]) => [
      file,
      HEADER + group.map((object) => writeKubernetesYaml(object.toJson())).join('---\n'),
    ]);
  }
}
