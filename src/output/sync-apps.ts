import { safeName } from '../base/names.js';
import type { AnyObject } from '../kube/identity.js';
import { OWN_APP_PREFIX } from '../owners/apps.js';
import type { Leaf } from '../routes/delivery.js';
import { type GitOps, IN_CLUSTER } from '../settings/settings.js';

/** A folder for the controller to keep applied. */
export interface SyncedFolder {
  readonly name: string;
  /** From the top of the repository. */
  readonly path: string;
  readonly holds: Leaf | 'apps';
  readonly namespace?: string;
}

/** Dots, since a namespace has none: with dashes, two clusters under one Argo CD could arrive at the same name. */
export function appName(cluster: string, ...parts: (string | undefined)[]): string {
  const name = [safeName(cluster), ...parts].filter(Boolean).join('.');
  return OWN_APP_PREFIX + safeName(name, 63 - OWN_APP_PREFIX.length);
}

export function canSync({ controller, repoURL }: GitOps): boolean {
  return controller === 'flux' || repoURL !== undefined;
}

export function syncApp(folder: SyncedFolder, gitops: GitOps): AnyObject {
  const metadata = { name: folder.name, namespace: gitops.namespace };
  return { metadata, ...(gitops.controller === 'flux' ? kustomization(folder, gitops) : application(folder, gitops)) };
}

/** It has no finalizer, so deleting it deletes nothing else. */
function application({ path, holds, namespace }: SyncedFolder, gitops: GitOps) {
  const isRoot = holds === 'apps';
  const keepsReplicas = holds === 'workloads';
  const syncOptions = [
    ...(keepsReplicas ? ['RespectIgnoreDifferences=true'] : []),
    // A volume has to be able to move between two of our own apps.
    ...(isRoot || holds === 'volumes' || holds === 'one-off' ? [] : ['FailOnSharedResource=true']),
  ];
  const spec = {
    project: gitops.project,
    source: { repoURL: gitops.repoURL, targetRevision: gitops.revision, path },
    destination: isRoot ? { server: IN_CLUSTER, namespace: gitops.namespace } : { ...gitops.destination, namespace },
    // An adopted workload has to name its replicas, and must not set them back.
    ignoreDifferences: keepsReplicas
      ? ['StatefulSet', 'Deployment'].map((kind) => ({ group: 'apps', kind, jsonPointers: ['/spec/replicas'] }))
      : undefined,
    syncPolicy: {
      // Healing a workload against whatever undid the change would restart a database again and again.
      automated: { prune: isRoot, allowEmpty: isRoot, selfHeal: isRoot || holds === 'volumes' || holds === 'pods' },
      retry: { limit: 10, refresh: true, backoff: { duration: '5s', factor: 2, maxDuration: '3m' } },
      syncOptions: syncOptions.length > 0 ? syncOptions : undefined,
    },
  };
  return { apiVersion: 'argoproj.io/v1alpha1', kind: 'Application', spec };
}

/** Never with `force`, with which Flux deletes a live object that refuses a change. */
function kustomization({ path, holds }: SyncedFolder, { sourceRef }: GitOps) {
  const spec = {
    sourceRef: { kind: 'GitRepository', name: sourceRef },
    path: `./${path}`,
    interval: '10m',
    retryInterval: '1m',
    prune: holds === 'apps',
  };
  return { apiVersion: 'kustomize.toolkit.fluxcd.io/v1', kind: 'Kustomization', spec };
}
