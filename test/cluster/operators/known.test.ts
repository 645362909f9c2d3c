import { expect, it } from 'vitest';
import { KNOWN_OPERATORS } from '../../../src/cluster/operators/catalog.js';
import { violationsOf } from '../../../src/cluster/operators/operator.js';
import { operatedProgressOf } from '../../../src/cluster/store/operated-progress.js';
import { Store } from '../../../src/cluster/store/store.js';
import { kindOf } from '../../../src/core/kube/kinds.js';
import { boundClaim, pod, resource, statefulSet, tryPolicies } from '../../../src/engine/testing/index.js';
import {
  containerImage,
  defineOperator,
  fields,
  imageRegistry,
  nodePool,
  tolerations,
  volumeSize,
} from '../../../src/index.js';
import { cloudNativePg, storageClass } from '../../support/operated.ts';
import { DEDICATED, MAINTENANCE } from '../../support/policies.ts';

const POD = 'spec.template.spec';
const POLICIES = {
  tolerate: () => tolerations({ name: 'p', add: [MAINTENANCE] }),
  select: () => nodePool({ name: 'p', nodeSelector: { pool: 'db' } }),
  affinity: () =>
    fields({
      name: 'p',
      set: {
        [`${POD}.affinity.nodeAffinity`]: {
          preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 1, preference: {} }],
        },
      },
    }),
  priority: () => fields({ name: 'p', set: { [`${POD}.priorityClassName`]: 'high' } }),
  label: () => fields({ name: 'p', set: { 'spec.template.metadata.labels.team': 'data' } }),
  memory: (container) =>
    fields({ name: 'p', set: { [`${POD}.containers[${container}].resources.requests.memory`]: '4Gi' } }),
  tag: (container) => containerImage({ name: 'p', container, tag: '2.0.0' }),
  flavour: (container) => containerImage({ name: 'p', container, tag: '2.0.0-slim' }),
  mirror: () => imageRegistry({ name: 'p', from: 'old.example.com', to: 'new.example.com' }),
  grow: () => volumeSize({ name: 'p', match: { kinds: ['PersistentVolumeClaim'] }, atLeast: '50Gi' }),
};
const IMAGE = 'old.example.com/db:1.0.0';
const [HELD, CLAIM] = ['held as operator-owned', 'the claim itself'];
const SIZE = 'resources.requests.storage';
const disk = { resources: { requests: { storage: '10Gi' } } };
const app = (labels) =>
  Object.fromEntries(Object.entries(labels).map(([key, value]) => [`app.kubernetes.io/${key}`, value]));
const under = (prefix, paths) =>
  Object.fromEntries(Object.entries(paths).map(([key, path]) => [key, `${prefix}.${path}`]));
const PLAIN = { tolerate: 'tolerations', select: 'nodeSelector.pool', priority: 'priorityClassName' };
const MEMORY = 'resources.requests.memory';
const percona = {
  ...PLAIN,
  affinity: 'affinity.advanced',
  label: 'labels.team',
  memory: MEMORY,
  grow: `volumeSpec.persistentVolumeClaim.${SIZE}`,
};
const volumeSpec = { persistentVolumeClaim: disk };
const kubeBlocks = {
  ...app({ 'managed-by': 'kubeblocks', instance: 'db' }),
  'workloads.kubeblocks.io/managed-by': 'InstanceSet',
};

/**
 * A resource called db, its child as [kind, name, labels, ...containers], and a claim. `writes` has the fields under
 * `spec` that each policy changes, and `variants` the same for a resource with more in its spec.
 */
const TABLE = [
  {
    kind: 'Cluster.postgresql.cnpg.io',
    spec: { storage: { size: '10Gi' } },
    child: ['Pod', 'db-1', { 'cnpg.io/cluster': 'db', 'cnpg.io/podRole': 'instance' }, 'postgres'],
    claim: 'db-1',
    writes: {
      tolerate: 'affinity.tolerations',
      select: 'affinity.nodeSelector.pool',
      affinity: 'affinity.nodeAffinity',
      priority: 'priorityClassName',
      label: 'inheritedMetadata.labels.team',
      memory: MEMORY,
      tag: 'imageName',
      grow: 'storage.size',
    },
    variants: [
      [
        { imageCatalogRef: { major: 17 }, storage: { pvcTemplate: disk } },
        { tag: HELD, grow: `storage.pvcTemplate.${SIZE}` },
      ],
    ],
  },
  {
    kind: 'postgresql.acid.zalan.do',
    spec: { volume: { size: '10Gi' } },
    child: ['StatefulSet', 'db', { application: 'spilo', 'cluster-name': 'db' }, 'postgres'],
    claim: 'pgdata-db-0',
    writes: {
      tolerate: 'tolerations',
      select: HELD,
      affinity: 'nodeAffinity',
      priority: 'podPriorityClassName',
      label: HELD,
      memory: MEMORY,
      tag: 'dockerImage',
      grow: 'volume.size',
    },
  },
  {
    kind: 'Kafka.kafka.strimzi.io',
    spec: { cruiseControl: {} },
    child: [
      'Deployment',
      'db-cruise-control',
      { 'strimzi.io/cluster': 'db', 'strimzi.io/component-type': 'cruise-control' },
      'cruise-control',
    ],
    writes: {
      ...under('cruiseControl', { tolerate: 'template.pod.tolerations', memory: MEMORY, tag: 'image' }),
      select: HELD,
    },
  },
  {
    kind: 'KafkaNodePool.kafka.strimzi.io',
    labels: { 'strimzi.io/cluster': 'bus' },
    spec: { storage: { volumes: [{ id: 3, size: '10Gi' }] } },
    child: ['Pod', 'bus-db-0', { 'strimzi.io/cluster': 'bus', 'strimzi.io/pool-name': 'db' }, 'kafka'],
    claim: 'data-3-bus-db-0',
    writes: { tolerate: HELD, memory: MEMORY, tag: HELD, grow: 'storage.volumes.0.size' },
    variants: [
      [{ template: { pod: {} } }, under('template.pod', { tolerate: 'tolerations', label: 'metadata.labels.team' })],
    ],
  },
  {
    kind: 'RabbitmqCluster.rabbitmq.com',
    spec: { persistence: { storage: '10Gi' } },
    child: [
      'StatefulSet',
      'db-server',
      app({ name: 'db', component: 'rabbitmq', 'part-of': 'rabbitmq' }),
      'rabbitmq',
      'setup-container',
    ],
    claim: 'persistence-db-server-0',
    writes: {
      tolerate: 'tolerations',
      select: ['containers', 'nodeSelector.pool'].map((path) => `override.statefulSet.${POD}.${path}`),
      memory: MEMORY,
      tag: 'image',
      mirror: 'image',
      grow: 'persistence.storage',
    },
    variants: [
      [
        {
          override: {
            statefulSet: {
              spec: {
                template: { spec: { containers: [], tolerations: [DEDICATED] } },
                volumeClaimTemplates: [{ metadata: { name: 'persistence' }, spec: disk }],
              },
            },
          },
        },
        under('override.statefulSet.spec', {
          tolerate: 'template.spec.tolerations',
          select: 'template.spec.nodeSelector.pool',
          grow: `volumeClaimTemplates.0.spec.${SIZE}`,
        }),
      ],
    ],
  },
  ...[
    ['Prometheus', 'prometheus'],
    ['Alertmanager', 'alertmanager'],
    ['ThanosRuler', 'thanos-ruler'],
  ].map(([kind, name]) => ({
    kind: `${kind}.monitoring.coreos.com`,
    child: ['StatefulSet', `${name}-db`, app({ 'managed-by': 'prometheus-operator', name, instance: 'db' }), name],
    claim: `${name}-db-${kind === 'ThanosRuler' ? 'data' : 'db'}-${name}-db-0`,
    writes: {
      ...PLAIN,
      label: 'podMetadata.labels.team',
      memory: MEMORY,
      tag: 'version',
      mirror: HELD,
      grow: CLAIM,
    },
    variants: [
      [
        { image: IMAGE, version: 'v1.0.0' },
        { tag: ['image', 'version'], mirror: 'image', flavour: HELD },
      ],
      [{ version: '1.0.0' }, { mirror: 'image' }],
      [{ containers: [{ name, image: IMAGE }] }, { tag: HELD }],
    ],
  })),
  {
    kind: 'Elasticsearch.elasticsearch.k8s.elastic.co',
    spec: {
      version: '1.0.0',
      nodeSets: [{ name: 'hot', volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: disk }] }],
    },
    child: [
      'StatefulSet',
      'db-es-hot',
      {
        'elasticsearch.k8s.elastic.co/cluster-name': 'db',
        'elasticsearch.k8s.elastic.co/statefulset-name': 'db-es-hot',
      },
      'elasticsearch',
      'elastic-internal-suspend',
    ],
    claim: 'data-db-es-hot-0',
    writes: {
      ...under('nodeSets.0.podTemplate.spec', { ...PLAIN, affinity: 'affinity', memory: 'containers' }),
      tag: 'version',
      mirror: 'image',
      grow: `nodeSets.0.volumeClaimTemplates.0.spec.${SIZE}`,
    },
    variants: [[{ nodeSets: [{ name: 'hot', resources: { limits: { cpu: 1 } } }] }, { memory: HELD, grow: CLAIM }]],
  },
  {
    kind: 'PerconaXtraDBCluster.pxc.percona.com',
    spec: { pxc: { volumeSpec }, haproxy: { enabled: false } },
    child: [
      'StatefulSet',
      'db-pxc',
      app({ 'managed-by': 'percona-xtradb-cluster-operator', instance: 'db', component: 'pxc' }),
      'pxc',
    ],
    claim: 'datadir-db-pxc-0',
    writes: under('pxc', { ...percona, tag: 'image' }),
    variants: [
      [{ upgradeOptions: { apply: 'recommended' } }, { tag: HELD }],
      [{ upgradeOptions: { apply: 'disabled' } }, { tag: 'pxc.image' }],
    ],
  },
  {
    kind: 'PerconaServerMySQL.ps.percona.com',
    spec: { mysql: { volumeSpec } },
    child: ['StatefulSet', 'db-mysql', app({ 'part-of': 'percona-server', instance: 'db', name: 'mysql' }), 'mysql'],
    claim: 'datadir-db-mysql-0',
    writes: under('mysql', { ...percona, tag: 'image' }),
  },
  {
    kind: 'PerconaServerMongoDB.psmdb.percona.com',
    spec: { replsets: [{ name: 'a', volumeSpec }] },
    child: [
      'StatefulSet',
      'db-a',
      app({ name: 'percona-server-mongodb', instance: 'db', component: 'mongod', replset: 'a' }),
      'mongod',
    ],
    claim: 'mongod-data-db-a-0',
    writes: { ...under('replsets.0', percona), tag: 'image' },
    variants: [
      [
        { replsets: [{ name: 'a', arbiter: { enabled: true } }] },
        { tolerate: ['replsets.0.arbiter.tolerations', 'replsets.0.tolerations'], tag: HELD },
      ],
    ],
  },
  {
    kind: 'InnoDBCluster.mysql.oracle.com',
    child: [
      'StatefulSet',
      'db',
      { 'mysql.oracle.com/cluster': 'db', 'mysql.oracle.com/instance-type': 'group-member' },
      'mysql',
      'initmysql',
    ],
    claim: 'datadir-db-0',
    writes: { tolerate: HELD, label: 'podLabels.team', tag: 'version', mirror: HELD, grow: CLAIM },
  },
  {
    kind: 'TidbCluster.pingcap.com',
    spec: { version: '1.0.0', tikv: { baseImage: 'old.example.com/db', ...disk.resources } },
    child: ['StatefulSet', 'db-tikv', app({ 'managed-by': 'tidb-operator', component: 'tikv' }), 'tikv'],
    claim: 'tikv-db-tikv-0',
    writes: under('tikv', {
      ...PLAIN,
      label: 'labels.team',
      memory: 'requests.memory',
      tag: 'version',
      mirror: 'baseImage',
      grow: 'requests.storage',
    }),
  },
  {
    kind: 'TidbCluster.pingcap.com',
    spec: { tiflash: { storageClaims: [disk, disk] } },
    child: ['StatefulSet', 'db-tiflash', app({ 'managed-by': 'tidb-operator', component: 'tiflash' }), 'tiflash'],
    claim: 'data1-db-tiflash-0',
    writes: { grow: `tiflash.storageClaims.1.${SIZE}` },
  },
  ...['PD', 'TiKV', 'TiDB', 'TiFlash', 'TiCDC', 'TiProxy', 'TSO', 'Scheduling'].map(
    (kind, _, __, name = kind.toLowerCase()) => ({
      kind: `${kind}Group.core.pingcap.com`,
      spec: { template: { spec: { version: '1.0.0', volumes: [{ name: 'data', storage: '10Gi' }] } } },
      child: ['Pod', `db-${name}-x1`, { 'pingcap.com/group': 'db', 'pingcap.com/component': name }, name],
      claim: `data-db-${name}-x1`,
      writes: under('template.spec', {
        ...under('overlay.pod.spec', { ...PLAIN, memory: 'containers' }),
        tag: 'version',
        mirror: 'image',
        grow: 'volumes.0.storage',
      }),
      variants: [
        [
          { schedulePolicies: [{}], template: { spec: { version: '1.0.0', image: IMAGE, resources: { cpu: 1 } } } },
          { select: HELD, memory: HELD, tag: ['template.spec.image', 'template.spec.version'] },
        ],
      ],
    }),
  ),
  {
    kind: 'Cluster.apps.kubeblocks.io',
    spec: {
      componentSpecs: [
        { name: 'a', resources: { requests: { cpu: 1 } }, volumeClaimTemplates: [{ name: 'data', spec: disk }] },
      ],
    },
    child: ['Pod', 'db-a-0', { ...kubeBlocks, 'apps.kubeblocks.io/component-name': 'a' }, 'any'],
    claim: 'data-db-a-0',
    writes: {
      ...under('componentSpecs.0', {
        tolerate: 'schedulingPolicy.tolerations',
        label: 'labels.team',
        memory: MEMORY,
        grow: `volumeClaimTemplates.0.spec.${SIZE}`,
      }),
      priority: HELD,
      tag: HELD,
    },
    variants: [
      [{ schedulingPolicy: { nodeSelector: { disk: 'ssd' } } }, { tolerate: 'schedulingPolicy.tolerations' }],
      [{ componentSpecs: [{ name: 'a', instances: [{ name: 'big' }] }] }, { tolerate: HELD }],
    ],
  },
  {
    kind: 'Cluster.apps.kubeblocks.io',
    spec: { shardings: [{ name: 's', template: { name: 't', volumeClaimTemplates: [{ name: 'data', spec: disk }] } }] },
    child: ['Pod', 'db-s-x1-0', { ...kubeBlocks, 'apps.kubeblocks.io/sharding-name': 's' }, 'any'],
    claim: 'data-db-s-x1-0',
    writes: {
      ...under('shardings.0.template', {
        select: 'schedulingPolicy.nodeSelector.pool',
        grow: `volumeClaimTemplates.0.spec.${SIZE}`,
      }),
      memory: HELD,
    },
  },
  {
    kind: 'ArangoDeployment.database.arangodb.com',
    spec: { mode: 'Single' },
    child: ['Pod', 'db-sngl-x1', { app: 'arangodb', arango_deployment: 'db', role: 'single' }, 'server'],
    claim: 'db-single-x1',
    writes: {
      ...under('single', { ...PLAIN, label: 'labels.team', memory: MEMORY, grow: SIZE }),
      tolerate: HELD,
      affinity: HELD,
      tag: HELD,
    },
    variants: [
      [
        { imageDiscoveryMode: 'direct', single: { volumeClaimTemplate: { spec: disk } } },
        { tag: 'image', grow: `single.volumeClaimTemplate.spec.${SIZE}` },
      ],
    ],
  },
];

function stateOf({ kind, labels, spec, child: [childKind, name, childLabels, main, helper], claim }, more) {
  const [, plain, group] = /^(\w+)\.(.+)$/.exec(kind);
  const owner = resource(`${group}/v1`, plain, 'db', { spec: { ...spec, ...more }, status: { ready: 1 } }, { labels });
  const podSpec = helper && { initContainers: [{ name: helper, image: IMAGE }] };
  const options = { labels: childLabels, containers: { [main]: IMAGE }, podSpec };
  const child =
    childKind === 'Pod' ? pod(name, { ...options, owner }) : { ...statefulSet(name, options), kind: childKind };
  child.metadata.labels = childLabels;
  return [owner, child, claim ? boundClaim(claim) : [], storageClass()];
}

/** The paths that differ. Affinity, tolerations and containers count as one value. */
function changed(from, to, path = []) {
  if (JSON.stringify(from) === JSON.stringify(to)) return [];
  const isWhole = /(tolerations|containers|nodeAffinity|advanced|spec\.affinity)$/.test(path.join('.'));
  if (typeof to !== 'object' || isWhole) return [path.join('.')];
  return Object.keys({ ...from, ...to }).flatMap((key) => changed(from?.[key], to[key], [...path, key]));
}

for (const row of TABLE)
  for (const [more, writes] of [[{}, row.writes], ...(row.variants ?? [])])
    it(`${row.kind} with ${Object.keys({ ...row.spec, ...more }).join(', ') || 'no spec'}`, () => {
      const state = stateOf(row, more);
      const outcomes = Object.keys(writes).map((key) => {
        const { plan, synced } = tryPolicies(POLICIES[key](row.child[3]), state);
        const paths = [
          ...changed(state[0].spec, synced[0].spec).sort(),
          ...plan.changes
            .filter(({ object }) => object.name !== 'db' || object.kind !== state[0].kind)
            .map(({ object }) => (object.name === row.claim ? CLAIM : object.kind)),
          ...plan.held.map(({ reason }) => `held as ${reason}`),
        ];
        return [key, paths.length === 1 ? paths[0] : paths];
      });
      expect(Object.fromEntries(outcomes)).toEqual(writes);
    });

it('has a valid description, and a row, for each kind', () => {
  expect(KNOWN_OPERATORS.flatMap(violationsOf)).toEqual([]);
  expect(KNOWN_OPERATORS.map(({ kind }) => kind).sort()).toEqual([...new Set(TABLE.map(({ kind }) => kind))].sort());
});

it('refuses a condition that is not a field path', () => {
  const components = [{ at: 'spec if a..b', children: { kind: 'Pod', labels: { app: 'db' } } }];
  expect(violationsOf(defineOperator({ name: 'Own', kind: 'Own.example.com', components }))).toHaveLength(1);
});

it("does not wait for every pod to have the first one's own labels, selector and affinity", () => {
  const objects = cloudNativePg();
  for (const { metadata, spec } of objects.filter(({ kind }) => kind === 'Pod')) {
    const term = { matchExpressions: [{ key: 'zone', operator: 'In', values: [metadata.name] }] };
    metadata.labels = { ...metadata.labels, 'cnpg.io/instanceName': metadata.name };
    spec.nodeSelector = { zone: metadata.name };
    spec.affinity = { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [term] } } };
  }
  const store = new Store('prod', { objects, listed: objects.map((object) => ({ kind: kindOf(object) })) }, {});
  expect(operatedProgressOf(store.operated.of(objects[0]), store)).toBeUndefined();
});
