import { posix } from 'node:path';
import type { Store } from '../../../cluster/store/store.js';
import { annotationOf, isKeptByHelm } from '../../../core/kube/annotations.js';
import { FLUX } from '../../../core/kube/controllers.js';
import type { AnyObject } from '../../../core/kube/identity.js';
import { groupOf } from '../../../core/kube/kinds.js';
import { textAt, timeAt, valueAt } from '../../../core/yaml/location.js';
import { folderAt } from '../../git/apps/locate.js';
import { hookInertiaOf } from '../../git/tools/helm/hooks.js';
import type { NamedApp } from '../../owners/apps.js';
import type { AppKind } from '../app-kind.js';
import { asFluxSends } from './go-types.js';
import { helmReleaseOrigin } from './helm-release-origin.js';
import { HELM_RELEASE, KUSTOMIZATION, KUSTOMIZE_PREFIX } from './kinds.js';
import { fluxKustomizationOrigin } from './kustomization-origin.js';
import { ignoredByFlux, inventoryRefsOf, isDeletedWithKustomization, isPrunedByKustomization } from './sync-policy.js';

const SKIPS = [
  { key: 'ssa', value: 'IfNotPresent' },
  { key: 'ssa', value: 'Ignore' },
  { key: 'reconcile', value: 'disabled' },
];

const HELM_PREFIX = 'helm.toolkit.fluxcd.io/';

const labelledKustomization = compileLabelledApp(KUSTOMIZATION, KUSTOMIZE_PREFIX);

export const kustomization: AppKind = {
  ...fluxKind(KUSTOMIZATION, KUSTOMIZE_PREFIX),
  fieldManager: FLUX.appliers[0].name,

  appOf(object, facts, ours) {
    const app = labelledKustomization(object, facts);
    if (!app) return undefined;
    // Labels get copied, as from a claim template to its claims. The inventory lists what Flux itself has applied.
    const { namespace, name } = object.metadata;
    const entry = [namespace, name.replaceAll(':', '__'), groupOf(object.apiVersion), object.kind].join('_');
    const isListed = () => facts.where(KUSTOMIZATION, 'inventory', inventoryOf, entry).length > 0;
    if (app.facts && inventoryOf(app.facts) && !isListed()) return undefined;
    return ours.has(app) || ours.hasSyncedLast(app, object) ? undefined : app;
  },
  foldersOf: (app) => [textAt(app, 'spec', 'path') ?? '.'],
  locationsOf: (app) => [folderAt(app, 'spec', 'path')],
  originOf: fluxKustomizationOrigin,

  asSent: asFluxSends,
  ignoredIn: ignoredByFlux,
  prunes: isPrunedByKustomization,
  takesAlong: (app, live) => !isSuspended(app) && isDeletedWithKustomization(app, live),
  syncedAt: (app) => lastRunOf(app, 'firstReconciled', 'lastReconciledStatus', 'ReconciliationSucceeded'),
  inertiaOf(live, built) {
    const skip = SKIPS.find(({ key, value }) =>
      [live, built].some(
        (object) => annotationOf(object, KUSTOMIZE_PREFIX + key)?.toLowerCase() === value.toLowerCase(),
      ),
    );
    if (!skip) return hookInertiaOf(built);
    return `It has ${skip.key}: ${skip.value}, so Flux does not apply the change to the object that is there.`;
  },
};

export const helmRelease: AppKind = {
  ...fluxKind(HELM_RELEASE, HELM_PREFIX),
  fieldManager: 'helm-controller',
  isDeclarationOnly: true,

  appOf: compileLabelledApp(HELM_RELEASE, HELM_PREFIX),
  foldersOf: () => [],
  locationsOf(app) {
    const named = textAt(app, 'spec', 'chart', 'spec', 'chart') ?? textAt(app, 'spec', 'chartRef', 'name');
    const chart = posix.join('.', named ?? '', '.');
    // A snapshot of format 1 does not have the chart of a release.
    return chart === '.' ? undefined : [chart];
  },
  originOf: helmReleaseOrigin,

  syncedAt: (app) => lastRunOf(app, 'lastDeployed', 'status', 'deployed'),
  inertiaOf: (_live, built) => hookInertiaOf(built),
  rendersInCluster: true,
  isNewlyInstalled(app) {
    const [first, last] = ['firstDeployed', 'lastDeployed'].map((key) => timeAt(app, 'status', 'history', 0, key));
    return first !== undefined && first === last;
  },
  // Without `--force`, Flux finds the release up to date and leaves a change by hand alone.
  resyncAdvice: ({ name, namespace }) => `run flux reconcile helmrelease ${name} -n ${namespace} --force`,
  prunes: (_app, live) => !isKeptByHelm(live),
  takesAlong: (app, live) => !isSuspended(app) && !isKeptByHelm(live),
  isLeftBehind: (_app, live) => isKeptByHelm(live),
};

/** What the two kinds have in common. `prefix` is that of the labels which name an object's app. */
function fluxKind(kind: string, prefix: string) {
  return {
    kind,
    title: `Flux ${kind.split('.')[0]}`,
    marks: ['name', 'namespace'].map((key) => ['metadata', 'labels', prefix + key]),
    namesakesOf: ({ name, namespace }, facts) => [facts.get(kind, name, namespace) ?? []].flat(),
    remoteOf: (app) => valueAt(app, ['spec', 'kubeConfig']),
    installationOf: (app) => ({
      namespace: textAt(app, 'spec', 'targetNamespace'),
      release: textAt(app, 'spec', 'releaseName'),
    }),
    resourcesOf: inventoryRefsOf,
    isSuspended,
  } satisfies Partial<AppKind>;
}

function compileLabelledApp(kind: string, prefix: string) {
  const [nameKey, namespaceKey] = [`${prefix}name`, `${prefix}namespace`];
  return ({ metadata: { labels } }: AnyObject, facts: Store): NamedApp | undefined => {
    const [name, namespace] = [labels?.[nameKey], labels?.[namespaceKey]];
    return name ? { name, namespace, facts: facts.get(kind, name, namespace) } : undefined;
  };
}

function inventoryOf(kustomization: AnyObject): string[] | undefined {
  const entries = valueAt(kustomization, ['status', 'inventory', 'entries']) as { id: string }[] | undefined;
  return entries?.map(({ id }) => id);
}

/** The time of the newest entry of an app's history, unless that run has failed. */
function lastRunOf(app: AnyObject, timeKey: string, resultKey: string, success: string): number | undefined {
  const last = valueAt(app, ['status', 'history', 0]);
  return (textAt(last, resultKey) ?? success) === success ? timeAt(last, timeKey) : undefined;
}

function isSuspended(app: AnyObject): boolean {
  return valueAt(app, ['spec', 'suspend']) === true;
}
