import { type ComponentDefinition, defineOperator } from '../operator.js';

const SHARED = { tolerations: 'tolerations', nodeAffinity: 'nodeAffinity', podAnnotations: 'podAnnotations' };

// A new `connectionPooler` section would switch the primary's pooler on, unless the resource says whether it is.
const ofPooler = (key: string) =>
  ['connectionPooler', '!connectionPooler and enableConnectionPooler=true|false'].map(
    (condition) => `connectionPooler.${key} if ${condition}`,
  );

const pooler = (condition: string, role: string): ComponentDefinition => ({
  ...SHARED,
  at: `spec if ${condition}`,
  children: {
    kind: 'Deployment',
    labels: { application: 'db-connection-pooler', 'cluster-name': '{name}', 'spilo-role': role },
  },
  follows: true,
  overlooks: { tolerations: 'changes', nodeAffinity: 'changes' },
  containers: {
    'connection-pooler': { image: ofPooler('dockerImage'), resources: ofPooler('resources'), defaults: 'each' },
  },
});

export const zalandoPostgres = defineOperator({
  name: 'Zalando Postgres Operator',
  kind: 'postgresql.acid.zalan.do',
  components: [
    {
      ...SHARED,
      at: 'spec',
      // The defaults of the operator's cluster_labels and cluster_name_label.
      children: { kind: 'StatefulSet', labels: { application: 'spilo', 'cluster-name': '{name}' } },
      replicas: 'numberOfInstances',
      priorityClassName: 'podPriorityClassName',
      topologySpreadConstraints: 'topologySpreadConstraints',
      inPlace: ['podAnnotations'],
      // It compares only the lengths of the lists.
      overlooks: { tolerations: 'swaps' },
      containers: { postgres: { image: 'dockerImage', resources: 'resources', defaults: 'each' } },
      volumes: [{ claims: 'pgdata-{name}-{n}', size: 'volume.size' }],
    },
    pooler('enableConnectionPooler', 'master'),
    pooler('connectionPooler and !enableConnectionPooler=true|false', 'master'),
    pooler('enableReplicaConnectionPooler', 'replica'),
  ],
});
