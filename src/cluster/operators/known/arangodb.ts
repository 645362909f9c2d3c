import { ifSet } from '../field.js';
import { type ComponentDefinition, defineOperator } from '../operator.js';

// Tolerations are the arangoTolerations preset's. They change in place, and here they would count as a rollout.
const group = (at: string, role: string): ComponentDefinition => ({
  at,
  children: { kind: 'Pod', labels: { app: 'arangodb', arango_deployment: '{name}', role } },
  replicas: 'count',
  nodeSelector: 'nodeSelector',
  // A pod's has its member's own zone and architecture, which must not be copied to the others.
  nodeAffinity: ifSet('nodeAffinity'),
  priorityClassName: 'priorityClassName',
  podLabels: 'labels',
  podAnnotations: 'annotations',
  // In any other mode the pods name the image by its digest, so that nothing tells whether they have the new one.
  containers: { server: { image: '/spec.image if /spec.imageDiscoveryMode=direct', resources: 'resources' } },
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
