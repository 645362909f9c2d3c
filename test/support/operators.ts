import { boundClaim, configMap, pod, resource, statefulSet } from '../../src/engine/testing/index.js';

export function tidbCluster(name, spec = {}, options = {}) {
  return resource('pingcap.com/v1alpha1', 'TidbCluster', name, { spec }, options);
}

/** The kinds of TiDB Operator v1 besides TidbCluster, with what tells their claims. */
export const TIDB_OTHERS = [
  { kind: 'DMCluster', app: 'dm-cluster', component: 'dm-worker' },
  { kind: 'TidbMonitor', app: 'tidb-cluster', component: 'monitor', spec: { persistent: true } },
  { kind: 'TidbNGMonitoring', app: 'tidb-ng-monitoring', component: 'ng-monitoring' },
  { kind: 'TidbDashboard', app: 'tidb-dashboard', component: 'tidb-dashboard' },
];

export function tidbResource(kind, name, spec = {}) {
  return resource('pingcap.com/v1alpha1', kind, name, { spec });
}

export function tidbLabels(instance, component = 'tikv', app = 'tidb-cluster') {
  const labels = { name: app, 'managed-by': 'tidb-operator', instance, component };
  return Object.fromEntries(Object.entries(labels).map(([key, value]) => [`app.kubernetes.io/${key}`, value]));
}

export function tidbClaim(name, instance, { component, app, labels, ...options } = {}) {
  return boundClaim(name, { labels: { ...tidbLabels(instance, component, app), ...labels }, ...options });
}

export function mysqlCluster(operatorVersion) {
  const labels = { 'v1alpha1.mysql.oracle.com/version': operatorVersion };
  return resource('mysql.oracle.com/v1alpha1', 'Cluster', 'mysql', { spec: {} }, { labels });
}

export const MYSQL_CLUSTER = mysqlCluster('0.3.0');

export function mysqlStatefulSet(options = {}) {
  const containers = { mysql: 'mysql:8.0', 'mysql-agent': 'iad.ocir.io/oracle/mysql-agent:0.2.0' };
  return statefulSet('mysql', {
    owner: MYSQL_CLUSTER,
    labels: { 'v1alpha1.mysql.oracle.com/cluster': 'mysql' },
    containers,
    ...options,
  });
}

export const KUBEBLOCKS_LABELS = {
  'app.kubernetes.io/name': 'postgresql',
  'app.kubernetes.io/instance': 'ledger',
  'apps.kubeblocks.io/component-name': 'main',
};

/** A pod spec in which one container mounts a ConfigMap. */
export function mounting(name, container = 'db') {
  return {
    containers: [{ name: container, image: 'postgres:16', volumeMounts: [{ name: 'config', mountPath: '/etc/db' }] }],
    volumes: [{ name: 'config', configMap: { name } }],
  };
}

/** The objects between a KubeBlocks ConfigMap and its workload, by what they are. */
export function kubeblocks({
  data = { abdc: 'bcde' },
  workloadType = 'Consensus',
  namespace = 'default',
  baseline,
} = {}) {
  const apiVersion = 'apps.kubeblocks.io/v1alpha1';
  const clusterSpec = {
    clusterDefinitionRef: 'postgresql',
    componentSpecs: [{ name: 'main', componentDefRef: 'server' }],
  };
  const componentDefs = [{ name: 'server', workloadType, configSpecs: [{ name: 'tuning' }] }];
  const cluster = resource(apiVersion, 'Cluster', 'ledger', { spec: clusterSpec }, { namespace });
  const annotations = { 'config.kubeblocks.io/tpl-tuning': 'ledger-tuning', 'baseline.trueup/tuning': baseline };
  return {
    cluster,
    definition: resource(apiVersion, 'ClusterDefinition', 'postgresql', { spec: { componentDefs } }, { namespace: '' }),
    config: configMap('ledger-tuning', data, {
      namespace,
      labels: { ...KUBEBLOCKS_LABELS, 'config.kubeblocks.io/config-spec': 'tuning' },
    }),
    workload: statefulSet('ledger-main', {
      namespace,
      labels: KUBEBLOCKS_LABELS,
      annotations,
      owner: cluster,
      podSpec: mounting('ledger-tuning'),
    }),
  };
}

/** The same where a ComponentDefinition describes the component, as KubeBlocks 0.9 or 1.0 labels it. */
export function kubeblocksComponent(release, { data = { abdc: 'bcde' }, spec, baseline, labels, annotations } = {}) {
  const isV1 = release === '1.0';
  const version = isV1 ? 'v1' : 'v1alpha1';
  const { 'app.kubernetes.io/name': _, ...shared } = KUBEBLOCKS_LABELS;
  const named = (name) => (isV1 ? shared : { ...shared, 'app.kubernetes.io/name': name });
  const componentSpecs = [{ name: 'main', componentDef: 'postgresql-16' }];
  const template = { metadata: { labels: shared }, spec: mounting('ledger-tuning') };
  return {
    cluster: resource(`apps.kubeblocks.io/${version}`, 'Cluster', 'ledger', { spec: spec ?? { componentSpecs } }),
    config: configMap('ledger-tuning', data, {
      labels: { ...named(''), 'config.kubeblocks.io/config-spec': 'tuning', ...labels },
      annotations,
    }),
    workload: resource(
      `workloads.kubeblocks.io/${version}`,
      'InstanceSet',
      'ledger-main',
      { spec: { replicas: 3, template } },
      {
        labels: named('postgresql-16'),
        annotations: {
          'config.kubeblocks.io/tpl-tuning': isV1 ? undefined : 'ledger-tuning',
          'baseline.trueup/tuning': baseline,
        },
        owner: resource(`apps.kubeblocks.io/${version}`, 'Component', 'ledger-main', {}),
      },
    ),
  };
}

export function arango({
  name = 'graph',
  id = 'PRMR-a1',
  tolerations = [],
  podTolerations,
  spec = { mode: 'Cluster' },
  namespace,
} = {}) {
  const deployment = resource('database.arangodb.com/v1', 'ArangoDeployment', name, { spec }, { namespace });
  const memberSpec = { id, template: { podSpec: { spec: { tolerations } } } };
  const labels = { arango_deployment: name, role: 'dbserver', 'deployment.arangodb.com/member': id };
  return {
    deployment,
    member: resource(
      'database.arangodb.com/v1',
      'ArangoMember',
      `${name}-dbserver-${id.toLowerCase()}`,
      { spec: memberSpec },
      { namespace, owner: deployment },
    ),
    pod: pod(`${name}-${id.toLowerCase()}-7f3c`, { namespace, labels, owner: deployment, tolerations: podTolerations }),
  };
}
