import { stringify } from 'yaml';
import { databaseYaml, gitRepository, kustomization } from '../../../support/gitops.ts';
import { DEDICATED } from '../../../support/policies.ts';
import { inFolder } from '../../cluster/lab/chart-servers.ts';
import { databaseChart } from '../../cluster/lab/estate.ts';
import { volumeManifest } from '../../cluster/lab/workloads.ts';
import { PASSWORD } from '../histories.ts';

export const AGENT = 'registry.example.com/agent';
const ENVIRONMENTS = ['staging', 'prod'];

/** For each kind of source, the file that staging and production share. */
export const SHARED = {
  plain: 'plain/all.yaml',
  kustomize: 'kustomize/base/database.yaml',
  helm: 'values/common.yaml',
};

/** The source of each app. The plain one deploys two databases and a volume, and the others one database each. */
export const SOURCES = Object.fromEntries([
  ['plain', { path: 'plain' }],
  ...ENVIRONMENTS.flatMap((name) => [
    [`kustomize-${name}`, { path: `kustomize/${name}` }],
    [
      `helm-${name}`,
      {
        path: 'chart',
        helm: { releaseName: `helm-${name}`, valueFiles: ['../values/common.yaml', `../values/${name}.yaml`] },
      },
    ],
  ]),
]);

export const releaseFileOf = (app) => `releases/${app}/release.yaml`;
export const isDeployed = ({ kind }) => kind === 'StatefulSet' || kind === 'PersistentVolume';

/** Under Flux each app has a source of its own, so that it can sync alone. That of a chart deploys a HelmRelease. */
export function fluxAppsOf(url, targetNamespace) {
  return Object.entries(SOURCES).flatMap(([name, { path, helm }]) => [
    gitRepository({ url, interval: '1h' }, name),
    kustomization(name, {
      interval: '1h',
      sourceRef: { kind: 'GitRepository', name },
      path: helm ? `releases/${name}` : path,
      targetNamespace,
    }),
  ]);
}

function releaseFiles() {
  const releases = ENVIRONMENTS.map((environment) => {
    const name = `helm-${environment}`;
    const chart = {
      chart: 'chart',
      sourceRef: { kind: 'GitRepository', name, namespace: 'flux-system' },
      reconcileStrategy: 'Revision',
      valuesFiles: ['chart/values.yaml', SHARED.helm, `values/${environment}.yaml`],
    };
    // Only a history makes pods ready.
    const spec = {
      interval: '1h',
      chart: { spec: chart },
      install: { disableWait: true },
      upgrade: { disableWait: true },
    };
    return [
      releaseFileOf(name),
      stringify({ apiVersion: 'helm.toolkit.fluxcd.io/v2', kind: 'HelmRelease', metadata: { name }, spec }),
    ];
  });
  return Object.fromEntries(releases);
}

export function estateFiles(namespace, { isDedicated, pinsAgent, lineEnd, isFlux }) {
  const tolerations = `tolerations: # The disks are local.\n${stringify([DEDICATED]).replace(/^(?=.)/gm, '  ')}`;
  const dedicated = (spaces) => (isDedicated ? tolerations.replace(/^(?=.)/gm, ' '.repeat(spaces)) : '');
  const database = (name) =>
    databaseYaml(name, dedicated(6)).replace(':16\n', `:16\n          args: [--password, ${PASSWORD}]\n`);
  const overlay = (name) => `nameSuffix: -${name}\nresources:\n  - ../base\n`;
  const chart = databaseChart();
  chart['values.yaml'] += 'labels: {}\n';
  chart['templates/statefulset.yaml'] = chart['templates/statefulset.yaml'].replace(
    '    tier: database\n',
    '    tier: database\n    {{- with .Values.labels }}{{ toYaml . | nindent 4 }}{{ end }}\n',
  );
  const files = {
    ...(isFlux && releaseFiles()),
    [SHARED.plain]: [
      ...ENVIRONMENTS.map((name) => database(`plain-${name}`)),
      stringify(volumeManifest(`volume-${namespace}`, namespace)),
    ].join('---\n'),
    [SHARED.kustomize]: database('kustomize'),
    'kustomize/base/kustomization.yaml': 'resources:\n  - database.yaml\n',
    'kustomize/staging/kustomization.yaml': overlay('staging'),
    'kustomize/prod/kustomization.yaml': `${overlay('prod')}${pinsAgent ? `images:\n  - name: ${AGENT}\n    newTag: "1.1"\n` : ''}`,
    [SHARED.helm]: `password: ${PASSWORD}\nprimary:\n  replicas: 1\n${dedicated(2)}`,
    'values/staging.yaml': 'database: staging\n',
    'values/prod.yaml': `database: prod\n${pinsAgent ? 'agent:\n  image:\n    tag: "1.1" # Tested in May.\n' : ''}`,
  };
  return {
    ...inFolder('chart', chart),
    ...Object.fromEntries(Object.entries(files).map(([file, text]) => [file, text.replaceAll('\n', lineEnd)])),
  };
}
