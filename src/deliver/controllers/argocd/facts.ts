import { mapAt } from '../../../core/yaml/location.js';
import type { FactFilter } from '../fact-filters.js';
import { leaveOut, only, urlsWithoutLogin, urlWithoutLogin } from '../fact-filters.js';
import { APPLICATION, APPLICATION_SET } from './spec.js';

const source = only('targetRevision path chart ref', {
  repoURL: urlWithoutLogin,
  directory: only('recurse include exclude'),
  plugin: only('name'),
  helm: only('releaseName namespace kubeVersion apiVersions skipSchemaValidation ignoreMissingValueFiles', {
    valueFiles: urlsWithoutLogin,
    fileParameters: only('name', { path: urlWithoutLogin }),
    values: leaveOut,
    valuesObject: leaveOut,
    parameters: leaveOut,
  }),
  kustomize: only(
    'namePrefix nameSuffix namespace images replicas commonLabels labelWithoutSelector labelIncludeTemplates',
    {
      components: urlsWithoutLogin,
      patches: leaveOut,
      commonAnnotations: leaveOut,
    },
  ),
});

export const ARGO_FACTS: Record<string, FactFilter> = {
  [APPLICATION]: only('', {
    spec: only('', { destination: only('name namespace', { server: urlWithoutLogin }), source, sources: source }),
    // Whether an app is in sync changes with every commit.
    status: (status) => ({ ...mapAt(status), sync: undefined }),
  }),
  [APPLICATION_SET]: only('', { spec: only('goTemplate') }),
};
