import type { JsonObject } from '../../../core/base/json.js';
import { isObject, stepsOfPointer } from '../../../core/base/json.js';
import { annotationOf, isKeptByHelm } from '../../../core/kube/annotations.js';
import { ARGO_CD } from '../../../core/kube/controllers.js';
import type { AnyObject } from '../../../core/kube/identity.js';
import type { IgnoreRule } from '../../../core/kube/ignored-differences.js';
import { groupOf } from '../../../core/kube/kinds.js';
import { managersOf, manages } from '../../../core/kube/managers.js';
import { listAt, textAt, valueAt } from '../../../core/yaml/location.js';
import type { Site } from '../../owners/site.js';
import type { IgnoredFields } from '../ignored-fields.js';
import { isUnderPattern, patternOfJq } from '../ignored-fields.js';
import { argoSourcesOf, SYNC_OPTIONS } from './spec.js';

function isAutomated(app: unknown): boolean {
  const automated = valueAt(app, ['spec', 'syncPolicy', 'automated']);
  return isObject(automated) && automated.enabled !== false;
}

/** Without `RespectIgnoreDifferences`, Argo CD only leaves these fields out of its comparison, and a sync resets them. */
export function ignoredByArgo(app: AnyObject, object: AnyObject, site: Site): IgnoredFields | undefined {
  if (!listAt(app, 'spec', 'syncPolicy', 'syncOptions').includes('RespectIgnoreDifferences=true')) return undefined;
  const { ignoredDifferences } = site.capabilities ?? {};
  // An Application may live outside the namespace of its Argo CD.
  const ofAllApps = [app.metadata.namespace ?? '', site.settings.gitops.namespace]
    .map((namespace) => listAt<IgnoreRule>(ignoredDifferences, namespace))
    .find((all) => all.length > 0);
  const rules = [...listAt<IgnoreRule>(app, 'spec', 'ignoreDifferences'), ...(ofAllApps ?? [])].filter(
    ({ group = '', kind = '', name, namespace }) =>
      [groupOf(object.apiVersion), '*'].includes(group) &&
      [object.kind, '*'].includes(kind) &&
      (!name || name === object.metadata.name) &&
      (!namespace || namespace === object.metadata.namespace),
  );
  const patterns = rules.flatMap(({ jsonPointers = [], jqPathExpressions = [] }) => [
    ...jsonPointers.map(stepsOfPointer),
    ...jqPathExpressions.map(patternOfJq).filter((pattern) => pattern !== undefined),
  ]);
  const managers = managersOf(object).filter(({ manager = '' }) =>
    rules.some(({ managedFieldsManagers }) => managedFieldsManagers?.includes(manager)),
  );
  return {
    setting: ofAllApps ? `ignoreDifferences, its own or that in ${ARGO_CD.configMap.name}` : 'ignoreDifferences',
    has: (path) =>
      patterns.some((pattern) => isUnderPattern(object, path, pattern)) ||
      managers.some((manager) => manages(manager, path)),
  };
}

export function isPrunable(live: AnyObject): boolean {
  return !annotationOf(live, SYNC_OPTIONS)?.includes('Prune=false');
}

export function isPrunedByArgo(app: AnyObject, live: AnyObject): boolean {
  return isPrunable(live) && isAutomated(app) && valueAt(app, ['spec', 'syncPolicy', 'automated', 'prune']) === true;
}

/** The finalizer may end in `/foreground` or `/background`. */
export function cascadingFinalizersOf(app: unknown): string[] {
  return listAt<string>(app, 'metadata', 'finalizers').filter((one) =>
    String(one).startsWith('resources-finalizer.argocd.argoproj.io'),
  );
}

export function isDeletedWithApplication(app: AnyObject, live: AnyObject): boolean {
  const isSpared = annotationOf(live, SYNC_OPTIONS)?.includes('Delete=false') || isKeptByHelm(live);
  return cascadingFinalizersOf(app).length > 0 && !isSpared;
}

/** An object that has left Git keeps its tracking id until a sync prunes it. */
export function awaitsPruning(app: AnyObject, { kind, metadata }: AnyObject): boolean {
  return listAt<JsonObject>(app, 'status', 'resources').some(
    (one) => one.requiresPruning && one.kind === kind && one.name === metadata.name,
  );
}

/** Argo CD syncs an automated app once for each commit of its repository, if the app is out of sync by then. */
export function repositoriesThatSync(app: AnyObject): string[] {
  if (!isAutomated(app) || textAt(app, 'status', 'sync', 'status') !== 'OutOfSync') return [];
  return argoSourcesOf(app).flatMap(({ source }) => textAt(source, 'repoURL') ?? []);
}
