import { posix } from 'node:path';
import type { Store } from '../../cluster/store/store.js';
import { isInside } from '../../core/base/paths.js';
import { ARGO_TRACKING_ID, annotationOf, INSTANCE_LABEL, LAST_APPLIED } from '../../core/kube/annotations.js';
import { type AnyObject, idOf, nameOf } from '../../core/kube/identity.js';
import { groupOf } from '../../core/kube/kinds.js';
import { listAt, textAt, valueAt } from '../../core/yaml/location.js';
import { isAnnotatedByManifest } from '../../memory/annotations.js';
import { type GitOps, IN_CLUSTER } from '../../policy/settings/settings.js';
import { APPLICATION, type AppRef, foldersOf, HELM_RELEASE, KUSTOMIZATION, OWN_APP_PREFIX } from './apps.js';

/** Finds the app that deploys an object, leaving out those that deploy trueup's output. */
export class AppFinder {
  constructor(
    private readonly store: Store,
    private readonly controller: GitOps['controller'],
    /** The cluster's output folder, from the top of the repository. */
    private readonly outputPath: string,
    /** The names of apps that the settings call someone else's. */
    private readonly foreign: readonly string[] = [],
  ) {}

  appOf(object: AnyObject): AppRef | undefined {
    return this.helmReleaseOf(object) ?? this.kustomizationOf(object) ?? this.applicationOf(object);
  }

  /**
   * All apps of a controller share one field manager, so another's server-side apply removes our annotations, and a
   * client-side one leaves its tracking id in kubectl's. While neither has happened, the last sync was ours.
   */
  private wasLastSyncedByUs(object: AnyObject, controller: GitOps['controller'], app: AppRef): boolean {
    // A manifest that was exported into Git has our annotations too.
    if (this.foreign.includes(app.name) || foldersOf(app)?.every((folder) => !this.overlapsOutput(folder)))
      return false;
    const isOurs = controller === this.controller && isAnnotatedByManifest(object);
    return isOurs && !annotationOf(object, LAST_APPLIED)?.includes(ARGO_TRACKING_ID);
  }

  private overlapsOutput(folder: string): boolean {
    const [theirs, ours] = [posix.join('/', folder), posix.join('/', this.outputPath)];
    return isInside(ours, theirs) || isInside(theirs, ours);
  }

  /** The apps with other names than ours whose folder is, holds or lies in the output. */
  appsOverOutput(): string[] {
    const apps = [
      ...this.store.list(APPLICATION).map(fromApplication),
      ...this.store.list(KUSTOMIZATION).map((facts) => ({ ...fromApplication(facts), kind: 'Kustomization' as const })),
    ];
    return apps
      .filter(
        (app) =>
          !app.name.startsWith(OWN_APP_PREFIX) &&
          !this.foreign.includes(app.name) &&
          foldersOf(app)?.some((folder) => this.overlapsOutput(folder)),
      )
      .map(({ name }) => name);
  }

  isOwn(app: AppRef): boolean {
    const folder = posix.join('/', foldersOf(app)?.[0] ?? '');
    return app.name.startsWith(OWN_APP_PREFIX) || isInside(folder, posix.join('/', this.outputPath, 'apply'));
  }

  private helmReleaseOf(object: AnyObject): AppRef | undefined {
    const { 'helm.toolkit.fluxcd.io/name': name, 'helm.toolkit.fluxcd.io/namespace': namespace } =
      object.metadata.labels ?? {};
    return name
      ? { kind: 'HelmRelease', name, namespace, facts: this.store.get(HELM_RELEASE, name, namespace) }
      : undefined;
  }

  private kustomizationOf(object: AnyObject): AppRef | undefined {
    const { 'kustomize.toolkit.fluxcd.io/name': name, 'kustomize.toolkit.fluxcd.io/namespace': namespace } =
      object.metadata.labels ?? {};
    if (!name) return undefined;
    const found = this.store.get(KUSTOMIZATION, name, namespace);
    // Labels get copied, from a claim template for one; the inventory lists what Flux itself has applied.
    const entry = [
      object.metadata.namespace,
      object.metadata.name.replaceAll(':', '__'),
      groupOf(object.apiVersion),
      object.kind,
    ].join('_');
    const isListed = () => this.store.where(KUSTOMIZATION, 'inventory', inventoryOf, entry).length > 0;
    if (found && inventoryOf(found) && !isListed()) return undefined;
    const app: AppRef = { kind: 'Kustomization', name, namespace, facts: found };
    return this.isOwn(app) || this.wasLastSyncedByUs(object, 'flux', app) ? undefined : app;
  }

  private applicationOf(object: AnyObject): AppRef | undefined {
    const tracked = this.trackingAppOf(object);
    const isTrackedByUs = tracked && (this.isOwn(tracked) || this.wasLastSyncedByUs(object, 'argocd', tracked));
    if (tracked && !isTrackedByUs) return tracked;

    // Helm sets the instance label too, so only an Application's own list can tell that it tracks by label.
    const listing = this.store.where(APPLICATION, 'resources', resourceIdsOf, idOf(object));
    return listing
      .filter(
        (application) =>
          deploysHere(valueAt(application, ['spec', 'destination'])) ||
          application.metadata.name === object.metadata.labels?.[INSTANCE_LABEL],
      )
      .map(fromApplication)
      .find((app) => !this.isOwn(app) && app.name !== tracked?.name);
  }

  private trackingAppOf(object: AnyObject): AppRef | undefined {
    const [, instance, type, namespace, name] =
      /^([^:]+):([^:]*):([^/]*)\/(.+)$/.exec(annotationOf(object, ARGO_TRACKING_ID) ?? '') ?? [];
    // For a cluster-scoped object Argo CD writes the app's destination as the namespace.
    const isSameNamespace = !object.metadata.namespace || namespace === object.metadata.namespace;
    if (
      !instance ||
      type !== `${groupOf(object.apiVersion)}/${object.kind}` ||
      name !== object.metadata.name ||
      !isSameNamespace
    ) {
      return undefined;
    }
    const [appName = instance, appNamespace] = instance.split('_').reverse();
    const found = this.store
      .where(APPLICATION, 'name', nameOf, appName)
      .find(({ metadata }) => !appNamespace || metadata.namespace === appNamespace);
    return found ? fromApplication(found) : { kind: 'Application', name: appName, namespace: appNamespace };
  }
}

function fromApplication(facts: AnyObject): AppRef {
  return { kind: 'Application', name: facts.metadata.name, namespace: facts.metadata.namespace, facts };
}

function inventoryOf(kustomization: AnyObject): string[] | undefined {
  const entries = valueAt(kustomization, ['status', 'inventory', 'entries']) as { id: string }[] | undefined;
  return entries?.map(({ id }) => id);
}

function resourceIdsOf(application: AnyObject): string[] {
  return listAt<Record<string, string | undefined>>(application, 'status', 'resources')
    .filter(({ requiresPruning }) => !requiresPruning)
    .map(({ group, version, kind = '', namespace, name = '' }) =>
      idOf({ apiVersion: group ? `${group}/${version}` : 'v1', kind, namespace, name }),
    );
}

/** Whether a destination is the cluster in which Argo CD itself runs. */
export function deploysHere(destination: unknown): boolean {
  const [server, name] = ['server', 'name'].map((key) => textAt(destination, key));
  return name ? name === 'in-cluster' : (server ?? IN_CLUSTER).startsWith(IN_CLUSTER);
}
