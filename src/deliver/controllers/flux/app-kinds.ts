import { annotationOf } from '../../../core/kube/annotations.js';
import type { AnyObject } from '../../../core/kube/identity.js';
import { textAt, timeAt, valueAt } from '../../../core/yaml/location.js';
import { hookInertiaOf } from '../../git/tools/helm/hooks.js';
import { HELM_RELEASE, KUSTOMIZATION } from '../../owners/apps.js';
import type { AppKind } from '../app-kind.js';

const SKIPS = [
  { key: 'ssa', value: 'IfNotPresent' },
  { key: 'ssa', value: 'Ignore' },
  { key: 'reconcile', value: 'disabled' },
];

const isSuspended = (app: AnyObject) => valueAt(app, ['spec', 'suspend']) === true;

export const kustomization: AppKind = {
  kind: KUSTOMIZATION,
  syncedAt: (app) => lastRunOf(app, 'firstReconciled', 'lastReconciledStatus', 'ReconciliationSucceeded'),
  isSuspended,
  inertiaOf(live, built) {
    const skip = SKIPS.find(({ key, value }) =>
      [live, built].some(
        (object) => annotationOf(object, `kustomize.toolkit.fluxcd.io/${key}`)?.toLowerCase() === value.toLowerCase(),
      ),
    );
    if (!skip) return hookInertiaOf(built);
    return `It has ${skip.key}: ${skip.value}, so Flux does not apply the change to the object that is there.`;
  },
};

export const helmRelease: AppKind = {
  kind: HELM_RELEASE,
  syncedAt: (app) => lastRunOf(app, 'lastDeployed', 'status', 'deployed'),
  isSuspended,
  inertiaOf: (_live, built) => hookInertiaOf(built),
};

/** The time of the newest entry of an app's history, unless that run has failed. */
function lastRunOf(app: AnyObject, timeKey: string, resultKey: string, success: string): number | undefined {
  const last = valueAt(app, ['status', 'history', 0]);
  return (textAt(last, resultKey) ?? success) === success ? timeAt(last, timeKey) : undefined;
}
