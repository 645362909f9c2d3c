import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { beforeAll, expect, it, onTestFinished } from 'vitest';
import { readKubernetesYaml } from '../../../src/core/kube/read-yaml.js';
import { exampleUnder } from '../../support/docs.ts';
import { agent, namesOf, retain, tolerate } from '../../support/policies.ts';
import { eventually, podManifest, provision, statefulSetManifest, useLab } from './lab/index.ts';
import { freePorts } from './lab/processes.ts';
import { behindProxy } from './lab/proxy.ts';

const lab = useLab({ gitops: false });
const { cluster } = lab;

const PASSWORD = 'correct-horse-battery';
const POLICIES = [retain(), agent(), tolerate(), { name: 'config', rule: 'configRollout' }];
let reader: string;

async function projectOf(namespace, ...policies) {
  const project = await lab.project();
  project.namespaces = [namespace];
  return project.policies(...policies);
}

beforeAll(async () => {
  await cluster.namespace('shop');
  const manifest = statefulSetManifest('orders', 'shop');
  Object.assign(manifest.spec.template.spec.containers[0], {
    env: [{ name: 'POSTGRES_PASSWORD', value: PASSWORD }],
    envFrom: [{ configMapRef: { name: 'settings' } }],
  });
  cluster.create(manifest, podManifest('bare', 'shop'));
  cluster.apply({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: 'settings', namespace: 'shop' },
    data: { DB_URL: `postgres://app:${PASSWORD}@db`, MODE: '0644' },
  });
  await provision(cluster, 'shop', 1);
  reader = cluster.account('reader', readKubernetesYaml(exampleUnder('docs/state.md', 'Rights'))[0]);
  await eventually(() => cluster.kubectl(['get', 'pv', `--kubeconfig=${reader}`]));
});

it('gives the same manifests live, from a snapshot and from every kind of export, with read-only rights', async () => {
  const project = await projectOf('shop', ...POLICIES);
  expect((await project.synth('--kubeconfig', reader)).stderr).toBe('');
  const output = project.files();
  expect(Object.keys(project.manifests())).toHaveLength(3);

  const kinds = 'statefulsets,pods,pvc,pv,configmaps,namespaces';
  const raw = [
    'apis/apps/v1/statefulsets',
    ...['pods', 'persistentvolumeclaims', 'persistentvolumes', 'configmaps', 'namespaces'].map(
      (kind) => `api/v1/${kind}`,
    ),
  ];
  const exports = {
    json: cluster.kubectl(['get', kinds, '-A', '-o', 'json', '--show-managed-fields']),
    yaml: cluster.kubectl(['get', kinds, '-A', '-o', 'yaml']),
    appended: kinds
      .split(',')
      .map((kind) => cluster.kubectl(['get', kind, '-A', '-o', 'yaml']))
      .join(''),
    raw: raw.map((path) => cluster.kubectl(['get', '--raw', `/${path}`])).join(''),
  };
  for (const [form, text] of Object.entries(exports)) {
    await project.write({ manifests: null }).synth('--state', '-', '--cluster', 'prod', Buffer.from(text));
    expect(project.files(), form).toEqual(output);
  }
  await project.succeed('snapshot', '--kubeconfig', reader);
  await project.write({ manifests: null }).synth();
  expect(project.files()).toEqual(output);
});

it('reads a dump folder, and passes over its logs', async () => {
  const project = await projectOf('shop', tolerate());
  cluster.kubectl(['cluster-info', 'dump', '--namespaces=shop', `--output-directory=${project.path('dump')}`]);
  expect(namesOf((await project.plan('--state', 'dump')).changes)).toEqual(['bare']);
});

it('saves a snapshot that holds no credential, and is the same while the cluster is', async () => {
  const project = await projectOf('shop', ...POLICIES);
  await project.succeed('snapshot');
  const snapshot = project.files('snapshots');
  expect(JSON.stringify(snapshot)).toContain('POSTGRES_PASSWORD');
  expect(JSON.stringify(snapshot)).not.toContain(PASSWORD);
  expect(Object.keys(snapshot).filter((file) => /kube-system|secret|service/.test(file))).toEqual([]);

  cluster.kubectl(['label', 'statefulset', 'orders', 'passing=yes', '--namespace=shop']);
  cluster.kubectl(['label', 'statefulset', 'orders', 'passing-', '--namespace=shop']);
  expect((await project.succeed('snapshot')).stdout).toContain('unchanged');
  expect(project.files('snapshots')).toEqual(snapshot);
});

it('reads every page of a long list', async () => {
  const project = await lab.project('many');
  const names = Array.from({ length: 1050 }, (_, i) => `map-${String(i).padStart(4, '0')}`);
  cluster.create(names.map((name) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name, namespace: 'many' } })));
  project.write({
    'policies/all.ts': `export default { name: 'all', match: { kinds: ['ConfigMap'], namespaces: ['many'], names: ['map-*'] },
      check(_map, _cluster, context) { context.report('seen'); } };`,
  });
  expect(namesOf((await project.plan('--kubeconfig', reader)).findings)).toEqual(names);
});

it('does not evaluate a policy whose CRD is not installed, and finds a kind without its group once it is', async () => {
  const project = await projectOf('shop', {
    name: 'tidb',
    rule: 'tidbReclaimPolicy',
    match: { kinds: ['TidbCluster.pingcap.com'] },
  });
  expect((await project.plan('--live')).notEvaluated).toEqual([
    { policy: 'tidb', policies: ['tidb'], message: 'the state has no TidbCluster.pingcap.com objects' },
  ]);

  await cluster.defineKinds(['Widget.example.com/v1']);
  cluster.create({
    apiVersion: 'example.com/v1',
    kind: 'Widget',
    metadata: { name: 'one', namespace: 'shop' },
    spec: {},
  });
  project.policies().write({
    'policies/widgets.ts': `export default { name: 'widgets', match: { kinds: ['Widget'] }, correct({ spec }) { spec.size = 2; } };`,
  });
  await eventually(async () => expect(namesOf((await project.plan('--live')).changes)).toEqual(['one']));
});

it('reads a server whose URL has a path', async () => {
  const project = await projectOf('shop', agent());
  const kubeconfig = await behindProxy(cluster, '/k8s/clusters/prod');
  expect(namesOf((await project.plan('--kubeconfig', kubeconfig)).changes)).toEqual(['orders']);
});

it.each([
  [2, 0],
  [Number.POSITIVE_INFINITY, 2],
])('starts a list again whose pages expire %d times, and exits with %d', async (times, code) => {
  const project = await projectOf('shop', { name: 'config', rule: 'configRollout' });
  let expired = 0;
  const kubeconfig = await behindProxy(cluster, '', (url) =>
    url.includes('continue=') && expired++ < times ? undefined : url.replace('limit=1000', 'limit=1'),
  );
  expect(await project.trueup('plan', '--kubeconfig', kubeconfig)).toMatchObject({
    code,
    ...(code === 0 && { stdout: expect.stringContaining('config-baseline') }),
  });
  expect(expired).toBeGreaterThan(1);
});

it('tells what a login plugin asks for', async () => {
  const project = await projectOf('shop', agent());
  const config = JSON.parse(readFileSync(cluster.kubeconfig, 'utf8'));
  const args = ['-c', 'echo "Enter the code 4711 at the login page" >&2; sleep 6'];
  config.users[0].user = {
    exec: { apiVersion: 'client.authentication.k8s.io/v1', interactiveMode: 'IfAvailable', command: 'sh', args },
  };
  const { stderr } = await project
    .write({ 'login.json': config })
    .trueup('plan', '--kubeconfig=login.json', '--request-timeout=3s');
  expect(stderr).toMatch(/waiting for a login, and says: .*Enter the code 4711/);
});

it.each(['json', 'yaml'])('reads a cluster-info dump in %s from standard input', async (format) => {
  const project = await projectOf('shop', tolerate());
  const dump = cluster.kubectl(['cluster-info', 'dump', '--namespaces=shop', `--output=${format}`]);
  expect(dump).toContain('==== START logs');
  const logged = dump.replace(
    /^==== END logs/gm,
    `{"kind": "cut short\n---\nError from server\n${'x'.repeat(200_000)}==== END logs`,
  );
  expect(namesOf((await project.plan('--state=-', Buffer.from(logged))).changes)).toEqual(['bare']);
});

it('refuses the wrong context for a cluster', async () => {
  const project = await projectOf('shop', agent());
  await project.succeed('snapshot');
  const { uid } = cluster.get('namespace', 'kube-system', 'default').metadata;
  project.write({
    'snapshots/prod/snapshot.json': project.read('snapshots/prod/snapshot.json').replace(uid, 'another'),
  });
  for (const command of ['snapshot', 'synth'])
    expect((await project.trueup(command, '--live')).stderr).toContain('is of another cluster');
});

it('runs a fleet of contexts, of which one may fail', async () => {
  const project = await projectOf('shop', agent());
  const token = cluster.kubectl(['create', 'token', 'reader', '--namespace=default']).trim();
  const fleet = cluster.writeKubeconfig('fleet.json', {
    staging: token,
    'arn:aws:eks:eu/prod': token,
    expired: 'no-longer-valid',
  });
  const { code, stderr } = await project.trueup(
    'synth',
    '--kubeconfig',
    fleet,
    ...['staging', 'expired', 'arn:aws:eks:eu/prod'].flatMap((name) => ['--context', name]),
  );
  expect(code).toBe(2);
  expect(stderr).toMatch(/^error: expired: context expired: cannot .*Log in again\n$/);
  expect(Object.keys(project.files()).filter((file) => file.endsWith('record.json'))).toEqual([
    expect.stringMatching(/^arn-aws-eks-eu-prod-\w{8}\//),
    'staging/record.json',
  ]);
});

it('audits with the documented rights, and with fewer says what it could not see', async () => {
  const project = await lab.project();
  const audit = async (...flags) =>
    JSON.parse((await project.succeed('audit', '--format=json', ...flags)).stdout).clusters[0];
  const checksIn = ({ findings }) =>
    findings.filter(({ object }) => object.namespace === 'shop').map(({ check }) => check);
  const whole = await audit('--kubeconfig', reader);
  expect(whole.unseen).toEqual([]);
  expect(checksIn(whole)).toEqual(expect.arrayContaining(['delete-volume', 'single-replica', 'no-owner']));

  const tenant = cluster.account('tenant', {
    apiVersion: 'rbac.authorization.k8s.io/v1',
    kind: 'ClusterRole',
    rules: [],
  });
  cluster.kubectl([
    'create',
    'rolebinding',
    'tenant',
    '-n',
    'shop',
    '--clusterrole=reader',
    '--serviceaccount=default:tenant',
  ]);
  await eventually(() => cluster.kubectl(['get', 'pods', '-n', 'shop', `--kubeconfig=${tenant}`]));
  const part = await audit('--kubeconfig', tenant, '--namespace', 'shop');
  expect(part.unseen).toEqual(expect.arrayContaining(['Node', 'PersistentVolume']));
  expect(checksIn(part)).toEqual(expect.arrayContaining(['single-replica', 'no-owner']));
  expect(checksIn(part)).not.toContain('delete-volume');
});

it('finds a missing Secret by the names alone, and says so if it may not list those', async () => {
  const project = await lab.project('secretive');
  const pods = ['kept', 'gone'].map((name) => {
    const pod = podManifest(name, 'secretive');
    Object.assign(pod.spec.containers[0], { envFrom: [{ secretRef: { name } }] });
    return pod;
  });
  cluster.create(pods);
  onTestFinished(() => void cluster.kubectl(['delete', 'pods', '--all', '--namespace=secretive']));
  cluster.kubectl(['create', 'secret', 'generic', 'kept', '--from-literal=word=marmalade', '--namespace=secretive']);
  project.write({
    'policies/peek.ts': `export default { isCheck: true, name: 'peek', title: 'Peek', harm: 'other', fix: '', kind: 'Secret',
      inspect: ({ data }, _, { report }) => report(\`Keys: \${Object.keys(data ?? {}).length}\`) };`,
  });
  const audit = async (...flags) =>
    JSON.parse((await project.succeed('audit', '--format=json', ...flags)).stdout).clusters[0];

  for (const flags of [['--live'], ['--live', '--namespace=secretive']]) {
    const found = (await audit(...flags)).findings.filter(({ object }) => object.namespace === 'secretive');
    expect(found.filter(({ check }) => check === 'missing-secret' || check === 'peek')).toMatchObject([
      { check: 'missing-secret', object: { name: 'gone' } },
      { check: 'peek', object: { name: 'kept' }, cause: 'Keys: 0' },
    ]);
  }
  expect(await audit('--kubeconfig', reader)).toMatchObject({
    unseen: ['Secret'],
    skipped: [{ check: 'peek' }, { check: 'missing-secret' }],
  });
  const gated = () => project.trueup('audit', '--kubeconfig', reader, '--fail-on=not-evaluated');
  expect(await gated()).toMatchObject({ code: 1, stdout: expect.stringContaining('peek could not run') });
  project.write({ 'policies/peek.ts': null });
  const usual = await gated();
  expect(usual).toMatchObject({ code: 0, stdout: expect.stringContaining('missing-secret was skipped') });
  expect(usual.stderr).not.toContain('warning');
});

it.each([
  [
    'a forbidden list',
    /cannot list \w+.*forbidden.*needs the rights/,
    async () =>
      cluster.account('nobody', { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'ClusterRole', rules: [] }),
  ],
  [
    'an unreachable server',
    /refused/,
    async () => cluster.writeKubeconfig('off.json', { prod: 'x' }, `https://127.0.0.1:${(await freePorts(1))[0]}`),
  ],
  [
    'a hanging server',
    /no answer within 3 seconds/,
    async () => {
      const server = createServer((socket) => socket.on('error', () => {}).resume()).listen(0, '127.0.0.1');
      onTestFinished(() => void server.close());
      await once(server, 'listening');
      return cluster.writeKubeconfig('hanging.json', { prod: 'x' }, `https://127.0.0.1:${server.address().port}`);
    },
  ],
  [
    'a kubeconfig without a context',
    /cannot find the context to use.*pass --context/,
    async () => cluster.writeKubeconfig('none.json', {}),
  ],
])('tells the cause of %s, and writes nothing', async (_, cause, kubeconfig) => {
  const project = await projectOf('shop', retain());
  const flags = ['--kubeconfig', await kubeconfig(), '--request-timeout', '3s'];
  for (const command of ['synth', 'snapshot']) {
    expect(await project.trueup(command, ...flags)).toMatchObject({
      code: 2,
      stdout: '',
      stderr: expect.stringMatching(cause),
    });
  }
  expect({ ...project.files(), ...project.files('snapshots') }).toEqual({});
});

it('waits while volumes bind, and tells what has changed since a snapshot', async () => {
  const project = await lab.project('binding');
  cluster.create(statefulSetManifest('db', 'binding', { replicas: 2 }));
  await eventually(() => expect(cluster.list('pvc', 'binding')).toHaveLength(2));
  await project.policies(retain()).succeed('snapshot');
  expect(await project.trueup('pvcs', 'wait', '-n', 'binding', '--timeout', '1s')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('0 bound, 2 pending'),
  });

  const waiting = project.trueup('pvcs', 'wait', '-n', 'binding', '--interval', '200ms', '--kubeconfig', reader);
  await project.succeed('pvcs', 'status', '--live');
  await provision(cluster, 'binding', 2);
  expect(await waiting).toMatchObject({ code: 0, stdout: 'PVCs: 2 out of 2 created, 2 bound, 0 pending, 0 lost\n' });

  cluster.kubectl(['scale', 'statefulset', 'db', '--replicas=1', '--namespace=binding']);
  cluster.delete('pvc', 'data-db-1', 'binding');
  expect(
    await project.trueup('pvcs', 'diff', 'snapshots/prod', 'live', '-n', 'binding', '--fail-on', 'lost,deleted'),
  ).toMatchObject({
    code: 1,
    stdout: 'phase     binding/data-db-0  Pending -> Bound\ndeleted   binding/data-db-1  Pending\n',
  });
});

it('rehearses with the documented rights, and passes no gate without the right to list budgets', async () => {
  const project = await lab.project('rehearsed');
  const status = { allocatable: { cpu: '4', memory: '8Gi', pods: '110' } };
  cluster.create(['n1', 'n2'].map((name) => ({ apiVersion: 'v1', kind: 'Node', metadata: { name }, status })));
  onTestFinished(() => void cluster.kubectl(['delete', 'node', 'n1', 'n2']));
  const pod = podManifest('bare', 'rehearsed');
  cluster.create({ ...pod, spec: { ...pod.spec, nodeName: 'n1' } });
  const drain = (node, kubeconfig) =>
    project.trueup('rehearse', 'drain', node, '--fail-on', 'unsafe', '--kubeconfig', kubeconfig);

  expect(await drain('n1', reader)).toEqual({
    code: 1,
    stdout: expect.stringContaining('1 pod lost: rehearsed/bare'),
    stderr: '',
  });
  expect(await drain('n2', reader)).toMatchObject({ code: 0, stdout: expect.not.stringContaining('Not checked') });

  const [role] = readKubernetesYaml(exampleUnder('docs/state.md', 'Rights'));
  const rules = role.rules.filter(({ resources }) => !resources.includes('poddisruptionbudgets'));
  const limited = cluster.account('no-budgets', { ...role, rules });
  await eventually(() => cluster.kubectl(['get', 'nodes', `--kubeconfig=${limited}`]));
  expect(await drain('n2', limited)).toMatchObject({ code: 1, stdout: expect.stringContaining('NOT EVALUATED') });
});
