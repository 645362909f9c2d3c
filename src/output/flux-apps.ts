import type { AnyObject } from '../kube/identity.js';
import type { GitOps } from '../settings/settings.js';
import {
  appName,
  CLUSTER_WIDE,
  GUARD_FOLDER,
  leafOf,
  needsGuard,
  type SyncLayout,
  type SyncOptions,
} from './sync-apps.js';

/** One object that fails blocks its whole Kustomization, so each leaf of each namespace has its own. */
export function fluxLayout(folders: readonly string[], { cluster, gitops, path, hasGuard }: SyncOptions): SyncLayout {
  const guardName = appName(cluster, 'guard');
  const { kubeConfig } = gitops;
  const apps = folders.map((folder) => {
    const [, scope = '', shelf = ''] = folder.split('/');
    const name = appName(cluster, scope === CLUSTER_WIDE ? undefined : scope, shelf);
    const dependsOn = hasGuard && needsGuard(leafOf(shelf)) ? [{ name: guardName }] : undefined;
    return {
      file: `${scope}_${shelf}.yaml`,
      app: kustomization(name, `${path}/${folder}`, { kubeConfig, dependsOn }, gitops),
    };
  });
  const guard = {
    file: 'guard.yaml',
    app: kustomization(guardName, `${path}/${GUARD_FOLDER}`, { kubeConfig }, gitops),
  };
  return {
    apps: hasGuard ? [guard, ...apps] : apps,
    objects: [],
    appOfApps: (name, folder) => kustomization(name, folder, { prune: true }, gitops),
  };
}

/** Never with `force`, with which Flux deletes a live object that refuses a change. */
function kustomization(
  name: string,
  path: string,
  more: object,
  { namespace, sourceRef, serviceAccountName }: GitOps,
): AnyObject {
  return {
    apiVersion: 'kustomize.toolkit.fluxcd.io/v1',
    kind: 'Kustomization',
    metadata: { name, namespace },
    spec: {
      sourceRef,
      serviceAccountName,
      path: `./${path}`,
      interval: '10m',
      retryInterval: '1m',
      prune: false,
      ...more,
    },
  } as AnyObject;
}
