import {
  annotates,
  claimOf,
  grows,
  isPaused,
  labels,
  limitsMemory,
  losesToleration,
  movesToPool,
  NODE_AFFINITY,
  prioritizes,
  removes,
  SPREAD,
  sets,
  tolerates,
  upgrades,
} from './common.ts';

const STORAGE = { storage: { volumeClaimTemplate: { spec: claimOf('10Gi') } } };

function subjectOf(kind, name, volume, repository, [old, next], spec, ...more) {
  const unrolled = { restarts: 0, stays: true, note: /restarts no pod/ };
  return {
    resource: { apiVersion: 'monitoring.coreos.com/v1', kind, spec: { replicas: 2, version: old, ...spec } },
    cases: [
      tolerates('tolerations'),
      losesToleration('tolerations', (tolerations) => ({ tolerations })),
      isPaused('tolerations', { spec: { paused: true } }),
      movesToPool('nodeSelector'),
      sets('spec.affinity.nodeAffinity', NODE_AFFINITY, 'affinity'),
      sets('spec.topologySpreadConstraints', SPREAD, 'topologySpreadConstraints'),
      sets('spec.terminationGracePeriodSeconds', 90, 'terminationGracePeriodSeconds'),
      prioritizes('priorityClassName'),
      labels('podMetadata.labels'),
      annotates('podMetadata.annotations'),
      removes('metadata.annotations.team', 'podMetadata.annotations', {
        podMetadata: { annotations: { team: 'data' } },
      }),
      upgrades(name, `${repository}:${next}`, 'version'),
      upgrades(name, `example.com/${name}:${next}`, ['image', 'version'], {
        spec: { image: `example.com/${name}:${old}` },
      }),
      limitsMemory(name, 'resources'),
      grows(
        [0, 1].map((i) => `${name}-db-${volume}-${name}-db-${i}`),
        undefined,
        { spec: STORAGE },
      ),
      tolerates('tolerations', {
        ...unrolled,
        name: 'restarts nothing under OnDelete',
        spec: { updateStrategy: { type: 'OnDelete' } },
        isTemplateOnly: true,
      }),
      ...more,
    ],
  };
}

const THANOS = 'quay.io/thanos/thanos';
const SIDECAR = { thanos: { version: 'v0.39.0' } };

export const prometheus = subjectOf(
  'Prometheus',
  'prometheus',
  'db',
  'quay.io/prometheus/prometheus',
  ['v3.5.0', 'v3.6.0'],
  // Without a claim, a restart would lose its data and be held.
  STORAGE,
  upgrades('thanos-sidecar', `${THANOS}:v0.39.1`, 'thanos.version', { spec: SIDECAR }),
  upgrades('thanos-sidecar', 'example.com/thanos:v0.39.1', ['thanos.image', 'thanos.version'], {
    spec: { thanos: { ...SIDECAR.thanos, image: 'example.com/thanos:v0.39.0' } },
  }),
  limitsMemory('thanos-sidecar', 'thanos.resources', { spec: SIDECAR }),
  tolerates('tolerations', { name: 'restarts every shard', spec: { shards: 2 }, podCount: 4, restarts: 4 }),
  {
    name: 'moves to a mirror',
    policy: { rule: 'imageRegistry', from: 'quay.io/prometheus', to: 'example.com/prometheus' },
    pods: { 'spec.containers[prometheus].image': 'example.com/prometheus/prometheus:v3.5.0' },
    writes: 'image',
  },
);
export const alertmanager = subjectOf('Alertmanager', 'alertmanager', 'db', 'quay.io/prometheus/alertmanager', [
  'v0.28.0',
  'v0.28.1',
]);
export const thanosRuler = subjectOf('ThanosRuler', 'thanos-ruler', 'data', THANOS, ['v0.39.0', 'v0.39.1'], {
  queryEndpoints: ['127.0.0.1:10901'],
});
