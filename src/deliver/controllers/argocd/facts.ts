import { canonical, own } from '../../../core/base/json.js';
import { isEmpty } from '../../../core/kube/diff.js';
import { mapAt } from '../../../core/yaml/location.js';
import type { FactFilter } from '../fact-filters.js';
import { leaveOut, only, urlsWithoutLogin, urlWithoutLogin } from '../fact-filters.js';
import { withPatchedKeys } from '../patch-facts.js';
import { INLINE_KEYS, inlineKeysIn } from './inline-keys.js';
import { APPLICATION, APPLICATION_SET } from './spec.js';

const helmOptions = only('releaseName namespace kubeVersion apiVersions skipSchemaValidation ignoreMissingValueFiles', {
  valueFiles: urlsWithoutLogin,
  fileParameters: only('name', { path: urlWithoutLogin }),
  values: leaveOut,
  valuesObject: leaveOut,
  parameters: leaveOut,
});

const helm: FactFilter = (options) => {
  const keys = canonical(own(options, INLINE_KEYS) ?? inlineKeysIn(mapAt(options)));
  return { ...mapAt(helmOptions(options)), [INLINE_KEYS]: isEmpty(keys) ? undefined : keys };
};

const source = only('targetRevision path chart ref', {
  repoURL: urlWithoutLogin,
  directory: only('recurse include exclude'),
  plugin: only('name'),
  helm,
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

export const ARGO_FACTS: Record<string, FactFilter> = {
  [APPLICATION]: only('', {
    spec: only('project', {
      destination: only('name namespace', { server: urlWithoutLogin }),
      source,
      sources: source,
      sourceHydrator: only('', { drySource: source }),
    }),
    // Whether an app is in sync changes with every commit.
    status: (status) => ({ ...mapAt(status), sync: undefined }),
  }),
  [APPLICATION_SET]: only('', { spec: only('goTemplate') }),
};
