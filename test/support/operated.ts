import { boundClaim, database, pod, resource, statefulSet } from '../../src/engine/testing/index.js';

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

const DEFAULT_AMOUNTS = { requests: { cpu: '100m', memory: '100Mi' }, limits: { cpu: '1', memory: '500Mi' } };

/** A Zalando cluster, then its StatefulSet, pods, claims and volumes. The pods have the operator's default amounts. */
export function zalando({ spec, podSpec, resources = DEFAULT_AMOUNTS } = {}) {
  const cluster = resource('acid.zalan.do/v1', 'postgresql', 'db', {
    spec: { numberOfInstances: 2, volume: { size: '10Gi' }, ...spec },
  });
  const children = database('db', {
    replicas: 2,
    labels: { application: 'spilo', 'cluster-name': 'db' },
    podSpec: { containers: [{ name: 'postgres', image: 'spilo-17:4.0', resources }], ...podSpec },
    spec: { updateStrategy: { type: 'OnDelete' } },
  });
  return [cluster, ...children];
}

export function zalandoPooler(role = 'master') {
  const { spec, ...pooler } = statefulSet(role === 'master' ? 'db-pooler' : 'db-pooler-repl', {
    labels: { application: 'db-connection-pooler', 'cluster-name': 'db', 'spilo-role': role },
    containers: { 'connection-pooler': 'pgbouncer:1.0' },
  });
  return { ...pooler, kind: 'Deployment', spec: { replicas: 3, selector: spec.selector, template: spec.template } };
}

/** A RabbitmqCluster, then its StatefulSet and a claim with its volume. */
export function rabbitMq({ spec, annotations, ...options } = {}) {
  const content = { spec: { replicas: 3, persistence: { storage: '10Gi' }, ...spec } };
  const owner = resource('rabbitmq.com/v1beta1', 'RabbitmqCluster', 'db', content, options);
  const labels = {
    'app.kubernetes.io/name': 'db',
    'app.kubernetes.io/component': 'rabbitmq',
    'app.kubernetes.io/part-of': 'rabbitmq',
  };
  const child = statefulSet('db-server', { owner, labels, containers: { rabbitmq: 'rabbitmq:4.1.0' } });
  if (annotations) child.spec.template.metadata.annotations = annotations;
  return [owner, child, ...boundClaim('persistence-db-server-0')];
}
