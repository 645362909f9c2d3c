import type { AnyObject } from '../../../core/kube/identity.js';
import { mapAt, valueAt } from '../../../core/yaml/location.js';
import { OWN_APP_PREFIX } from '../../owners/apps.js';
import type { FactFilter } from '../fact-filters.js';
import { leaveOut, noting, only, urlsWithoutLogin, urlWithoutLogin } from '../fact-filters.js';
import { withPatchedKeys } from '../patch-facts.js';
import { INLINE_KEYS, inlineKeysIn } from './inline-keys.js';
import { APPLICATION, APPLICATION_SET } from './spec.js';
import { cascadingFinalizersOf, repositoriesThatSync } from './sync-policy.js';

const helmOptions = only('releaseName namespace kubeVersion apiVersions skipSchemaValidation ignoreMissingValueFiles', {
  valueFiles: urlsWithoutLogin,
  fileParameters: only('name', { path: urlWithoutLogin }),
  values: leaveOut,
  valuesObject: leaveOut,
  parameters: leaveOut,
});

const source = only('targetRevision path chart ref', {
  repoURL: urlWithoutLogin,
  directory: only('recurse include exclude'),
  plugin: only('name'),
  helm: noting(INLINE_KEYS, inlineKeysIn, helmOptions),
  kustomize: withPatchedKeys(
    only(
      'namePrefix nameSuffix namespace images replicas commonLabels labelWithoutSelector labelIncludeTemplates commonAnnotationsEnvsubst ignoreMissingComponents kubeVersion apiVersions',
      {
        components: urlsWithoutLogin,
        patches: leaveOut,
        commonAnnotations: leaveOut,
      },
    ),
  ),
});

const spec = only('project', {
  destination: only('name namespace', { server: urlWithoutLogin }),
  source,
  sources: source,
  sourceHydrator: only('', { drySource: source }),
  syncPolicy: only('syncOptions', { automated: only('enabled prune') }),
  ignoreDifferences: only('group kind name namespace jsonPointers jqPathExpressions managedFieldsManagers'),
});

/** Whether an app is in sync may change with every commit, so that is kept only where the plan has to tell of it. */
function statusOf(app: AnyObject): unknown {
  const status = valueAt(app, ['status']);
  const isTold = repositoriesThatSync(app).length > 0 && !app.metadata.name.startsWith(OWN_APP_PREFIX);
  return isTold ? status : status && { ...mapAt(status), sync: undefined };
}

export const ARGO_FACTS: Record<string, FactFilter> = {
  [APPLICATION]: (app) => ({
    finalizers: cascadingFinalizersOf(app),
    spec: spec(valueAt(app, ['spec'])),
    status: statusOf(app as AnyObject),
  }),
  [APPLICATION_SET]: only('', { spec: only('goTemplate') }),
};
