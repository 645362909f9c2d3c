import { ifSet } from '../field.js';
import { defineOperator } from '../operator.js';

// The operator merges `override` over the StatefulSet that it builds, so a value there wins over the plain field.
const OVERRIDE = 'override.statefulSet.spec';
const POD = `${OVERRIDE}.template.spec`;
const overridable = (key: string, override = `${POD}.${key}`) => [ifSet(override), key];

export const rabbitMq = defineOperator({
  name: 'RabbitMQ Cluster Operator',
  kind: 'RabbitmqCluster.rabbitmq.com',
  components: [
    {
      at: 'spec',
      children: {
        kind: 'StatefulSet',
        labels: {
          'app.kubernetes.io/name': '{name}',
          'app.kubernetes.io/component': 'rabbitmq',
          'app.kubernetes.io/part-of': 'rabbitmq',
        },
        name: '{name}-server',
      },
      replicas: overridable('replicas', `${OVERRIDE}.replicas`),
      tolerations: overridable('tolerations'),
      terminationGracePeriodSeconds: overridable('terminationGracePeriodSeconds'),
      affinity: `affinity if !${POD}.affinity`,
      nodeSelector: `${POD}.nodeSelector`,
      priorityClassName: `${POD}.priorityClassName`,
      podLabels: `${OVERRIDE}.template.metadata.labels`,
      podAnnotations: `${OVERRIDE}.template.metadata.annotations`,
      // The operator merges annotations into those of the existing StatefulSet, so a removed one stays there.
      overlooks: { podAnnotations: 'removals' },
      idleIf: ['/metadata.labels["rabbitmq.com/pauseReconciliation"]=true', `${OVERRIDE}.updateStrategy.type=OnDelete`],
      required: { [`${POD}.containers`]: [{ name: 'rabbitmq' }] },
      containers: {
        rabbitmq: {
          image: overridable('image', `${POD}.containers[rabbitmq].image`),
          resources: `resources if !${POD}.containers[rabbitmq].resources`,
          defaults: 'all',
        },
        'setup-container': { image: overridable('image', `${POD}.initContainers[setup-container].image`) },
      },
      dataVolume: 'persistence',
      needsMajority: true,
      volumes: [
        // The operator resizes only the claim template that is called `persistence`.
        {
          at: `${OVERRIDE}.volumeClaimTemplates[*]`,
          claims: '{metadata.name}-{name}-server-{n}',
          size: 'spec.resources.requests.storage if metadata.name=persistence',
          remakesChildren: true,
        },
        { claims: 'persistence-{name}-server-{n}', size: 'persistence.storage', remakesChildren: true },
      ],
    },
  ],
});
