import { type ComponentDefinition, defineOperator } from '../operator.js';

const SHARED = { tolerations: 'tolerations', nodeAffinity: 'nodeAffinity', podAnnotations: 'podAnnotations' };

// Adding a `connectionPooler` section would switch the pooler on, unless `enableConnectionPooler` is set either way.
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
      // These labels are the defaults of the operator's settings `cluster_labels` and `cluster_name_label`.
      children: { kind: 'StatefulSet', labels: { application: 'spilo', 'cluster-name': '{name}' } },
      replicas: 'numberOfInstances',
      priorityClassName: 'podPriorityClassName',
      topologySpreadConstraints: 'topologySpreadConstraints',
      inPlace: ['podAnnotations'],
      // The operator compares lists of tolerations only by length, so it misses one that is swapped for another.
      overlooks: { tolerations: 'swaps' },
      containers: {
        postgres: {
          image: 'dockerImage',
          resources: 'resources',
          defaults: 'each',
          buffer: 'postgresql.parameters.shared_buffers',
        },
      },
      dataVolume: 'pgdata',
      drain: {
        primary: { 'spilo-role': 'master' },
        switchoverNeeds:
          "Check that the operator's node_readiness_label is unset, or take that label off the node first.",
        budgetSetting: 'enable_pod_disruption_budget',
        ifBlocked:
          "The operator's budget protects the primary. Raise spec.numberOfInstances, so that it can switch over to a replica.",
      },
      volumes: [{ claims: 'pgdata-{name}-{n}', size: 'volume.size' }],
    },
    pooler('enableConnectionPooler', 'master'),
    pooler('connectionPooler and !enableConnectionPooler=true|false', 'master'),
    pooler('enableReplicaConnectionPooler', 'replica'),
  ],
});
