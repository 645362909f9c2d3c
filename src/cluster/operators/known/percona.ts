import { ifSet } from '../field.js';
import { type ComponentDefinition, defineOperator } from '../operator.js';

// Percona's operators fail if a claim is larger than the resource says. So trueup writes the size here, even if their
// volume expansion is switched off.
const SIZE = 'volumeSpec.persistentVolumeClaim.resources.requests.storage';

const POD = {
  replicas: 'size',
  tolerations: 'tolerations',
  nodeSelector: 'nodeSelector',
  // An affinity replaces the default anti-affinity, which trueup can see and keep only once the pods exist.
  affinity: 'affinity.advanced if /status',
  priorityClassName: 'priorityClassName',
  topologySpreadConstraints: 'topologySpreadConstraints',
  podLabels: 'labels',
  podAnnotations: 'annotations',
};

/** An image field counts only while automatic upgrades are off. Otherwise the operator writes the images itself. */
const imageAt = (path: string) =>
  ['!/spec.upgradeOptions.apply', '/spec.upgradeOptions.apply=disabled|Disabled|never|Never'].map(
    (condition) => `${path} if ${condition}`,
  );
const image = imageAt('image');
const MAIN = { image, resources: 'resources' };
/** The operators also take the server's settings from a ConfigMap or a Secret, which the resource does not name. */
const buffer = { elsewhere: true } as const;

function childrenOf(labels: Record<string, string>, kind: 'StatefulSet' | 'Deployment' = 'StatefulSet') {
  const entries = Object.entries({ ...labels, instance: '{name}' });
  return { kind, labels: Object.fromEntries(entries.map(([key, value]) => [`app.kubernetes.io/${key}`, value])) };
}

const xtraDb = (component: string) => ({
  ...POD,
  children: childrenOf({ 'managed-by': 'percona-xtradb-cluster-operator', component }),
});
const MONITOR = { image, resources: 'sidecarResources' };

export const perconaXtraDb = defineOperator({
  name: 'Percona Operator for XtraDB Cluster',
  kind: 'PerconaXtraDBCluster.pxc.percona.com',
  components: [
    {
      ...xtraDb('pxc'),
      at: 'spec.pxc',
      containers: { pxc: { ...MAIN, buffer } },
      dataVolume: 'datadir',
      needsMajority: true,
      volumes: [{ claims: 'datadir-{name}-pxc-{n}', size: ifSet(SIZE) }],
    },
    { ...xtraDb('haproxy'), at: 'spec.haproxy if enabled', containers: { haproxy: MAIN, 'pxc-monit': MONITOR } },
    {
      ...xtraDb('proxysql'),
      at: 'spec.proxysql if enabled',
      containers: { proxysql: MAIN, 'pxc-monit': MONITOR, 'proxysql-monit': MONITOR },
      volumes: [{ claims: 'proxydata-{name}-proxysql-{n}' }],
    },
  ],
});

const server = (name: string, kind?: 'Deployment') => ({
  ...POD,
  children: childrenOf({ 'part-of': 'percona-server', name }, kind),
});

export const perconaMySql = defineOperator({
  name: 'Percona Operator for MySQL',
  kind: 'PerconaServerMySQL.ps.percona.com',
  components: [
    {
      ...server('mysql'),
      at: 'spec.mysql',
      containers: { mysql: { ...MAIN, buffer } },
      dataVolume: 'datadir',
      needsMajority: true,
      volumes: [{ claims: 'datadir-{name}-mysql-{n}', size: ifSet(SIZE) }],
    },
    {
      ...server('haproxy'),
      at: 'spec.proxy.haproxy if enabled',
      containers: { haproxy: MAIN, 'mysql-monit': { image } },
    },
    {
      ...server('router', 'Deployment'),
      at: 'spec.proxy.router if enabled',
      // The operator ignores the router's `labels`, and gives its pods those of the MySQL servers.
      podLabels: undefined,
      containers: { router: MAIN },
    },
    {
      ...server('orchestrator'),
      at: 'spec.orchestrator if enabled',
      containers: { orchestrator: MAIN, 'mysql-monit': MAIN },
    },
  ],
});

const mongo = (at: string, labels: Record<string, string>, container: string): ComponentDefinition => ({
  ...POD,
  at,
  children: childrenOf({ name: 'percona-server-mongodb', ...labels }),
  containers: { [container]: { image: imageAt('/spec.image'), resources: 'resources', buffer } },
});
const member = (section: string, component: string, container: string) =>
  mongo(`spec.replsets[*].${section} if enabled`, { component, replset: '{entry}' }, container);
const REPLICA_SET = { dataVolume: 'mongod-data', needsMajority: true };
const volumesOf = (set: string) => [
  { claims: `mongod-data-{name}-${set}-{n}`, size: ifSet(SIZE) },
  { claims: `mongod-data-{name}-${set}-nv-{n}`, size: [ifSet(`nonvoting.${SIZE}`), ifSet(SIZE)] },
  { claims: `mongod-data-{name}-${set}-hidden-{n}`, size: [ifSet(`hidden.${SIZE}`), ifSet(SIZE)] },
];

export const perconaMongoDb = defineOperator({
  name: 'Percona Operator for MongoDB',
  kind: 'PerconaServerMongoDB.psmdb.percona.com',
  components: [
    {
      ...mongo('spec.replsets[*]', { component: 'mongod', replset: '{entry}' }, 'mongod'),
      ...REPLICA_SET,
      volumes: volumesOf('{entry}'),
    },
    member('arbiter', 'arbiter', 'mongod-arbiter'),
    member('nonvoting', 'nonVoting', 'mongod-nv'),
    member('hidden', 'hidden', 'mongod-hidden'),
    {
      ...mongo('spec.sharding.configsvrReplSet if /spec.sharding.enabled', { component: 'cfg' }, 'mongod'),
      ...REPLICA_SET,
      volumes: volumesOf('cfg'),
    },
    mongo('spec.sharding.mongos if /spec.sharding.enabled', { component: 'mongos' }, 'mongos'),
  ],
});
