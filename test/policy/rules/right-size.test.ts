import { describe, expect, it } from 'vitest';
import {
  expectPolicy,
  pod,
  resource,
  statefulSet,
  testPolicy,
  tryPolicies,
} from '../../../src/engine/testing/index.js';
import { rightSize } from '../../../src/index.js';
import { node } from '../../rehearsal/estate.ts';
import { verticalAutoscaler } from '../../support/autoscalers.ts';
import { cloudNativePg, elasticsearch, POSTGRES } from '../../support/operated.ts';
import { listOf, newProject } from '../../support/project.ts';
import { synced } from '../../support/sync.ts';

const DB = 'StatefulSet/default/db';
const BIG = { requests: { cpu: '2', memory: '4Gi' } };
const TARGET = { cpu: '500m', memory: '1048576000' };
const sized = (resources, spec = { volumeClaimTemplates: [] }, image = 'example.com/app:1') =>
  statefulSet('db', { podSpec: { containers: [{ name: 'db', image, resources }] }, spec });
const amounts = (fields) => ({
  [DB]: Object.fromEntries(
    Object.entries(fields).map(([path, to]) => [`spec.template.spec.containers[db].resources.${path}`, to]),
  ),
});
const [CPU, MEMORY] = [{ 'requests.cpu': '575m' }, { 'requests.memory': '1150Mi' }];
const advice = verticalAutoscaler(TARGET);
const withPolicies = (...containerPolicies) =>
  verticalAutoscaler(TARGET, { spec: { resourcePolicy: { containerPolicies } } });
const scaler = (metrics, name = 'db') =>
  resource('autoscaling/v2', 'HorizontalPodAutoscaler', name, {
    spec: { scaleTargetRef: { kind: 'StatefulSet', name }, metrics },
  });
const policy = rightSize({ name: 'size' });

testPolicy(policy, [
  {
    name: 'follows the advice, with a margin',
    state: [sized(BIG), advice],
    corrections: amounts({ ...CPU, ...MEMORY }),
  },
  {
    name: 'keeps the ratio of limit to request',
    state: [sized({ ...BIG, limits: { cpu: '4', memory: '6Gi' } }), advice],
    corrections: amounts({ ...CPU, ...MEMORY, 'limits.cpu': '1150m', 'limits.memory': '1725Mi' }),
  },
  {
    name: 'raises no limit beyond the largest node',
    state: [
      sized({ requests: { cpu: '10m', memory: '575Mi' }, limits: { cpu: '2', memory: '1Gi' } }),
      advice,
      node('small'),
      node('large', { cpu: '8' }),
    ],
    corrections: amounts({ ...CPU, ...MEMORY, 'limits.cpu': '8', 'limits.memory': '2Gi' }),
  },
  {
    name: 'keeps a pod Guaranteed',
    state: [sized({ limits: BIG.requests }), advice],
    corrections: amounts({ ...CPU, ...MEMORY, 'limits.cpu': '575m', 'limits.memory': '1150Mi' }),
  },
  { name: 'keeps a pod BestEffort', state: [sized({}), advice], findings: { [DB]: /would change its QoS class/ } },
  {
    name: 'adds a missing request',
    state: [sized({ requests: { cpu: '575m' } }), advice],
    corrections: amounts(MEMORY),
  },
  { name: 'ignores a small change', state: [sized({ requests: { cpu: '700m', memory: '1000Mi' } }), advice] },
  {
    name: 'leaves a request that is within the bounds',
    state: [
      sized(BIG),
      verticalAutoscaler(TARGET, { lowerBound: { cpu: '25m' }, upperBound: { cpu: '90', memory: '2Gi' } }),
    ],
    corrections: amounts(MEMORY),
  },
  { name: "does not lower a database's memory", state: [sized(BIG, {}), advice], corrections: amounts(CPU) },
  ...['redis:7', 'postgres:17'].map((image) => ({
    name: `does not lower the memory of ${image} without a claim`,
    state: [sized(BIG, undefined, image), advice],
    corrections: amounts(CPU),
  })),
  {
    name: "raises a database's memory",
    state: [sized({ requests: { cpu: '575m', memory: '256Mi' } }, {}), advice],
    corrections: amounts(MEMORY),
  },
  {
    name: 'leaves CPU to an autoscaler without metrics',
    state: [sized(BIG), advice, scaler()],
    corrections: amounts(MEMORY),
  },
  {
    name: 'leaves what an autoscaler scales on',
    state: [
      sized(BIG),
      advice,
      scaler([{ containerResource: { name: 'memory' } }, { external: {} }]),
      scaler([], 'other'),
    ],
    corrections: amounts(CPU),
  },
  {
    name: "stays within a container's own policy",
    state: [
      sized(BIG),
      withPolicies(
        { containerName: '*', mode: 'Off' },
        { containerName: 'db', maxAllowed: { cpu: '500m' }, minAllowed: { memory: '2Gi' } },
      ),
    ],
    corrections: amounts({ 'requests.cpu': '500m', 'requests.memory': '2Gi' }),
  },
  {
    name: 'changes only what the autoscaler may',
    state: [
      sized({ ...BIG, limits: { cpu: '4' } }),
      withPolicies({ containerName: '*', controlledResources: ['cpu'], controlledValues: 'RequestsOnly' }),
    ],
    corrections: amounts(CPU),
  },
  {
    name: 'does not part a Guaranteed request from a limit that has to stay',
    state: [sized({ limits: BIG.requests }), withPolicies({ containerName: '*', controlledValues: 'RequestsOnly' })],
    findings: { [DB]: /would change its QoS class/ },
  },
  ...Object.entries({
    'no autoscaler': verticalAutoscaler(TARGET, { kind: 'Deployment' }),
    'an autoscaler without a mode': verticalAutoscaler(TARGET, { spec: { updatePolicy: {} } }),
    'an autoscaler that sizes new pods': verticalAutoscaler(TARGET, {
      spec: { updatePolicy: { updateMode: 'Initial' } },
    }),
    'low confidence': verticalAutoscaler(TARGET, { conditions: [{ type: 'LowConfidence', status: 'True' }] }),
    'a container that is left out': withPolicies({ containerName: '*', mode: 'Off' }),
    'no advice yet': { ...advice, status: undefined },
  }).map(([name, autoscaler]) => ({
    name: `skips a workload with ${name}`,
    state: [sized(BIG), autoscaler],
    selectsNothing: true,
  })),
]);

const postgres = (shared_buffers) => [
  cloudNativePg({
    spec: { resources: BIG, postgresql: { parameters: { shared_buffers, archive_command: 'marmalade' } } },
    podSpec: { containers: [{ name: 'postgres', image: 'postgres:16', resources: BIG }] },
  }),
  verticalAutoscaler(TARGET, { kind: 'Cluster', name: 'orders', container: 'postgres' }),
];
const LOWERING = { name: 'size', resources: ['memory'], margin: '25%', lowerDatabaseMemory: true };

it.each([
  [undefined, '1250Mi'],
  ['256MB', '1250Mi'],
  ['2GB', '2560Mi'],
  ['8GB', undefined],
  ['32768', undefined],
])("lowers an operator's memory, with shared_buffers %s, to %s", (buffer, memory) => {
  const corrections = memory && { [POSTGRES]: { 'spec.resources.requests.memory': memory } };
  expectPolicy(rightSize(LOWERING), { state: postgres(buffer), corrections });
});

describe('under Strimzi', () => {
  const POOL = 'KafkaNodePool.kafka.strimzi.io/default/brokers';
  const LIMITED = { ...BIG, limits: { cpu: '4' } };
  const pool = (spec) => {
    const labels = { 'strimzi.io/cluster': 'bus' };
    const podSpec = { containers: [{ name: 'kafka', image: 'kafka:4', resources: LIMITED }] };
    return [
      resource('kafka.strimzi.io/v1', 'KafkaNodePool', 'brokers', { spec: { replicas: 1, ...spec } }, { labels }),
      pod('bus-brokers-0', { labels: { ...labels, 'strimzi.io/pool-name': 'brokers' }, podSpec }),
      verticalAutoscaler(TARGET, { kind: 'KafkaNodePool', name: 'brokers', container: 'kafka' }),
    ];
  };

  it.each([
    ['512m', '1250Mi'],
    ['2g', '2560Mi'],
    ['2G', '2560Mi'],
    ['4096m', undefined],
  ])("lowers a pool's memory, with -Xmx %s, to %s", (heap, memory) => {
    const state = pool({ resources: LIMITED, jvmOptions: { '-Xmx': heap } });
    const corrections = memory && { [POOL]: { 'spec.resources.requests.memory': memory } };
    expectPolicy(rightSize(LOWERING), { state, corrections });
  });

  it("keeps the memory of a pool that may have the Kafka's -Xmx", () => {
    expectPolicy(rightSize(LOWERING), { state: pool({ resources: LIMITED }) });
  });

  it('gives a pool all the amounts that it had from the Kafka, since its own replace those', () => {
    const fields = { 'requests.cpu': '575m', 'requests.memory': '4Gi', 'limits.cpu': '1150m' };
    const own = Object.entries(fields).map(([path, to]) => [`spec.resources.${path}`, to]);
    expectPolicy(policy, { state: pool(), corrections: { [POOL]: Object.fromEntries(own) } });
  });
});

describe.each([
  ['pxc', 'PerconaXtraDBCluster', 'pxc', { 'managed-by': 'percona-xtradb-cluster-operator', component: 'pxc' }],
  ['ps', 'PerconaServerMySQL', 'mysql', { 'part-of': 'percona-server', name: 'mysql' }],
  ['psmdb', 'PerconaServerMongoDB', 'mongod', { name: 'percona-server-mongodb', component: 'mongod', replset: 'a' }],
])("under Percona's %s, whose settings may be in a Secret", (group, kind, container, marks) => {
  const withMemory = (memory) => {
    const resources = { requests: { cpu: '2', memory } };
    const spec = group === 'psmdb' ? { replsets: [{ name: 'a', resources }] } : { [container]: { resources } };
    const owner = resource(`${group}.percona.com/v1`, kind, 'db', { spec });
    const labels = Object.entries({ ...marks, instance: 'db' }).map(([key, to]) => [`app.kubernetes.io/${key}`, to]);
    const podSpec = { containers: [{ name: container, image: 'server:8', resources }] };
    const child = statefulSet('db-a', { owner, labels: Object.fromEntries(labels), podSpec });
    const { changes, held } = tryPolicies(rightSize(LOWERING), [
      owner,
      child,
      verticalAutoscaler(TARGET, { name: 'db-a', container }),
    ]).plan;
    expect(held).toEqual([]);
    return changes.flatMap(({ fields }) => fields.map(({ to }) => to));
  };

  it('never lowers the memory', () => expect(withMemory('4Gi')).toEqual([]));
  it('raises it', () => expect(JSON.stringify(withMemory('512Mi'))).toContain('1250Mi'));
});

describe('from a snapshot', () => {
  async function snapshotOf(options, ...state) {
    const project = newProject({ 'raw.json': listOf(state) }).policies({ rule: 'rightSize', ...options });
    await project.succeed('snapshot', '--state=raw.json', '--cluster=prod');
    expect(JSON.stringify(project.files('snapshots'))).not.toContain('marmalade');
    return project;
  }

  it('totals what is freed and added', async () => {
    const state = [sized({ requests: { cpu: '2', memory: '126Mi' } }), advice, scaler([], 'other')];
    const { stdout } = await (await snapshotOf({ name: 'size' }, state)).succeed('plan');
    expect(stdout).toMatch(/^prod: 1 change, 3 pod restarts, 4.275 CPU freed, 3 GiB of memory added\n/);
    expect(stdout).toContain('The advice for the cpu of db is 500m.');
  });

  it('knows the buffer', async () => {
    const [change] = (await (await snapshotOf(LOWERING, postgres('2GB'))).plan()).changes;
    expect(change).toMatchObject({ fields: [{ to: '2560Mi' }], requests: { cpu: 0, memory: -3 * 2 ** 30 } });
  });

  it.each([
    ['ES_JAVA_OPTS', 0],
    ['OTHER', 1],
  ])('sees %s without its text', async (name, changes) => {
    const [owner, children] = elasticsearch();
    const container = { name: 'elasticsearch', resources: BIG, env: [{ name, value: '-Xmx3g -Dword=marmalade' }] };
    owner.spec.nodeSets[0].podTemplate = { spec: { containers: [container] } };
    const autoscaler = verticalAutoscaler(TARGET, { name: 'logs-es-data', container: 'elasticsearch' });
    const plan = await (await snapshotOf(LOWERING, owner, children, autoscaler)).plan();
    expect([plan.changes.length + plan.held.length, plan.notEvaluated]).toEqual([changes, []]);
  });
});

it('restarts once for advice that wanders', async () => {
  const adviceOf = (cpu) => verticalAutoscaler({ cpu }, { lowerBound: { cpu: '200m' }, upperBound: { cpu: '900m' } });
  const project = newProject().state(sized(BIG), adviceOf('500m')).policies({ name: 'size', rule: 'rightSize' });
  await project.synth();
  const corrected = synced(project, sized(BIG));
  for (const cpu of ['300m', '800m', '450m']) {
    await project.state(corrected, adviceOf(cpu)).succeed('synth', '--check');
    expect((await project.plan()).changes).toEqual([]);
  }
});

it.each([{ margin: 15 }, { ignoreBelow: '-5%' }, { resources: ['gpu'] }, { resources: [] }])(
  'refuses %j',
  (options) => {
    expect(rightSize({ name: 'size', ...options }).violations).toHaveLength(1);
  },
);
