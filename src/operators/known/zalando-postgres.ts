import { defineOperator } from '../operator.js';

export const zalandoPostgres = defineOperator({
  name: 'Zalando Postgres Operator',
  kind: 'postgresql.acid.zalan.do',
  components: [
    {
      at: 'spec',
      // The defaults of the operator's cluster_labels and cluster_name_label.
      children: { kind: 'StatefulSet', labels: { application: 'spilo', 'cluster-name': '{name}' } },
      replicas: 'numberOfInstances',
      tolerations: 'tolerations',
      nodeAffinity: 'nodeAffinity',
      priorityClassName: 'podPriorityClassName',
      podAnnotations: 'podAnnotations',
      containers: { postgres: { image: 'dockerImage', resources: 'resources' } },
      volumes: [{ claims: 'pgdata-{name}-{n}', size: 'volume.size' }],
    },
  ],
});
