import { posix } from 'node:path';
import { unique } from '../../core/base/collections.js';
import { ARGO_TRACKING_ID, MEMORY } from '../../core/kube/annotations.js';
import type { AnyObject } from '../../core/kube/identity.js';
import type { Leaf } from '../../deliver/delivery.js';
import { type GitOps, IN_CLUSTER } from '../../policy/settings/settings.js';
import { SYNC_WAVE } from './guard.js';
import { appName, GUARD_FOLDER, leafOf, needsGuard, type SyncLayout, type SyncOptions } from './sync-apps.js';

const GATE_GROUP = 'trueup.internal';

/**
 * Argo CD cannot wait for another app, but starts no sync while one of its kinds is unknown. So each app has an empty
 * object of this kind, which is defined after the guard. With sync waves, one stuck rollout could block the whole app.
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

/** Argo CD applies the rest of an app when one object fails, so an app takes its leaf of every namespace. */
export function argoLayout(folders: readonly string[], { cluster, gitops, path, hasGuard }: SyncOptions): SyncLayout {
  const shelves = unique(folders.map((folder) => posix.basename(folder))).sort();
  const isGated = (shelf: string) => hasGuard && needsGuard(leafOf(shelf));
  const apps = shelves.map((shelf) => {
    const include = isGated(shelf) ? `{apply/*/${shelf}/*.yaml,gates/${shelf}.yaml}` : `apply/*/${shelf}/*.yaml`;
    const spec = { destination: gitops.destination, ...syncOf(leafOf(shelf)) };
    // The root makes the others later, after it has pruned any app that they replace.
    const wave = needsGuard(leafOf(shelf)) ? 1 : -1;
    return {
      file: `${shelf}.yaml`,
      app: application(appName(cluster, shelf), wave, { path, directory: { recurse: true, include } }, spec, gitops),
    };
  });
  const guardSpec = { destination: gitops.destination, syncPolicy: syncPolicyOf(true, ['ServerSideApply=true']) };
  const guard = {
    file: 'guard.yaml',
    app: application(appName(cluster, 'guard'), -1, { path: `${path}/${GUARD_FOLDER}` }, guardSpec, gitops),
  };
  const gates = shelves
    .filter(isGated)
    .map((shelf): [string, AnyObject] => [
      `gates/${shelf}.yaml`,
      { apiVersion: `${GATE_GROUP}/v1`, kind: 'Gate', metadata: { name: appName(cluster, shelf) } },
    ]);
  return {
    apps: hasGuard ? [guard, ...apps] : apps,
    objects: hasGuard ? [[`${GUARD_FOLDER}/gate.yaml`, GATE_DEFINITION], ...gates] : [],
    appOfApps(name, folder) {
      const spec = {
        destination: { server: IN_CLUSTER, namespace: gitops.namespace },
        syncPolicy: syncPolicyOf(true, [], true),
      };
      return application(name, undefined, { path: folder }, spec, gitops);
    },
  };
}

/** It has no finalizer, so deleting it deletes nothing else. */
function application(name: string, wave: number | undefined, source: object, spec: object, gitops: GitOps): AnyObject {
  return {
    apiVersion: 'argoproj.io/v1alpha1',
    kind: 'Application',
    metadata: {
      name,
      namespace: gitops.namespace,
      annotations: wave === undefined ? undefined : { [SYNC_WAVE]: String(wave) },
    },
    spec: {
      project: gitops.project,
      source: { repoURL: gitops.repoURL, targetRevision: gitops.revision, ...source },
      ...spec,
    },
  } as AnyObject;
}

function syncPolicyOf(selfHeal: boolean, syncOptions: readonly string[], prune = false) {
  return {
    automated: { prune, allowEmpty: prune, selfHeal },
    retry: { limit: 10, refresh: true, backoff: { duration: '5s', factor: 2, maxDuration: '3m' } },
    syncOptions: syncOptions.length > 0 ? syncOptions : undefined,
  };
}

/** Argo CD syncs an app after any commit, so only an object with a new revision may look out of sync. */
function syncOf(leaf: Leaf) {
  const only = ['ApplyOutOfSyncOnly=true'];
  const ignoring = (jsonPointers: readonly string[], jqPathExpressions?: readonly string[]) => [
    { group: '*', kind: '*', jsonPointers, jqPathExpressions },
  ];
  // This manifest has to name the replicas. Argo CD puts in the live count only for an app that applies nothing ignored.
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
    allBut('.metadata.annotations // empty', MEMORY.revision, ARGO_TRACKING_ID, 'argocd.argoproj.io/sync-options'),
    ...(isVolumes ? [allBut('.spec // empty', 'persistentVolumeReclaimPolicy')] : []),
  ];
  const pointers = [
    ...(isVolumes ? [] : ['/spec']),
    ...['labels', 'uid', 'finalizers', 'ownerReferences'].map((key) => `/metadata/${key}`),
  ];
  return { ignoreDifferences: ignoring(pointers, others), syncPolicy: syncPolicyOf(isVolumes, only) };
}
