import { defineOperator } from '../operator.js';

export const cloudNativePg = defineOperator({
  name: 'CloudNativePG',
  kind: 'Cluster.postgresql.cnpg.io',
  components: [
    {
      at: 'spec',
      children: { kind: 'Pod', labels: { 'cnpg.io/cluster': '{name}', 'cnpg.io/podRole': 'instance' } },
      replicas: 'instances',
      tolerations: 'affinity.tolerations',
      nodeSelector: 'affinity.nodeSelector',
      nodeAffinity: 'affinity.nodeAffinity',
      priorityClassName: 'priorityClassName',
      topologySpreadConstraints: 'topologySpreadConstraints',
      podLabels: 'inheritedMetadata.labels',
      podAnnotations: 'inheritedMetadata.annotations',
      containers: { postgres: { image: 'imageName', resources: 'resources' } },
      volumes: [
        { claims: '{name}-{n}', size: 'storage.size' },
        { claims: '{name}-{n}-wal', size: 'walStorage.size' },
      ],
    },
  ],
});
