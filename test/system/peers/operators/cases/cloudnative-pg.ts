import { MAINTENANCE } from '../../../../support/policies.ts';
import {
  annotates,
  claimOf,
  GROW,
  grows,
  isPaused,
  labels,
  limitsMemory,
  losesToleration,
  movesToPool,
  NODE_AFFINITY,
  onWorkloads,
  prioritizes,
  removes,
  SPREAD,
  sets,
  tolerates,
  upgrades,
} from './common.ts';

const TEMPLATED = 'pvcTemplate.resources.requests.storage';
const claimsOf = (suffix = '') => [`db-1${suffix}`, `db-2${suffix}`];
const LARGE = { storage: { size: '30Gi' } };
const STORAGES = [
  ['size', { size: '10Gi' }],
  [TEMPLATED, { pvcTemplate: claimOf('10Gi') }],
];

export const cloudNativePg = {
  resource: {
    apiVersion: 'postgresql.cnpg.io/v1',
    kind: 'Cluster',
    spec: { instances: 2, imageName: 'example.com/postgresql:17.4', storage: { size: '10Gi' } },
  },
  isAtRest: ({ status }) => status?.phase === 'Cluster in healthy state',
  cases: [
    tolerates('affinity.tolerations'),
    losesToleration('affinity.tolerations', (tolerations) => ({ affinity: { tolerations } })),
    isPaused('affinity.tolerations', { metadata: { annotations: { 'cnpg.io/reconciliationLoop': 'disabled' } } }),
    movesToPool('affinity.nodeSelector'),
    sets('spec.affinity.nodeAffinity', NODE_AFFINITY, 'affinity.nodeAffinity'),
    sets('spec.topologySpreadConstraints', SPREAD, 'topologySpreadConstraints'),
    prioritizes('priorityClassName', { restarts: 0, stays: true, note: /next rollout/ }),
    {
      name: 'sets a priority class beside a change that the operator acts on',
      policy: onWorkloads({
        set: { 'spec.template.spec.tolerations': [MAINTENANCE], 'spec.template.spec.priorityClassName': 'database' },
      }),
      pods: { 'spec.priorityClassName': 'database' },
    },
    labels('inheritedMetadata.labels', { restarts: 0 }),
    annotates('inheritedMetadata.annotations', { restarts: 0 }),
    removes(
      'metadata.labels.team',
      'inheritedMetadata.labels',
      { inheritedMetadata: { labels: { team: 'data' } } },
      { restarts: 0, stays: true, note: /does not take/ },
    ),
    upgrades('postgres', 'example.com/postgresql:17.5', 'imageName'),
    upgrades('postgres', 'ghcr.io/cloudnative-pg/postgresql:18.9', 'imageName', {
      name: 'raises the tag of the default image',
      spec: { imageName: undefined },
    }),
    limitsMemory('postgres', 'resources'),
    removes('spec.containers[postgres].resources.limits.cpu', 'resources', { resources: { limits: { cpu: '2' } } }),
    ...STORAGES.flatMap(([path, storage]) => [
      grows(claimsOf(), `storage.${path}`, { spec: { storage } }),
      grows(claimsOf('-wal'), `walStorage.${path}`, { spec: { ...LARGE, walStorage: storage } }, claimsOf()),
      grows(
        claimsOf('-tbs-cold-data'),
        `tablespaces[0].storage.${path}`,
        { spec: { ...LARGE, tablespaces: [{ name: 'Cold_Data', storage }] } },
        claimsOf(),
      ),
    ]),
    grows(claimsOf(), undefined, {
      policy: { ...GROW, allowOwners: ['Cluster.postgresql.cnpg.io'] },
      spec: { storage: { size: '10Gi', resizeInUseVolumes: false } },
    }),
  ],
};
