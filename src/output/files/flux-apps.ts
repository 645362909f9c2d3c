import { posix } from 'node:path';
import { groupBy } from '../../core/base/collections.js';
import type { AnyObject } from '../../core/kube/identity.js';
import { CLUSTER_WIDE } from '../../memory/file-names.js';
import type { GitOps } from '../../policy/settings/settings.js';
import { accountObjects } from './flux-accounts.js';
import { appName, GUARD_FOLDER, leafOf, needsGuard, type SyncLayout, type SyncOptions } from './sync-apps.js';

/** Volumes have an account of their own, so that a Retain never waits for the right to some other kind. */
function accountOf(folder: string): string {
  return needsGuard(leafOf(posix.basename(folder))) ? 'objects-account' : 'volumes-account';
}

/** One object that fails blocks its whole Kustomization, so each leaf of each namespace has its own. */
export function fluxLayout(folders: readonly string[], options: SyncOptions): SyncLayout {
  const { cluster, gitops, path, hasGuard, memories } = options;
  const { kubeConfig, applyAs } = gitops;
  const accounts = applyAs ? [] : [...groupBy(memories, ({ file = '' }) => accountOf(posix.dirname(file)))];
  const installer = (part: string, folder: string, prune: boolean) => ({
    file: `${part}.yaml`,
    app: kustomization(appName(cluster, part), `${path}/${folder}`, { kubeConfig, prune }, gitops),
  });
  const apps = folders.map((folder) => {
    const [, scope = '', shelf = ''] = folder.split('/');
    const name = appName(cluster, scope === CLUSTER_WIDE ? undefined : scope, shelf);
    const parts = [
      ...(hasGuard && needsGuard(leafOf(shelf)) ? ['guard'] : []),
      ...(applyAs ? [] : [accountOf(folder)]),
    ];
    const spec = {
      kubeConfig,
      serviceAccountName: applyAs ?? appName(cluster, accountOf(folder)),
      dependsOn: parts.length > 0 ? parts.map((part) => ({ name: appName(cluster, part) })) : undefined,
    };
    return { file: `${scope}_${shelf}.yaml`, app: kustomization(name, `${path}/${folder}`, spec, gitops) };
  });
  return {
    apps: [
      ...(hasGuard ? [installer('guard', GUARD_FOLDER, false)] : []),
      ...accounts.map(([account]) => installer(account, account, true)),
      ...apps,
    ],
    objects: accounts.flatMap(([account, applied]) =>
      accountObjects(appName(cluster, account), gitops.namespace, applied).map(
        ([file, object]): [string, AnyObject] => [`${account}/${file}`, object],
      ),
    ),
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
