import { boundClaim, database, pod, resource } from '../../src/testing/index.js';

export const POSTGRES = 'Cluster.postgresql.cnpg.io/default/orders';
export const POSTGRES_IMAGE = 'ghcr.io/cloudnative-pg/postgresql:16.4';

/** A CloudNativePG cluster, then its pods, claims and volumes. */
export function cloudNativePg({ name = 'orders', spec = {}, instances = 2, podLabels, podSpec, ...options } = {}) {
  const cluster = resource(
    'postgresql.cnpg.io/v1',
    'Cluster',
    name,
    { spec: { instances, storage: { size: '10Gi' }, ...spec } },
    options,
  );
  const names = Array.from({ length: instances }, (_, i) => `${name}-${i + 1}`);
  const labels = { 'cnpg.io/cluster': name, 'cnpg.io/podRole': 'instance', ...podLabels };
  const common = { namespace: options.namespace, owner: cluster };
  const pods = names.map((one) =>
    pod(one, {
      ...common,
      labels,
      containers: { postgres: POSTGRES_IMAGE },
      podSpec: { volumes: [{ name: 'pgdata', persistentVolumeClaim: { claimName: one } }], ...podSpec },
    }),
  );
  return [cluster, ...pods, ...names.flatMap((one) => boundClaim(one, common))];
}

export function node(name, { labels, taints, allocatable = { cpu: '4', memory: '8Gi' }, ...spec } = {}) {
  return resource(
    'v1',
    'Node',
    name,
    { spec: { taints, ...spec }, status: { allocatable } },
    { namespace: '', labels },
  );
}

export const storageClass = (allowVolumeExpansion = true) =>
  resource(
    'storage.k8s.io/v1',
    'StorageClass',
    'standard',
    { provisioner: 'disk.example.com', allowVolumeExpansion },
    { namespace: '' },
  );

/** An Elasticsearch, which keeps all that is corrected in one list, with its StatefulSet. */
export function elasticsearch() {
  const claim = { metadata: { name: 'data' }, spec: { resources: { requests: { storage: '10Gi' } } } };
  const spec = { version: '8.15.0', nodeSets: [{ name: 'data', count: 3, volumeClaimTemplates: [claim] }] };
  const owner = resource('elasticsearch.k8s.elastic.co/v1', 'Elasticsearch', 'logs', { spec });
  const labels = {
    'elasticsearch.k8s.elastic.co/cluster-name': 'logs',
    'elasticsearch.k8s.elastic.co/statefulset-name': 'logs-es-data',
  };
  return [owner, database('logs-es-data', { owner, labels, containers: { elasticsearch: 'elasticsearch:8.15.0' } })];
}
