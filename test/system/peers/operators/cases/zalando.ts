import { DEDICATED, MAINTENANCE } from '../../../../support/policies.ts';
import {
  annotates,
  grows,
  limitsMemory,
  losesToleration,
  NODE_AFFINITY,
  onWorkloads,
  prioritizes,
  removes,
  SPREAD,
  sets,
  tolerates,
  upgrades,
} from './common.ts';

// For a standby cluster the operator makes poolers without connecting to Postgres.
const STANDBY = { standby: { standby_host: '127.0.0.1' } };
const POOLER = { numberOfInstances: 1, dockerImage: 'example.com/pgbouncer:1.0' };
const WITH_POOLER = { spec: { ...STANDBY, connectionPooler: POOLER }, podCount: 3 };
const WITH_BOTH = {
  spec: { ...WITH_POOLER.spec, enableConnectionPooler: true, enableReplicaConnectionPooler: true },
  podCount: 4,
};
const [POSTGRES, POOLERS] = [/^db-\d$/, /pooler/];
const POOLER_MEMORY = 'spec.containers[connection-pooler].resources.limits.memory';
const RESOURCES = 'spec.containers[postgres].resources';

export const zalando = {
  resource: {
    apiVersion: 'acid.zalan.do/v1',
    kind: 'postgresql',
    spec: {
      teamId: 'shop',
      numberOfInstances: 2,
      dockerImage: 'example.com/spilo-17:4.0',
      postgresql: { version: '17' },
      volume: { size: '10Gi' },
    },
  },
  isAtRest: ({ status }) => status?.PostgresClusterStatus === 'Running',
  cases: [
    tolerates('tolerations'),
    losesToleration('tolerations', (tolerations) => ({ tolerations })),
    {
      name: 'swaps a toleration, which the operator overlooks',
      spec: { tolerations: [DEDICATED] },
      policy: { rule: 'tolerations', add: [MAINTENANCE], remove: [DEDICATED] },
      pods: { 'spec.tolerations': [MAINTENANCE] },
      writes: 'tolerations',
      restarts: 0,
      stays: true,
      note: /next rollout/,
    },
    {
      name: 'swaps a toleration beside a change that the operator acts on',
      spec: { tolerations: [DEDICATED] },
      policy: onWorkloads({
        set: { 'spec.template.spec.tolerations': [MAINTENANCE], 'spec.template.spec.priorityClassName': 'database' },
      }),
      pods: { 'spec.tolerations': [MAINTENANCE] },
    },
    sets('spec.affinity.nodeAffinity', NODE_AFFINITY, 'nodeAffinity'),
    sets('spec.topologySpreadConstraints', SPREAD, 'topologySpreadConstraints'),
    prioritizes('podPriorityClassName'),
    removes('spec.priorityClassName', 'podPriorityClassName', { podPriorityClassName: 'database' }),
    annotates('podAnnotations', { restarts: 0 }),
    removes('metadata.annotations.team', 'podAnnotations', { podAnnotations: { team: 'data' } }, { restarts: 0 }),
    upgrades('postgres', 'example.com/spilo-17:4.1', 'dockerImage'),
    limitsMemory('postgres', 'resources'),
    sets(`${RESOURCES}.limits.cpu`, 2, 'resources', { pods: { [`${RESOURCES}.limits.cpu`]: '2' } }),
    {
      name: 'does not lower a limit that the pods have by default',
      spec: { resources: { requests: { cpu: '100m' } } },
      policy: onWorkloads({
        atLeast: { [`spec.template.${RESOURCES}.limits.memory`]: '300Mi' },
        set: { [`spec.template.${RESOURCES}.requests.cpu`]: '200m' },
      }),
      pods: { [`${RESOURCES}.limits.memory`]: '500Mi', [`${RESOURCES}.requests.cpu`]: '200m' },
    },
    sets(`${RESOURCES}.limits.memory`, '200Mi', 'resources', {
      name: 'sets a limit that the operator raises to its minimum',
      pods: { [`${RESOURCES}.limits.memory`]: '250Mi' },
      isPartial: true,
    }),
    grows(['pgdata-db-0', 'pgdata-db-1'], 'volume.size'),

    tolerates('tolerations', {
      ...WITH_POOLER,
      name: 'adds a toleration, which the pooler overlooks',
      among: POSTGRES,
      isPartial: true,
      note: /db-pooler.*next rollout/,
    }),
    sets('spec.affinity.nodeAffinity', NODE_AFFINITY, 'nodeAffinity', {
      ...WITH_POOLER,
      name: 'sets a node affinity, which the pooler overlooks',
      among: POSTGRES,
      note: /db-pooler.*next rollout/,
    }),
    {
      ...WITH_BOTH,
      name: 'sets a node affinity, a toleration and an annotation, which the poolers restart for',
      policy: onWorkloads({
        set: {
          'spec.template.spec.affinity.nodeAffinity': NODE_AFFINITY,
          'spec.template.spec.tolerations': [MAINTENANCE],
          'spec.template.metadata.annotations.team': 'data',
        },
      }),
      pods: { 'spec.affinity.nodeAffinity': NODE_AFFINITY, 'spec.tolerations': [MAINTENANCE] },
      restarts: 4,
    },
    annotates('podAnnotations', { ...WITH_POOLER, name: 'annotates, and only the pooler restarts', restarts: 1 }),
    upgrades('connection-pooler', 'example.com/pgbouncer:1.1', 'connectionPooler.dockerImage', {
      ...WITH_BOTH,
      policy: { rule: 'containerImage', match: { kinds: ['Deployment'] }, container: 'connection-pooler', tag: '1.1' },
      among: POOLERS,
    }),
    sets(POOLER_MEMORY, '1Gi', 'connectionPooler.resources', {
      policy: onWorkloads({ set: { [`spec.template.${POOLER_MEMORY}`]: '1Gi' } }, ['Deployment']),
      spec: { ...STANDBY, enableConnectionPooler: true },
      podCount: 4,
      among: POOLERS,
    }),
  ],
};
