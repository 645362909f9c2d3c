import { below } from '../field.js';
import { type ComponentDefinition, defineOperator } from '../operator.js';

// A component's policy replaces the cluster's whole, so none is made where the cluster has one. Instance templates
// may each replace it again.
const SCHEDULING = [
  'schedulingPolicy if schedulingPolicy and !instances[0]',
  '/spec.schedulingPolicy if !schedulingPolicy and /spec.schedulingPolicy and !instances[0]',
  'schedulingPolicy if !/spec.schedulingPolicy and !instances[0]',
];

const component = (at: string, label: string, pods: string): ComponentDefinition => ({
  // The older API has the same kind, with other fields.
  at: `${at} if /apiVersion=apps.kubeblocks.io/v1`,
  children: {
    kind: 'Pod',
    labels: {
      'app.kubernetes.io/managed-by': 'kubeblocks',
      'app.kubernetes.io/instance': '{name}',
      [`apps.kubeblocks.io/${label}`]: '{entry}',
      // Jobs have the other labels too.
      'workloads.kubeblocks.io/managed-by': 'InstanceSet',
    },
  },
  tolerations: below(SCHEDULING, 'tolerations'),
  nodeSelector: below(SCHEDULING, 'nodeSelector'),
  affinity: below(SCHEDULING, 'affinity'),
  topologySpreadConstraints: below(SCHEDULING, 'topologySpreadConstraints'),
  podLabels: 'labels',
  podAnnotations: 'annotations',
  // Where none are set the pods get limits of zero, which must not be copied.
  containers: {
    '{first}': { resources: ['requests', 'limits'].map((key) => `resources if resources.${key} and !instances[0]`) },
  },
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
