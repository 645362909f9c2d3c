import { ifSet } from '../field.js';
import { type ComponentDefinition, defineOperator } from '../operator.js';

// Tolerations are left to the arangoTolerations preset. The operator changes them on running pods, with no rollout.
const group = (at: string, role: string): ComponentDefinition => ({
  at,
  children: { kind: 'Pod', labels: { app: 'arangodb', arango_deployment: '{name}', role } },
  replicas: 'count',
  nodeSelector: 'nodeSelector',
  // A pod's node affinity has its own zone and architecture in it, which must not be copied to the other pods.
  nodeAffinity: ifSet('nodeAffinity'),
  priorityClassName: 'priorityClassName',
  podLabels: 'labels',
  podAnnotations: 'annotations',
  // In other discovery modes the pods name the image by digest, so trueup could not tell whether they have a new tag.
  containers: { server: { image: '/spec.image if /spec.imageDiscoveryMode=direct', resources: 'resources' } },
  dataVolume: role === 'coordinator' ? undefined : 'arangod-data',
  needsMajority: role === 'agent',
  volumes: [
    {
      claims: `{name}-${role}-*`,
      size: [
        'volumeClaimTemplate.spec.resources.requests.storage if volumeClaimTemplate',
        'resources.requests.storage if !volumeClaimTemplate',
      ],
    },
  ],
});

export const arangoDb = defineOperator({
  name: 'ArangoDB Operator',
  kind: 'ArangoDeployment.database.arangodb.com',
  components: [
    group('spec.single if /spec.mode=Single|ActiveFailover', 'single'),
    group('spec.agents if /spec.mode=Cluster|ActiveFailover', 'agent'),
    group('spec.dbservers if /spec.mode=Cluster', 'dbserver'),
    { ...group('spec.coordinators if /spec.mode=Cluster', 'coordinator'), volumes: [] },
  ],
});
