import { defineOperator } from '../operator.js';

const MAIN = 'podTemplate.spec.containers[elasticsearch]';
// ECK plans an upgrade by `spec.version`, whatever the image is, so the two have to agree.
const image = { whole: `/spec.image if !${MAIN}.image`, tag: `/spec.version if !${MAIN}.image` };

export const elasticsearch = defineOperator({
  name: 'ECK',
  kind: 'Elasticsearch.elasticsearch.k8s.elastic.co',
  components: [
    {
      at: 'spec.nodeSets[*]',
      children: {
        kind: 'StatefulSet',
        labels: {
          'elasticsearch.k8s.elastic.co/cluster-name': '{name}',
          'elasticsearch.k8s.elastic.co/statefulset-name': '{name}-es-{entry}',
        },
      },
      replicas: 'count',
      podSpec: 'podTemplate.spec',
      // An affinity replaces ECK's default anti-affinity, which trueup can see and keep only once the pods exist.
      affinity: 'podTemplate.spec.affinity if /status',
      podLabels: 'podTemplate.metadata.labels',
      podAnnotations: 'podTemplate.metadata.annotations',
      containers: {
        // If the node set has its own `resources`, which the autoscaler also writes, those override the container's.
        elasticsearch: {
          image,
          resources: `${MAIN}.resources if !resources.requests and !resources.limits`,
          defaults: 'all',
          buffer: { text: `${MAIN}.env[ES_JAVA_OPTS]` },
        },
        'elastic-internal-init-filesystem': { image },
        'elastic-internal-init-keystore': { image },
        'elastic-internal-suspend': { image },
      },
      dataVolume: 'elasticsearch-data',
      drain: {
        budgetSetting: 'spec.podDisruptionBudget',
        ifBlocked:
          "ECK's budget allows nothing unless the cluster is green and has more than one node. Make it green, or set spec.podDisruptionBudget.",
      },
      volumes: [
        {
          at: 'volumeClaimTemplates[*]',
          claims: '{metadata.name}-{name}-es-{entry}-{n}',
          size: 'spec.resources.requests.storage',
        },
      ],
    },
  ],
});
