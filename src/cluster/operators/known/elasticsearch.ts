import { defineOperator } from '../operator.js';

const MAIN = 'podTemplate.spec.containers[elasticsearch]';
// ECK plans an upgrade by `version`, whatever the image is.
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
      // It replaces the default anti-affinity, which is only known once the operator has made the pods.
      affinity: 'podTemplate.spec.affinity if /status',
      podLabels: 'podTemplate.metadata.labels',
      podAnnotations: 'podTemplate.metadata.annotations',
      containers: {
        // A node set's own `resources`, which the autoscaler writes too, would win.
        elasticsearch: {
          image,
          resources: `${MAIN}.resources if !resources.requests and !resources.limits`,
          defaults: 'all',
        },
        'elastic-internal-init-filesystem': { image },
        'elastic-internal-init-keystore': { image },
        'elastic-internal-suspend': { image },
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
