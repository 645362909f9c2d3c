import { below } from '../field.js';
import { type ComponentDefinition, defineOperator } from '../operator.js';

// A component's `schedulingPolicy` replaces the Cluster's whole, so trueup adds none where the Cluster has one. It
// leaves alone a component with `instances`, since each of those may override the policy again.
const SCHEDULING = [
  'schedulingPolicy if schedulingPolicy and !instances[0]',
  '/spec.schedulingPolicy if !schedulingPolicy and /spec.schedulingPolicy and !instances[0]',
  'schedulingPolicy if !/spec.schedulingPolicy and !instances[0]',
];

const component = (at: string, label: string, pods: string): ComponentDefinition => ({
  // KubeBlocks' older API version has the same kind, but other fields.
  at: `${at} if /apiVersion=apps.kubeblocks.io/v1`,
  children: {
    kind: 'Pod',
    labels: {
      'app.kubernetes.io/managed-by': 'kubeblocks',
      'app.kubernetes.io/instance': '{name}',
      [`apps.kubeblocks.io/${label}`]: '{entry}',
      // The pods of KubeBlocks' Jobs have the three labels above too, but not this one.
      'workloads.kubeblocks.io/managed-by': 'InstanceSet',
    },
  },
  tolerations: below(SCHEDULING, 'tolerations'),
  nodeSelector: below(SCHEDULING, 'nodeSelector'),
  affinity: below(SCHEDULING, 'affinity'),
  topologySpreadConstraints: below(SCHEDULING, 'topologySpreadConstraints'),
  podLabels: 'labels',
  podAnnotations: 'annotations',
  // Without `resources` KubeBlocks gives the pods limits of zero, which must not be copied into the Cluster.
  containers: {
    '{first}': { resources: ['requests', 'limits'].map((key) => `resources if resources.${key} and !instances[0]`) },
  },
  dataVolume: 'data',
  volumes: [{ at: 'volumeClaimTemplates[*]', claims: `{volume}-${pods}`, size: 'spec.resources.requests.storage' }],
});

export const kubeBlocks = defineOperator({
  name: 'KubeBlocks',
  kind: 'Cluster.apps.kubeblocks.io',
  components: [
    { ...component('spec.componentSpecs[*]', 'component-name', '{name}-{entry}-{n}'), replicas: 'replicas' },
    component('spec.shardings[*].template', 'sharding-name', '{name}-{entry}-*-{n}'),
  ],
});
