import type { FactFilter } from '../fact-filters.js';
import { leaveOut, only, urlsWithoutLogin, urlWithoutLogin } from '../fact-filters.js';
import { withPatchedKeys } from '../patch-facts.js';
import { ARTIFACT_GENERATOR, fluxSourceKind, HELM_RELEASE, KUSTOMIZATION } from './kinds.js';

const schemaCheck = only('disableSchemaValidation');
const specOnly = (spec: FactFilter) => only('', { spec });
const withStatus = (spec: FactFilter) => only('status', { spec });

export const FLUX_FACTS: Record<string, FactFilter> = {
  [KUSTOMIZATION]: withStatus(
    withPatchedKeys(
      only('sourceRef path targetNamespace namePrefix nameSuffix images ignoreMissingComponents suspend kubeConfig', {
        components: urlsWithoutLogin,
        patches: leaveOut,
        deletionPolicy: String,
        prune: (prune) => prune === true || undefined,
        ignore: only('paths', { target: only('group version kind name namespace labelSelector annotationSelector') }),
        postBuild: leaveOut,
        commonMetadata: leaveOut,
      }),
    ),
  ),
  [HELM_RELEASE]: withStatus(
    only('chart chartRef releaseName targetNamespace valuesFrom postRenderStrategy suspend kubeConfig', {
      install: schemaCheck,
      upgrade: schemaCheck,
      values: leaveOut,
      postRenderers: leaveOut,
      commonMetadata: leaveOut,
    }),
  ),
  [fluxSourceKind('GitRepository')]: specOnly(
    only('ref ignore include sparseCheckout suspend', { url: urlWithoutLogin }),
  ),
  [fluxSourceKind('OCIRepository')]: withStatus(only('ref ignore insecure suspend', { url: urlWithoutLogin })),
  [fluxSourceKind('HelmRepository')]: specOnly(only('type insecure', { url: urlWithoutLogin })),
  [fluxSourceKind('HelmChart')]: specOnly(
    only('chart version sourceRef reconcileStrategy valuesFiles ignoreMissingValuesFiles'),
  ),
  [ARTIFACT_GENERATOR]: specOnly(only('sources artifacts')),
};
