import { canonical, isObject, type JsonObject, pick } from '../../core/base/json.js';
import { ARGO_TRACKING_ID } from '../../core/kube/annotations.js';
import { isEmpty } from '../../core/kube/diff.js';
import { kindOf } from '../../core/kube/kinds.js';
import type { CustomResource, KubeObject } from '../../core/kube/types.js';
import {
  APPLICATION,
  APPLICATION_SET,
  ARTIFACT_GENERATOR,
  fluxSourceKind,
  HELM_RELEASE,
  IMAGE_UPDATER_LIST,
  KUSTOMIZATION,
} from './apps.js';

/** Stands for inline values, patches and variables. They can hold passwords, so they are read from Git instead. */
export const LEFT_OUT = true;

type Filter = (value: unknown) => unknown;

const keep: Filter = (value) => value;
const leaveOut: Filter = (value) => (isEmpty(value) || value === '' ? undefined : LEFT_OUT);
const withoutLogin: Filter = (url) => String(url).replace(/(?<=:\/\/)[^/]*@|^[^/@]*:[^/@]*@|\?.*/g, '');
const withoutLogins: Filter = (urls) => [urls].flat().map(withoutLogin);

/** Keeps the named keys of a map, or of each map in a list. */
function only(kept: string, filters: Record<string, Filter> = {}): Filter {
  const all = Object.entries({ ...Object.fromEntries(kept.split(' ').map((key) => [key, keep])), ...filters });
  const filter: Filter = (value) => {
    if (Array.isArray(value)) return value.map(filter);
    if (!isObject(value)) return undefined;
    return Object.fromEntries(all.flatMap(([key, inner]) => (value[key] == null ? [] : [[key, inner(value[key])]])));
  };
  return filter;
}

const argoSource = only('targetRevision path chart ref', {
  repoURL: withoutLogin,
  directory: only('recurse include exclude'),
  plugin: only('name'),
  helm: only('releaseName namespace kubeVersion apiVersions skipSchemaValidation ignoreMissingValueFiles', {
    valueFiles: withoutLogins,
    fileParameters: only('name', { path: withoutLogin }),
    values: leaveOut,
    valuesObject: leaveOut,
    parameters: leaveOut,
  }),
  kustomize: only(
    'namePrefix nameSuffix namespace images replicas commonLabels labelWithoutSelector labelIncludeTemplates',
    {
      components: withoutLogins,
      patches: leaveOut,
      commonAnnotations: leaveOut,
    },
  ),
});
const schemaCheck = only('disableSchemaValidation');

const SPECS: Record<string, Filter> = {
  [APPLICATION]: only('', {
    destination: only('name namespace', { server: withoutLogin }),
    source: argoSource,
    sources: argoSource,
  }),
  [APPLICATION_SET]: only('goTemplate'),
  [KUSTOMIZATION]: only(
    'sourceRef path targetNamespace namePrefix nameSuffix images ignoreMissingComponents suspend kubeConfig',
    {
      components: withoutLogins,
      patches: leaveOut,
      postBuild: leaveOut,
      commonMetadata: leaveOut,
    },
  ),
  [HELM_RELEASE]: only('chart chartRef releaseName targetNamespace valuesFrom suspend kubeConfig', {
    install: schemaCheck,
    upgrade: schemaCheck,
    values: leaveOut,
    postRenderers: leaveOut,
    commonMetadata: leaveOut,
  }),
  [fluxSourceKind('GitRepository')]: only('ref ignore include sparseCheckout suspend', { url: withoutLogin }),
  [fluxSourceKind('OCIRepository')]: only('ref ignore insecure suspend', { url: withoutLogin }),
  [fluxSourceKind('HelmRepository')]: only('type insecure', { url: withoutLogin }),
  [fluxSourceKind('HelmChart')]: only('chart version sourceRef reconcileStrategy valuesFiles ignoreMissingValuesFiles'),
  [ARTIFACT_GENERATOR]: only('sources artifacts'),
};

/** The kinds that say where an app comes from. */
export const ORIGIN_KINDS = Object.keys(SPECS);

/** An app, or a source of Flux, with only its owner, its locations and its versions. */
export function factsOf(object: KubeObject): KubeObject {
  const { apiVersion, kind, metadata, spec, status } = object as CustomResource;
  const annotations = pick(metadata.annotations, [ARGO_TRACKING_ID, IMAGE_UPDATER_LIST]);
  const facts: JsonObject = {
    apiVersion,
    kind,
    metadata: {
      ...pick(metadata, ['name', 'namespace', 'uid', 'labels', 'ownerReferences']),
      annotations: isEmpty(annotations) ? undefined : annotations,
    },
    spec: SPECS[kindOf(object)]?.(spec) ?? {},
    status: ['Application', 'Kustomization', 'HelmRelease', 'OCIRepository'].includes(kind)
      ? status && { ...status, sync: undefined }
      : undefined,
  };
  return canonical(facts) as unknown as KubeObject;
}
