import { posix } from 'node:path';
import { ApiObject, Chart, JsonPatch } from 'cdk8s';
import type { Construct } from 'constructs';
import { groupBy, unique } from '../../core/base/collections.js';
import { canonical } from '../../core/base/json.js';
import type { AnyObject } from '../../core/kube/identity.js';
import { idOf } from '../../core/kube/identity.js';
import { writeKubernetesYaml } from '../../core/kube/write-yaml.js';
import type { OutputObject } from '../../deliver/controllers/output-object.js';
import type { SyncAppsClass, SyncOptions } from '../../deliver/controllers/sync-apps.js';
import { appName } from '../../deliver/controllers/sync-apps.js';
import { SIGNATURE } from '../../memory/memory.js';
import type { OwnApps } from './guard.js';
import { GuardBinding, GuardPolicy } from './guard.js';
import { MAX_OBJECTS, shelve } from './shelves.js';

const HEADER = `${SIGNATURE} Do not edit or revert it: change the policy, or run trueup undo.
`;

/** One cluster's corrections, and what it takes to apply them. `synth` writes it to files, and `TrueupChart` is one. */
export class ClusterChart extends Chart {
  private apps: readonly OutputObject[] = [];

  /** `file` is its path in the output. */
  addManifest(manifest: AnyObject, file = ''): void {
    new ManifestObject(this, file, manifest);
  }

  addGuard(ownApps: OwnApps): void {
    new GuardBinding(this, new GuardPolicy(this, ownApps));
  }

  /** The apps go under `sync/`, which `root.yaml` keeps applied. `earlier` are the files that earlier runs wrote. */
  addSyncApps(Apps: SyncAppsClass, options: SyncOptions, earlier: readonly string[]): void {
    const { cluster, path } = options;
    const sync = new Apps(this, 'sync', options);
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
    this.apps = [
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
    return [...groupBy([...applied, ...this.apps], ({ file }) => file)].map(([file, group]) => [
      file,
      HEADER + group.map((object) => writeKubernetesYaml(object.toJson())).join('---\n'),
    ]);
  }
}

/** The content goes in as patches, because cdk8s throws on a key named `constructor` in its props. */
class ManifestObject extends ApiObject {
  constructor(
    scope: Construct,
    readonly file: string,
    manifest: AnyObject,
  ) {
    const { apiVersion, kind, ...content } = canonical(manifest);
    super(scope, idOf(manifest).replaceAll('/', ':'), { apiVersion, kind, metadata: { name: manifest.metadata.name } });
    this.addJsonPatch(...Object.entries(content).map(([key, value]) => JsonPatch.add(`/${key}`, value)));
  }
}
