import { boundClaim, configMap, pod, resource, statefulSet } from '../../src/testing/index.js';

export function tidbCluster(name, spec = {}, options = {}) {
  return resource('pingcap.com/v1alpha1', 'TidbCluster', name, { spec }, options);
}

export function tidbLabels(instance, component = 'tikv') {
  const labels = { name: 'tidb-cluster', 'managed-by': 'tidb-operator', instance, component };
  return Object.fromEntries(Object.entries(labels).map(([key, value]) => [`app.kubernetes.io/${key}`, value]));
}

export function tidbClaim(name, instance, { component, ...options } = {}) {
  return boundClaim(name, { labels: tidbLabels(instance, component), ...options });
}

export const MYSQL_CLUSTER = resource('mysql.oracle.com/v1alpha1', 'Cluster', 'mysql', { spec: {} });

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
  const labels = { arango_deployment: name, 'deployment.arangodb.com/member': id };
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
