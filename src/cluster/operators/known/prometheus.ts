import { type ContainerFields, defineOperator } from '../operator.js';

/** `version` decides which flags the operator passes. An entry of `containers`, or the older `tag` and `sha`, would win. */
function containerIn(section: string, name: string): ContainerFields {
  const override = `containers[${name}]`;
  const isPlain = `if ${section} and !${override}.image and !${section}.tag and !${section}.sha`;
  return {
    image: { whole: `${section}.image ${isPlain}`, tag: `${section}.version ${isPlain}` },
    resources: `${section}.resources if ${section} and !${override}.resources`,
  };
}

const describe = (kind: string, name: string, volume: string, sidecars?: Record<string, ContainerFields>) =>
  defineOperator({
    name: 'Prometheus Operator',
    kind: `${kind}.monitoring.coreos.com`,
    components: [
      {
        at: 'spec',
        children: {
          kind: 'StatefulSet',
          labels: {
            'app.kubernetes.io/managed-by': 'prometheus-operator',
            'app.kubernetes.io/name': name,
            'app.kubernetes.io/instance': '{name}',
          },
        },
        // Each shard has that many.
        replicas: 'replicas if !shards',
        podSpec: '/spec',
        podLabels: 'podMetadata.labels',
        podAnnotations: 'podMetadata.annotations',
        idleIf: ['paused', 'updateStrategy.type=OnDelete'],
        containers: { [name]: containerIn('/spec', name), ...sidecars },
        // The operator grows no claim.
        volumes: [{ claims: `${name}-{name}-${volume}-${name}-{name}-*` }],
      },
    ],
  });

export const prometheus = describe('Prometheus', 'prometheus', 'db', {
  'thanos-sidecar': containerIn('thanos', 'thanos-sidecar'),
});
export const alertmanager = describe('Alertmanager', 'alertmanager', 'db');
export const thanosRuler = describe('ThanosRuler', 'thanos-ruler', 'data');
