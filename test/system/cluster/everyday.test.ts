import { expect, it } from 'vitest';
import { node, POSTGRES_IMAGE, storageClass } from '../../support/operated.ts';
import { agent, DEDICATED, podSpecOf, reasonsOf, tolerate } from '../../support/policies.ts';
import { changedFields, eventually, provision, statefulSetManifest, useLab } from './lab/index.ts';

const lab = useLab();
const { cluster, controller } = lab;

const asNew = ({ metadata: { name, labels }, ...rest }) => ({ ...rest, metadata: { name, labels } });

async function expectSettled(project) {
  await project.succeed('snapshot');
  await project.succeed('synth', '--check');
  expect(await project.plan()).toMatchObject({ changes: [], held: [], notEvaluated: [] });
  await project.succeed('verify');
}

it("moves a StatefulSet and an operator's database to a pool, once that has a node", async () => {
  const project = await lab.project('move');
  await cluster.defineKinds(['Cluster.postgresql.cnpg.io/v1']);
  const addNode = (name, options) => cluster.create(asNew(node(name, options)));
  const labels = { 'cnpg.io/cluster': 'orders', 'cnpg.io/podRole': 'instance' };
  // No kubelet ever makes a node ready.
  const anywhere = [
    { key: 'node.kubernetes.io/not-ready', operator: 'Exists' },
    { key: 'node.kubernetes.io/unreachable', operator: 'Exists' },
  ];
  const resource = {
    apiVersion: 'postgresql.cnpg.io/v1',
    kind: 'Cluster',
    metadata: { name: 'orders' },
    spec: { instances: 1, affinity: { tolerations: anywhere } },
    // Argo CD's health check needs one, and no operator is there to write it.
    status: { phase: 'Cluster in healthy state' },
  };
  addNode('old');
  cluster.create(statefulSetManifest('db', 'move', { podSpec: { tolerations: anywhere } }));
  project.write({ 'apps/orders/cluster.yaml': resource }).commit();
  controller.deploy(project, 'orders', 'move');
  await project.merge();
  const ownerReferences = [
    {
      apiVersion: resource.apiVersion,
      kind: 'Cluster',
      name: 'orders',
      uid: cluster.get('cluster', 'orders', 'move').metadata.uid,
      controller: true,
    },
  ];
  cluster.create({
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name: 'orders-1', namespace: 'move', labels, ownerReferences },
    spec: { containers: [{ name: 'postgres', image: POSTGRES_IMAGE }] },
  });

  await project
    .policies({ name: 'move', rule: 'nodePool', nodeSelector: { pool: 'db' }, tolerations: [DEDICATED] })
    .succeed('snapshot');
  expect(reasonsOf(await project.plan())).toEqual({ db: 'unschedulable', orders: 'unschedulable' });

  addNode('new', { labels: { pool: 'db' }, taints: [{ key: 'dedicated', value: 'db', effect: 'NoSchedule' }] });
  await project.succeed('snapshot');
  await project.deliver();
  const moved = { nodeSelector: { pool: 'db' }, tolerations: [...anywhere, DEDICATED] };
  expect(podSpecOf(cluster.get('statefulset', 'db', 'move'))).toMatchObject(moved);
  expect(cluster.get('cluster', 'orders', 'move').spec.affinity).toEqual(moved);
  await expectSettled(project);
});

it('grows the claims of a StatefulSet, restarts nothing, and catches a claim that is made later', async () => {
  const project = await lab.project('grow');
  cluster.create(asNew(storageClass()), statefulSetManifest('db', 'grow'));
  await provision(cluster, 'grow', 1);
  const before = cluster.get('statefulset', 'db', 'grow');
  const sizes = () => cluster.list('pvc', 'grow').map(({ spec }) => spec.resources.requests.storage);

  await project.policies({ name: 'size', rule: 'volumeSize', atLeast: '20Gi' }).succeed('snapshot');
  await project.deliver();
  expect([sizes(), changedFields(before, cluster.get('statefulset', 'db', 'grow'))]).toEqual([['20Gi'], {}]);
  await expectSettled(project);
  expect((await project.plan()).findings).toMatchObject([{ message: expect.stringContaining('has not finished') }]);

  cluster.patch('pvc', 'data-db-0', 'grow', { spec: { resources: { requests: { storage: '30Gi' } } } });
  cluster.patch('statefulset', 'db', 'grow', { spec: { replicas: 2 } });
  await provision(cluster, 'grow', 2);
  await project.deliver('--live');
  expect(sizes()).toEqual(['30Gi', '20Gi']);
});

it('creates a disruption budget that the controller takes up', async () => {
  const project = await lab.project('budget');
  cluster.create(statefulSetManifest('db', 'budget', { replicas: 3 }));
  await project.policies({ name: 'budget', rule: 'disruptionBudget', maxUnavailable: 1 }).deliver('--live');
  await eventually(() =>
    expect(cluster.get('pdb', 'db', 'budget').status).toMatchObject({ expectedPods: 3, desiredHealthy: 2 }),
  );
  await expectSettled(project);
});

const priorityClass = (name) => ({
  apiVersion: 'scheduling.k8s.io/v1',
  kind: 'PriorityClass',
  metadata: { name },
  value: 1000,
});

it('removes fields that it has added, and nothing else', async () => {
  const project = await lab.project('remove');
  cluster.create(statefulSetManifest('db', 'remove'), priorityClass('remove'));
  const before = cluster.get('statefulset', 'db', 'remove');
  const container = 'spec.template.spec.containers[db]';
  const set = {
    'metadata.labels["example.com/team"]': 'data',
    [`${container}.env[TZ].value`]: 'UTC',
    [`${container}.resources.limits.cpu`]: '1',
    'spec.template.spec.priorityClassName': 'remove',
  };
  await project.policies({ name: 'add', rule: 'fields', set }).deliver('--live');
  expect(changedFields(before, cluster.get('statefulset', 'db', 'remove'))).toMatchObject(set);

  const remove = Object.keys(set).map((path) => path.replace(/\.value$/, ''));
  await project.policies(agent(), { name: 'take', rule: 'fields', remove }).synth('--live');
  await project.succeed('verify');
  await project.merge();
  expect(changedFields(before, cluster.get('statefulset', 'db', 'remove'))).toEqual({
    'spec.template.spec.containers[agent].image': 'registry.example.com/agent:2.0',
  });
  await expectSettled(project);
});

it('undoes a policy in an overlay and in an adoption, and leaves a value that a person has changed', async () => {
  const project = (await lab.project('undo')).settings({ takeOver: [{}] });
  cluster.create(statefulSetManifest('made', 'undo'), statefulSetManifest('changed', 'undo'), priorityClass('undo'));
  cluster.apply(statefulSetManifest('applied', 'undo'));
  const names = ['made', 'applied', 'changed'];
  const before = names.map((name) => cluster.get('statefulset', name, 'undo'));
  const set = {
    'spec.template.spec.priorityClassName': 'undo',
    'spec.template.spec.terminationGracePeriodSeconds': 120,
  };
  await project.policies(agent(), tolerate(), { name: 'set', rule: 'fields', set }).deliver('--live');
  cluster.kubectl(['set', 'image', 'statefulset/changed', 'agent=registry.example.com/agent:9.0', '--namespace=undo']);

  await project.policies().succeed('snapshot');
  const { stdout } = await project.succeed('undo', 'agent', 'set', 'tolerate-maintenance');
  expect(stdout).toContain('someone has changed it since');
  await project.succeed('verify');
  await project.merge();
  expect(names.map((name, i) => changedFields(before[i], cluster.get('statefulset', name, 'undo')))).toEqual([
    {},
    {},
    { 'spec.template.spec.containers[agent].image': 'registry.example.com/agent:9.0' },
  ]);
  await project.succeed('snapshot');
  await project.synth();
  expect(project.manifests()).toEqual({});
  await expectSettled(project);
});

it("takes a database's version back only with the flag, and its sidecar without", async () => {
  const project = await lab.project('version');
  cluster.create(statefulSetManifest('db', 'version'));
  const images = () => podSpecOf(cluster.get('statefulset', 'db', 'version')).containers.map(({ image }) => image);
  const before = images();
  const undo = async (...flags) => {
    await project.policies().succeed('snapshot');
    await project.succeed('undo', 'pg', 'agent', ...flags);
    await project.merge();
  };
  await project.policies(agent(), agent('17.2', { name: 'pg', container: 'db' })).deliver('--live');
  await undo();
  expect(images()).toEqual(['postgres:17.2', before[1]]);
  await undo('--allow-downgrade');
  expect(images()).toEqual(before);
});

it('changes one part of a selector and of a reference in a resource, and keeps their other parts', async () => {
  const project = await lab.project('atomic');
  await cluster.defineKinds(['Monitor.example.com/v1']);
  const open = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
  const whole = { ...open, 'x-kubernetes-map-type': 'atomic' };
  const value = { spec: { ...open, properties: { targets: whole, login: whole } } };
  const path = '/spec/versions/0/schema/openAPIV3Schema/properties';
  cluster.patch('crd', 'monitors.example.com', 'default', [{ op: 'add', path, value }]);
  const spec = { targets: { matchLabels: { app: 'db' } }, login: { name: 'old', key: 'user' }, rules: { a: 1, b: 2 } };
  await eventually(() =>
    cluster.create({
      apiVersion: 'example.com/v1',
      kind: 'Monitor',
      metadata: { name: 'db', namespace: 'atomic' },
      spec,
    }),
  );

  const set = { 'spec.targets.matchLabels.tier': 'database', 'spec.login.name': 'new', 'spec.rules.a': 3 };
  await project
    .policies({ name: 'aim', rule: 'fields', match: { kinds: ['Monitor.example.com'] }, set })
    .succeed('snapshot');
  await project.synth();
  expect(project.manifest('db').spec.rules).toEqual({ a: 3 });
  await project.succeed('verify');
  await project.merge();
  expect(cluster.get('monitor', 'db', 'atomic').spec).toEqual({
    targets: { matchLabels: { app: 'db', tier: 'database' } },
    login: { name: 'new', key: 'user' },
    rules: { a: 3, b: 2 },
  });
  await expectSettled(project);
});
