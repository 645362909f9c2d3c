import { type ContainerFields, defineOperator } from '../operator.js';

/**
 * The operator chooses flags by `version`, so that has to agree with the image. An entry of `containers`, or the older
 * `tag` and `sha`, would override both, so trueup then writes neither.
 */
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
        // With shards, `replicas` is the count for each shard, and not the total.
        replicas: 'replicas if !shards',
        podSpec: '/spec',
        podLabels: 'podMetadata.labels',
        podAnnotations: 'podMetadata.annotations',
        idleIf: ['paused', 'updateStrategy.type=OnDelete'],
        containers: { [name]: containerIn('/spec', name), ...sidecars },
        // Alertmanager's peers and Thanos' store have copies of what those two keep.
        dataVolume: kind === 'Prometheus' ? 'prometheus-{name}-db' : undefined,
        // No `size`: the operator never resizes a claim, so trueup grows the claims directly.
        volumes: [{ claims: `${name}-{name}-${volume}-${name}-{name}-*` }],
      },
    ],
  });

export const prometheus = describe('Prometheus', 'prometheus', 'db', {
  'thanos-sidecar': containerIn('thanos', 'thanos-sidecar'),
});
export const alertmanager = describe('Alertmanager', 'alertmanager', 'db');
export const thanosRuler = describe('ThanosRuler', 'thanos-ruler', 'data');
