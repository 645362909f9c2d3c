import { databaseYaml } from '../../../support/gitops.ts';
import { DEDICATED } from '../../../support/policies.ts';
import { inFolder } from '../../cluster/lab/chart-servers.ts';
import { inquisitiveChart } from '../../cluster/lab/estate.ts';

/** With it, the name of a release is longer than Helm allows. */
export const LONG_NAMESPACE = 'a-namespace-with-a-name-that-is-really-rather-long';

const OURS = { kind: 'GitRepository', name: 'flux-system' };

const declared = (apiVersion, kind, name, spec) => ({
  apiVersion,
  kind,
  metadata: { name, namespace: 'flux-system' },
  spec,
});
const source = (kind, name, spec) => ({
  [`flux/${name}-${kind.toLowerCase()}.yaml`]: declared('source.toolkit.fluxcd.io/v1', kind, name, {
    interval: '1h',
    ...spec,
  }),
});
const app = (name, spec) => ({
  [`flux/${name}.yaml`]: declared('kustomize.toolkit.fluxcd.io/v1', 'Kustomization', name, {
    interval: '1h',
    prune: true,
    sourceRef: OURS,
    path: `./apps/${name}`,
    ...spec,
  }),
});
/** Nothing makes pods ready here, so a release does not wait for them. */
const releaseOf = (name, spec) =>
  declared('helm.toolkit.fluxcd.io/v2', 'HelmRelease', name, {
    interval: '1h',
    releaseName: name,
    targetNamespace: 'estate',
    install: { disableWait: true },
    upgrade: { disableWait: true },
    ...spec,
  });
const release = (name, spec) => ({ [`flux/${name}.yaml`]: releaseOf(name, spec) });
const chartFrom = (sourceRef, more) => ({ chart: { spec: { chart: 'database', version: '1.x', sourceRef, ...more } } });
const inEstate = (name, pod) => databaseYaml(name, pod).replace('metadata:\n', 'metadata:\n  namespace: estate\n');

/**
 * A repository with an app for each kind of Flux source, all declared in `flux/`. They deploy to the namespace `estate`,
 * except for one overlay, which deploys to `sandbox`. `warehouse` is a second repository.
 */
export function fluxEstateFiles({ repoURL, warehouse, charts, bundle, bucket }) {
  const helmRepository = { kind: 'HelmRepository', name: 'charts' };
  const inGit = { chart: './charts/database', version: undefined, reconcileStrategy: 'Revision' };
  return {
    ...inFolder('charts/database', inquisitiveChart()),
    ...source('HelmRepository', 'charts', { url: charts.repoURL }),
    ...source('HelmRepository', 'registry', { type: 'oci', url: `oci://${charts.registry}` }),

    ...app('plain'),
    'apps/plain/database.yaml': inEstate('plain'),

    ...app('overlay', { path: './apps/overlay/production' }),
    ...app('overlay-sandbox', { path: './apps/overlay/sandbox' }),
    'apps/overlay/base/database.yaml': databaseYaml('overlay'),
    'apps/overlay/base/kustomization.yaml': 'resources:\n  - database.yaml\n',
    'apps/overlay/production/kustomization.yaml': 'namespace: estate\nresources:\n  - ../base\n',
    'apps/overlay/sandbox/kustomization.yaml': 'namespace: sandbox\nresources:\n  - ../base\n',

    ...app('overrides', {
      targetNamespace: 'estate',
      commonMetadata: { labels: { team: 'data' } },
      images: [{ name: 'registry.example.com/agent', newName: 'mirror.example.com/agent', newTag: '1.1' }],
      patches: [
        {
          target: { kind: 'StatefulSet' },
          patch: `- op: add\n  path: /spec/template/spec/tolerations\n  value: [${JSON.stringify(DEDICATED)}]\n`,
        },
      ],
    }),
    'apps/overrides/database.yaml': databaseYaml('overrides'),

    ...app('variables', { postBuild: { substitute: { version: '16' } } }),
    'apps/variables/database.yaml': inEstate('variables').replace('postgres:16', `postgres:\${version}`),

    ...source('GitRepository', 'including', {
      url: warehouse,
      ref: { branch: 'main' },
      include: [{ repository: { name: 'flux-system' }, fromPath: 'apps/included', toPath: 'platform' }],
    }),
    ...app('included', { sourceRef: { kind: 'GitRepository', name: 'including' }, path: './platform' }),
    'apps/included/database.yaml': inEstate('included'),
    ...app('warehouse', { sourceRef: { kind: 'GitRepository', name: 'including' }, path: './deploy' }),

    ...source('OCIRepository', 'bundle', { url: bundle, insecure: true, ref: { tag: 'latest' } }),
    ...app('bundle', { sourceRef: { kind: 'OCIRepository', name: 'bundle' }, path: './' }),

    ...source('Bucket', 'bucket', { endpoint: bucket, bucketName: 'bucket', region: 'local', insecure: true }),
    ...app('bucket', { sourceRef: { kind: 'Bucket', name: 'bucket' } }),
    'apps/bucket/database.yaml': inEstate('bucket'),

    'flux/generator.yaml': declared('source.extensions.fluxcd.io/v1beta1', 'ArtifactGenerator', 'generator', {
      sources: [{ alias: 'platform', ...OURS }],
      artifacts: [{ name: 'generated', copy: [{ from: '@platform/apps/generated/**', to: '@artifact/' }] }],
    }),
    ...app('generated', { sourceRef: { kind: 'ExternalArtifact', name: 'generated' }, path: './' }),
    'apps/generated/database.yaml': inEstate('generated'),

    ...release('helm-repository', { ...chartFrom(helmRepository), values: { database: 'invoices' } }),
    ...release('oci-helm-repository', chartFrom({ kind: 'HelmRepository', name: 'registry' })),

    ...source('OCIRepository', 'database', { url: `oci://${charts.registry}/database`, ref: { semver: '1.x' } }),
    ...release('oci-repository', { chartRef: { kind: 'OCIRepository', name: 'database' } }),

    ...source('HelmChart', 'database', chartFrom(helmRepository).chart.spec),
    ...release('helm-chart', { chartRef: { kind: 'HelmChart', name: 'database' } }),

    ...release(
      'values-files',
      chartFrom(OURS, { ...inGit, valuesFiles: ['charts/database/values.yaml', 'values/orders.yaml'] }),
    ),
    'values/orders.yaml': 'database: orders\nagent:\n  image:\n    tag: "1.1" # the sidecar\n',

    ...app('values-from'),
    'apps/values-from/release.yaml': releaseOf('values-from', {
      ...chartFrom(helmRepository),
      valuesFrom: [{ kind: 'ConfigMap', name: 'values-from' }],
    }),
    'apps/values-from/values.yaml': 'database: stock\nagent:\n  image:\n    tag: "1.1"\n',
    'apps/values-from/kustomization.yaml': {
      resources: ['release.yaml'],
      configMapGenerator: [{ name: 'values-from', namespace: 'flux-system', files: ['values.yaml'] }],
      generatorOptions: { disableNameSuffixHash: true },
    },

    // The first path runs through a map that only the inline values have, and wins. The second loses to them.
    ...app('target-path'),
    'apps/target-path/release.yaml': releaseOf('target-path', {
      ...chartFrom(helmRepository),
      valuesFrom: [
        { kind: 'ConfigMap', name: 'target-path', valuesKey: 'tag', targetPath: 'image.tag' },
        { kind: 'ConfigMap', name: 'target-path', valuesKey: 'name', targetPath: 'database' },
      ],
      values: { database: 'inline', image: { tag: '15' } },
    }),
    'apps/target-path/values.yaml': {
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { name: 'target-path', namespace: 'flux-system' },
      data: { tag: '"16.10"', name: 'targeted' },
    },
    ...release('long-name', { ...chartFrom(helmRepository), releaseName: undefined, targetNamespace: LONG_NAMESPACE }),

    ...app('replaced-image', {
      images: [{ name: 'postgres', newName: 'mirror.example.com/postgres' }],
      components: ['../absent'],
      ignoreMissingComponents: true,
    }),
    'apps/replaced-image/database.yaml': inEstate('replaced-image'),
    'apps/replaced-image/kustomization.yaml': {
      resources: ['database.yaml'],
      images: [{ name: 'postgres', newTag: '17' }],
    },

    ...source('GitRepository', 'pinned', { url: repoURL, ref: { tag: 'v1' } }),
    ...app('pinned', { sourceRef: { kind: 'GitRepository', name: 'pinned' } }),
    'apps/pinned/database.yaml': inEstate('pinned'),
  };
}

export const WAREHOUSE_FILES = { 'deploy/database.yaml': inEstate('warehouse') };
export const BUNDLE_FILES = { 'database.yaml': inEstate('bundle') };
