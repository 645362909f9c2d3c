import { posix } from 'node:path';
import type { Construct } from 'constructs';
import { unique } from '../../../core/base/collections.js';
import type { JsonObject } from '../../../core/base/json.js';
import { MEMORY } from '../../../core/kube/annotations.js';
import { IN_CLUSTER } from '../../../core/kube/controllers.js';
import type { GitOps } from '../../../policy/settings/settings.js';
import type { Leaf } from '../../delivery.js';
import { OutputObject, SyncApps } from '../output-object.js';
import { appName, GUARD_FOLDER, leafOf, needsGuard, type SyncOptions } from '../sync-apps.js';
import { ARGO_TRACKING_ID, SYNC_OPTIONS, SYNC_WAVE } from './spec.js';

const GATE_GROUP = 'trueup.internal';

/**
 * Argo CD cannot wait for another app, but starts no sync while one of its kinds is unknown. So each app has an empty
 * object of this kind, which is defined after the guard. Sync waves would let one stuck rollout block a whole app.
 */
const GATE_DEFINITION = {
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: `gates.${GATE_GROUP}` },
  spec: {
    group: GATE_GROUP,
    scope: 'Cluster',
    names: { kind: 'Gate', plural: 'gates' },
    versions: [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object' } } }],
  },
};

/** Argo CD applies the rest of an app when one object fails, so one app takes a leaf, such as `volumes`, of all namespaces. */
export class ArgoSyncApps extends SyncApps {
  constructor(scope: Construct, options: SyncOptions) {
    super(scope, options);
    if (options.hasGuard) this.addGuard();
    for (const shelf of unique(options.folders.map((folder) => posix.basename(folder))).sort()) this.addShelf(shelf);
  }

  addAppOfApps(file: string, name: string, folder: string): OutputObject {
    const { gitops } = this.options;
    return new Application(this, file, name, gitops, {
      source: { path: folder },
      destination: { server: IN_CLUSTER, namespace: gitops.namespace },
      syncPolicy: syncPolicyOf(true, [], true),
    });
  }

  private addGuard(): void {
    new OutputObject(this, 'gates', `${GUARD_FOLDER}/gate.yaml`, GATE_DEFINITION);
    const source = { path: `${this.options.path}/${GUARD_FOLDER}` };
    this.addApp('guard', -1, { source, syncPolicy: syncPolicyOf(true, ['ServerSideApply=true']) });
  }

  private addShelf(shelf: string): void {
    const { cluster, path, hasGuard } = this.options;
    const leaf = leafOf(shelf);
    const gate =
      hasGuard &&
      needsGuard(leaf) &&
      new OutputObject(this, `gate:${shelf}`, `gates/${shelf}.yaml`, {
        apiVersion: `${GATE_GROUP}/v1`,
        kind: 'Gate',
        metadata: { name: appName(cluster, shelf) },
      });
    const manifests = `apply/*/${shelf}/*.yaml`;
    const directory = { recurse: true, include: gate ? `{${manifests},${gate.file}}` : manifests };
    // The root makes the apps of wave 1 after it has pruned any app that they replace.
    this.addApp(shelf, needsGuard(leaf) ? 1 : -1, { source: { path, directory }, ...syncOf(leaf) });
  }

  private addApp(part: string, wave: number, spec: ApplicationSpec): void {
    const { cluster, gitops } = this.options;
    const app = new Application(this, `${part}.yaml`, appName(cluster, part), gitops, spec);
    app.metadata.addAnnotation(SYNC_WAVE, String(wave));
    this.apps.push(app);
  }
}

type ApplicationSpec = JsonObject & { readonly source: JsonObject };

/** It has no finalizer, so deleting it deletes nothing else. */
class Application extends OutputObject {
  constructor(scope: Construct, file: string, name: string, gitops: GitOps, spec: ApplicationSpec) {
    const { namespace, project, destination, repoURL, revision } = gitops;
    super(scope, file, file, {
      apiVersion: 'argoproj.io/v1alpha1',
      kind: 'Application',
      metadata: { name, namespace },
      spec: { project, destination, ...spec, source: { repoURL, targetRevision: revision, ...spec.source } },
    });
  }
}

function syncPolicyOf(selfHeal: boolean, syncOptions: readonly string[], prune = false) {
  return {
    automated: { prune, allowEmpty: prune, selfHeal },
    retry: { limit: 10, refresh: true, backoff: { duration: '5s', factor: 2, maxDuration: '3m' } },
    syncOptions: syncOptions.length > 0 ? syncOptions : undefined,
  };
}

/** Argo CD syncs an app after any commit. To apply each revision once, it ignores nearly all differences but the revision. */
function syncOf(leaf: Leaf) {
  const only = ['ApplyOutOfSyncOnly=true'];
  const ignoring = (jsonPointers: readonly string[], jqPathExpressions?: readonly string[]) => [
    { group: '*', kind: '*', jsonPointers, jqPathExpressions },
  ];
  // An adopted manifest has to name the replicas. With this option Argo CD sends the live value of each ignored field,
  // so this app may ignore no other.
  if (leaf === 'adopted')
    return {
      ignoreDifferences: ignoring(['/spec/replicas']),
      syncPolicy: syncPolicyOf(false, [...only, 'RespectIgnoreDifferences=true']),
    };

  const allBut = (map: string, ...kept: string[]) =>
    `${map} | .[keys[] | select(${kept.map((key) => `. != "${key}"`).join(' and ')})]`;
  const isVolumes = leaf === 'volumes';
  const others = [
    allBut('.', 'apiVersion', 'kind', 'metadata', 'spec'),
    allBut('.metadata.annotations // empty', MEMORY.revision, ARGO_TRACKING_ID, SYNC_OPTIONS),
    ...(isVolumes ? [allBut('.spec // empty', 'persistentVolumeReclaimPolicy')] : []),
  ];
  const pointers = [
    ...(isVolumes ? [] : ['/spec']),
    ...['labels', 'uid', 'finalizers', 'ownerReferences'].map((key) => `/metadata/${key}`),
  ];
  return { ignoreDifferences: ignoring(pointers, others), syncPolicy: syncPolicyOf(isVolumes, only) };
}
