import { posix } from 'node:path';
import { ApiObject, Lazy } from 'cdk8s';
import type { Construct } from 'constructs';
import { groupBy } from '../../../core/base/collections.js';
import type { JsonObject } from '../../../core/base/json.js';
import { CLUSTER_WIDE } from '../../../memory/file-names.js';
import type { Memory } from '../../../memory/memory.js';
import type { GitOps } from '../../../policy/settings/settings.js';
import { OutputObject, SyncApps } from '../output-object.js';
import type { SyncOptions } from '../sync-apps.js';
import { appName, GUARD_FOLDER, leafOf, needsGuard } from '../sync-apps.js';
import { Account } from './account.js';

/** One object that fails blocks its whole Kustomization, so each folder under `apply/` has its own. */
export class FluxSyncApps extends SyncApps {
  constructor(scope: Construct, options: SyncOptions) {
    super(scope, options);
    const { cluster, gitops, folders, hasGuard, memories } = options;
    const guard = hasGuard && this.addApp('guard.yaml', appName(cluster, 'guard'), GUARD_FOLDER);
    const byAccount = groupBy(gitops.applyAs ? [] : memories, ({ file = '' }) => accountOf(posix.dirname(file)));
    const accounts = new Map([...byAccount].map(([folder, applied]) => [folder, this.addAccount(folder, applied)]));

    for (const folder of folders) {
      const [, namespace = '', shelf = ''] = folder.split('/');
      const name = appName(cluster, namespace === CLUSTER_WIDE ? undefined : namespace, shelf);
      const { account, installer } = accounts.get(accountOf(folder)) ?? {};
      const serviceAccountName = account?.name ?? gitops.applyAs;
      const app = this.addApp(`${namespace}_${shelf}.yaml`, name, folder, { serviceAccountName });
      if (guard && needsGuard(leafOf(shelf))) app.addDependency(guard);
      if (installer) app.addDependency(installer);
    }
  }

  addAppOfApps(file: string, name: string, folder: string): OutputObject {
    return new Kustomization(this, file, name, this.options.gitops, { path: `./${folder}`, prune: true });
  }

  private addAccount(folder: string, applied: readonly Memory[]): { account: Account; installer: Kustomization } {
    const { cluster, gitops } = this.options;
    const account = new Account(this, folder, appName(cluster, folder), gitops.namespace, applied);
    return { account, installer: this.addApp(`${folder}.yaml`, account.name, folder, { prune: true }) };
  }

  private addApp(file: string, name: string, folder: string, spec: JsonObject = {}): Kustomization {
    const { gitops, path } = this.options;
    const { kubeConfig } = gitops;
    const app = new Kustomization(this, file, name, gitops, { kubeConfig, path: `./${path}/${folder}`, ...spec });
    this.apps.push(app);
    return app;
  }
}

/**
 * Flux syncs it only after the Kustomizations that it depends on as a construct. It never has `force`, with which
 * Flux deletes a live object that refuses a change.
 */
class Kustomization extends OutputObject {
  constructor(scope: Construct, file: string, name: string, gitops: GitOps, spec: JsonObject) {
    const { namespace, sourceRef, serviceAccountName } = gitops;
    const dependsOn = Lazy.any({ produce: () => this.awaited() });
    super(scope, file, file, {
      apiVersion: 'kustomize.toolkit.fluxcd.io/v1',
      kind: 'Kustomization',
      metadata: { name, namespace },
      spec: { sourceRef, serviceAccountName, interval: '10m', retryInterval: '1m', prune: false, dependsOn, ...spec },
    });
  }

  private awaited(): { name: string }[] | undefined {
    const { dependencies } = this.node;
    return dependencies.length > 0 ? dependencies.map((app) => ({ name: ApiObject.of(app).name })) : undefined;
  }
}

/** Volumes have a service account of their own, so that missing rights for another kind cannot delay setting Retain. */
function accountOf(folder: string): string {
  return needsGuard(leafOf(posix.basename(folder))) ? 'objects-account' : 'volumes-account';
}
