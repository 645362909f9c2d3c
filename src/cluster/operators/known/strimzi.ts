import { below, ifSet } from '../field.js';
import { type ComponentDefinition, defineOperator } from '../operator.js';

const CLUSTER = '{/metadata.labels["strimzi.io/cluster"]}';

// Strimzi's pod template has no nodeSelector.
const podFieldsIn = (pod: string) => ({
  tolerations: below(pod, 'tolerations'),
  affinity: below(pod, 'affinity'),
  priorityClassName: below(pod, 'priorityClassName'),
  topologySpreadConstraints: below(pod, 'topologySpreadConstraints'),
  terminationGracePeriodSeconds: below(pod, 'terminationGracePeriodSeconds'),
  podLabels: below(pod, 'metadata.labels'),
  podAnnotations: below(pod, 'metadata.annotations'),
});

const deployment = (at: string, type: string, containers: ComponentDefinition['containers']): ComponentDefinition => ({
  at,
  children: { kind: 'Deployment', labels: { 'strimzi.io/cluster': '{name}', 'strimzi.io/component-type': type } },
  ...podFieldsIn('template.pod'),
  containers,
});
const OWN = { image: 'image', resources: 'resources' };
const ownIn = (key: string) => ({ image: `${key}.image if ${key}`, resources: `${key}.resources if ${key}` });

/** The helper Deployments of a Kafka. Its brokers and controllers are described by `kafkaNodePool`. */
export const kafka = defineOperator({
  name: 'Strimzi',
  kind: 'Kafka.kafka.strimzi.io',
  components: [
    deployment('spec.entityOperator', 'entity-operator', {
      'topic-operator': ownIn('topicOperator'),
      'user-operator': ownIn('userOperator'),
    }),
    deployment('spec.cruiseControl', 'cruise-control', { 'cruise-control': OWN }),
    deployment('spec.kafkaExporter', 'kafka-exporter', { '{name}-kafka-exporter': OWN }),
  ],
});

export const kafkaNodePool = defineOperator({
  name: 'Strimzi',
  kind: 'KafkaNodePool.kafka.strimzi.io',
  components: [
    {
      at: 'spec',
      children: { kind: 'Pod', labels: { 'strimzi.io/cluster': CLUSTER, 'strimzi.io/pool-name': '{name}' } },
      replicas: 'replicas',
      // A pool's `template.pod` replaces the Kafka's whole: adding one would drop its affinity and security context.
      ...podFieldsIn(ifSet('template.pod')),
      // A pool without `jvmOptions` has the Kafka's.
      containers: { kafka: { resources: 'resources', buffer: { size: 'jvmOptions.-Xmx', elsewhere: true } } },
      dataVolume: 'data*',
      needsMajority: true,
      drain: {
        helper: 'strimzi-drain-cleaner',
        budgetSetting: 'STRIMZI_POD_DISRUPTION_BUDGET_GENERATION',
        ifBlocked:
          "Make all of the Kafka's pods ready. If its podDisruptionBudget has maxUnavailable 0, run Strimzi's Drain Cleaner.",
      },
      volumes: [
        { claims: `data-${CLUSTER}-{name}-{n}`, size: ifSet('storage.size') },
        { at: 'storage.volumes[*]', claims: `data-{id}-${CLUSTER}-{name}-{n}`, size: ifSet('size') },
      ],
    },
  ],
});
