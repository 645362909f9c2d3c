import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, it } from 'vitest';
import { resource } from '../../../src/engine/testing/index.js';
import { exampleUnder } from '../../support/docs.ts';
import {
  arango,
  kubeblocks,
  kubeblocksComponent,
  MYSQL_CLUSTER,
  mounting,
  mysqlStatefulSet,
  tidbCluster,
  tidbLabels,
} from '../../support/operators.ts';
import { agent, MAINTENANCE, namesOf, podSpecOf, SPOT } from '../../support/policies.ts';
import { ROOT } from '../../support/project.ts';
import { changedFields, provision, runPods, statefulSetManifest, useLab } from './lab/index.ts';

// The operators themselves do not run here: their kinds are schemaless CRDs, and the tests make their objects.
const lab = useLab();
const { cluster } = lab;

beforeAll(async () => {
  await cluster.defineKinds([
    'TidbCluster.pingcap.com/v1alpha1',
    'Cluster.mysql.oracle.com/v1alpha1',
    'Cluster.apps.kubeblocks.io/v1alpha1',
    'Component.apps.kubeblocks.io/v1alpha1',
    'InstanceSet.workloads.kubeblocks.io/v1alpha1',
    'ArangoDeployment.database.arangodb.com/v1',
    'ArangoMember.database.arangodb.com/v1',
  ]);
  await cluster.defineKinds(['ClusterDefinition.apps.kubeblocks.io/v1alpha1'], 'Cluster');
});

/** Creates built objects in order, each with the real uid of its owner. */
function createAll(namespace, ...objects) {
  const uids = new Map();
  for (const { status: _, metadata, ...object } of objects) {
    const { name, labels, annotations } = metadata;
    const ownerReferences = metadata.ownerReferences?.map((owner) => ({ ...owner, uid: uids.get(owner.uid) }));
    const created = {
      ...object,
      metadata: { name, namespace: metadata.namespace && namespace, labels, annotations, ownerReferences },
    };
    uids.set(metadata.uid, cluster.kubectl(['create', '--filename=-', '--output=jsonpath={.metadata.uid}'], created));
  }
}

async function deliverAndSettle(project) {
  await project.succeed('snapshot');
  await project.synth();
  await project.succeed('verify');
  await project.merge();
  expect(await project.plan('--live')).toMatchObject({
    changes: [],
    held: [],
    findings: [],
    notEvaluated: [],
    withdrawn: [],
  });
  await project.succeed('synth', '--check');
  await project.succeed('synth', '--check', '--live');
}

const generationOf = (name, namespace) => cluster.get('statefulset', name, namespace).metadata.generation;

it('tidbReclaimPolicy corrects a TidbCluster and its volumes', async () => {
  const project = await lab.project('tidb');
  const manifest = statefulSetManifest('basic-tikv', 'tidb');
  manifest.spec.volumeClaimTemplates[0].metadata.labels = tidbLabels('basic');
  createAll('tidb', tidbCluster('basic', { pvReclaimPolicy: 'Delete', version: 'v8.5.0' }), manifest);
  await provision(cluster, 'tidb', 1);

  await deliverAndSettle(project.policies({ name: 'tidb', rule: 'tidbReclaimPolicy', policy: 'Retain' }));
  expect(cluster.get('tidbcluster', 'basic', 'tidb').spec).toEqual({ pvReclaimPolicy: 'Retain', version: 'v8.5.0' });
  expect(cluster.get('pv', cluster.list('pvc', 'tidb')[0].spec.volumeName).spec.persistentVolumeReclaimPolicy).toBe(
    'Retain',
  );
});

it("mysqlAgentVersion corrects the operator's StatefulSet", async () => {
  const project = await lab.project('mysql');
  createAll('mysql', MYSQL_CLUSTER, mysqlStatefulSet());
  const before = cluster.get('statefulset', 'mysql', 'mysql');

  await deliverAndSettle(project.policies({ name: 'mysql', rule: 'mysqlAgentVersion', version: '0.3.0' }));
  expect(changedFields(before, cluster.get('statefulset', 'mysql', 'mysql'))).toEqual({
    'metadata.labels["v1alpha1.mysql.oracle.com/version"]': '0.3.0',
    'spec.template.spec.containers[mysql-agent].image': 'iad.ocir.io/oracle/mysql-agent:0.3.0',
  });
});

it('kubeblocksConfigRollout records a baseline, and then rolls with the hash of KubeBlocks', async () => {
  const project = await lab.project('kubeblocks');
  createAll('kubeblocks', ...Object.values(kubeblocks({ data: { abdc: 'old' } })));
  await deliverAndSettle(project.policies({ name: 'kubeblocks', rule: 'kubeblocksConfigRollout' }));
  expect(generationOf('ledger-main', 'kubeblocks')).toBe(1);

  cluster.patch('configmap', 'ledger-tuning', 'kubeblocks', { data: { abdc: 'bcde' } });
  await deliverAndSettle(project);
  expect(cluster.get('statefulset', 'ledger-main', 'kubeblocks').spec.template.metadata.annotations).toEqual({
    'config.kubeblocks.io/restart-tuning': '58c7f7c8b5',
  });
});

it('kubeblocksConfigRollout rolls an InstanceSet, but not for what KubeBlocks has reloaded', async () => {
  const project = await lab.project('instances');
  const { cluster: owner, config, workload } = kubeblocksComponent('0.9', { data: { abdc: 'old' } });
  const component = resource(owner.apiVersion, 'Component', 'ledger-main', {});
  createAll('instances', owner, component, config, workload);
  const restarts = () => cluster.get('instanceset', 'ledger-main', 'instances').spec.template.metadata.annotations;
  await deliverAndSettle(project.policies({ name: 'kubeblocks', rule: 'kubeblocksConfigRollout' }));

  const labels = { 'config.kubeblocks.io/config-hash': '58c7f7c8b5' };
  cluster.patch('configmap', 'ledger-tuning', 'instances', { metadata: { labels }, data: { abdc: 'bcde' } });
  await project.succeed('synth', '--check', '--live');

  cluster.patch('configmap', 'ledger-tuning', 'instances', { data: { abdc: 'ignored by the operator' } });
  await deliverAndSettle(project);
  expect(Object.keys(restarts())).toEqual(['config.kubeblocks.io/restart-tuning']);
});

it('arangoTolerations corrects a running pod and its ArangoDeployment', async () => {
  const project = await lab.project('arango');
  const { deployment, member, pod } = arango({ tolerations: [SPOT], spec: { mode: 'Single' } });
  createAll('arango', deployment, member, pod);
  const before = cluster.get('pod', pod.metadata.name, 'arango');

  await deliverAndSettle(project.policies({ name: 'arango', rule: 'arangoTolerations', add: [MAINTENANCE] }));
  expect(changedFields(before, cluster.get('pod', pod.metadata.name, 'arango'))).toEqual({
    'spec.tolerations': [...before.spec.tolerations, SPOT, MAINTENANCE],
  });
  expect(cluster.get('arangodeployment', 'graph', 'arango').spec).toEqual({
    mode: 'Single',
    single: { tolerations: [MAINTENANCE] },
  });
});

it('configRollout restarts nothing when switched on, and rolls once for each change and revert', async () => {
  const project = await lab.project('config');
  project.env.TRUEUP_HASH_KEY = 'first key';
  const podSpec = mounting('settings');
  podSpec.containers[0].envFrom = [{ secretRef: { name: 'login' } }];
  cluster.create(
    { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'settings', namespace: 'config' }, data: { size: 'a' } },
    {
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { name: 'login', namespace: 'config' },
      stringData: { password: 'one' },
    },
    statefulSetManifest('db', 'config', { podSpec }),
  );
  project.policies({ name: 'config', rule: 'configRollout', secrets: true });
  const setSize = (size) => cluster.patch('configmap', 'settings', 'config', { data: { size } });
  const steps = [
    [1, () => {}],
    [2, () => setSize('b')],
    [3, () => setSize('a')],
    [4, () => cluster.patch('secret', 'login', 'config', { stringData: { password: 'two' } })],
    [4, () => Object.assign(project.env, { TRUEUP_HASH_KEY: 'second key' })],
  ];
  for (const [generation, change] of steps) {
    change();
    await deliverAndSettle(project);
    expect(generationOf('db', 'config')).toBe(generation);
  }
});

it('ensure creates a StatefulSet, keeps it, and holds a change to an immutable field', async () => {
  const project = await lab.project();
  cluster.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'cached', labels: { cache: 'wanted' } } });
  symlinkSync(join(ROOT, 'node_modules'), project.path('node_modules'));
  const policy = exampleUnder('docs/rules.md', 'ensure');
  await deliverAndSettle(project.write({ '.gitignore': 'node_modules\n.kube\n', 'policies/cache.ts': policy }));
  expect(cluster.list('statefulsets,services', 'cached').map(({ kind }) => kind)).toEqual(['StatefulSet', 'Service']);

  await deliverAndSettle(project.write({ 'policies/cache.ts': policy.replace('valkey:8', 'valkey:9') }));
  expect(podSpecOf(cluster.get('statefulset', 'cache', 'cached')).containers[0].image).toMatch(/valkey:9$/);

  await project
    .write({ 'policies/cache.ts': policy.replace('valkey:8', 'valkey:9').replace('1Gi', '2Gi') })
    .succeed('synth', '--check', '--live');
  expect((await project.plan('--live')).held).toMatchObject([{ object: { kind: 'StatefulSet' }, reason: 'immutable' }]);
});

it('admits the next wave only once the last is rolled out and ready', async () => {
  const project = await lab.project('waves');
  cluster.create(['a', 'b'].map((name) => statefulSetManifest(name, 'waves')));
  await provision(cluster, 'waves', 2);
  await runPods(cluster, 'waves');
  await project
    .settings({ rollout: { maxWorkloads: 1 } })
    .policies(agent())
    .deliver('--live');

  await project.succeed('synth', '--check', '--live');
  expect(namesOf((await project.plan('--live')).waiting)).toEqual(['b']);
  await runPods(cluster, 'waves');
  expect(await project.plan('--live')).toMatchObject({
    waiting: [],
    changes: [{ object: { name: 'b' }, restarts: 1, risks: [expect.stringContaining('one replica')] }],
  });
});
