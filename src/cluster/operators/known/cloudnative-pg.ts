import { defineOperator } from '../operator.js';

const sizeIn = (section: string) => {
  const [size, template] = [`${section}.size`, `${section}.pvcTemplate.resources.requests.storage`];
  return [size, template].map((path) => `${path} if ${path} and !/spec.storage.resizeInUseVolumes=false`);
};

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
      inPlace: ['podLabels', 'podAnnotations'],
      overlooks: { priorityClassName: 'changes', podLabels: 'removals', podAnnotations: 'removals' },
      idleIf: [
        '/metadata.annotations["cnpg.io/reconciliationLoop"]=disabled',
        '/metadata.annotations["cnpg.io/hibernation"]=on',
      ],
      containers: {
        // The CRD refuses `imageName` together with `imageCatalogRef`.
        postgres: {
          image: 'imageName if !imageCatalogRef',
          resources: 'resources',
          buffer: 'postgresql.parameters.shared_buffers',
        },
      },
      dataVolume: 'pgdata',
      drain: {
        primary: { 'cnpg.io/instanceRole': 'primary', role: 'primary' },
        budgetSetting: 'spec.enablePDB',
        ifBlocked:
          'CloudNativePG moves a primary only by switching over to a ready replica on another node. Raise spec.instances or, to accept the downtime, set spec.enablePDB to false.',
      },
      volumes: [
        { claims: '{name}-{n}', size: sizeIn('storage') },
        { claims: '{name}-{n}-wal', size: sizeIn('walStorage') },
        { at: 'tablespaces[*]', claims: '{name}-{n}-tbs-{volume}', size: sizeIn('storage') },
      ],
    },
  ],
});
