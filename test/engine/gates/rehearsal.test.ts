import { rmSync } from 'node:fs';
import { ApiObject } from 'cdk8s';
import { describe, expect, it } from 'vitest';
import { tryPolicies } from '../../../src/engine/testing/index.js';
import { ensure, fields, nodePool, spread, tolerations } from '../../../src/index.js';
import {
  apart,
  deployment,
  disk,
  HOST,
  inData,
  mounting,
  node,
  nodes,
  object,
  plain,
  pod,
  priorityClass,
  spreadOver,
  statefulSet,
  workload,
  ZONE,
} from '../../rehearsal/estate.ts';
import { DEDICATED, reasonsOf } from '../../support/policies.ts';
import { listOf, newProject } from '../../support/project.ts';

const POD = 'spec.template.spec';
const only = (name) => ({ names: [name], kinds: ['StatefulSet', 'Deployment', 'DaemonSet'] });
const setting = (path, value, more) => ({
  name: 'set',
  match: only('db'),
  set: { [`${POD}.${path}`]: value },
  ...more,
});
const set = (...args) => fields(setting(...args));
const cpu = (amount, more) => set('containers[main].resources.requests.cpu', amount, more);
const restart = (more) => tolerations({ name: 'restart', match: only('db'), add: [DEDICATED], ...more });
const planOf = (policies, objects) => tryPolicies(policies, plain(objects)).plan;
const heldIn = ({ held }) => held.map(({ object, policy, reason }) => `${object.name} ${policy} ${reason}`);

const TWO = nodes('a1', 'a2');
const HIGH = priorityClass('database', 100);
const pool = (...names) => names.map((name) => node(name, { labels: { pool: 'db' } }));
const quota = (hard) =>
  inData('v1', 'ResourceQuota', 'share', { spec: { hard: { cpu: hard } }, status: { used: { cpu: '2' } } });
const rolling = (maxSurge, maxUnavailable) => ({
  spec: { strategy: { type: 'RollingUpdate', rollingUpdate: { maxSurge, maxUnavailable } } },
});
const DATA = '/var/lib/postgresql/data';
/** Its data is in a claim, and the emptyDir is only scratch space. */
const WITH_SCRATCH = {
  container: {
    image: 'postgres:17',
    volumeMounts: [
      { name: 'files', mountPath: '/tmp' },
      { name: 'data', mountPath: DATA },
    ],
  },
  volumes: [{ name: 'files', emptyDir: {} }, ...mounting('kept').volumes],
};
const storedIn = (volume) => ({
  container: { image: 'postgres:17', volumeMounts: [{ name: 'files', mountPath: DATA }] },
  volumes: [{ name: 'files', ...volume }],
});

describe('a restart is held, and its harmless neighbour is delivered', () => {
  it.each([
    [
      'a misspelt priority class',
      'not-admitted',
      'Pod db-1 cannot be made: there is no PriorityClass databse. Write database',
      (ok) => [set('priorityClassName', ok ? 'database' : 'databse'), [TWO, HIGH, statefulSet('db', ['a1', 'a2'])]],
    ],
    [
      'any restart, once its class is gone',
      'not-admitted',
      'there is no PriorityClass old',
      (ok) => [restart(), [TWO, HIGH, statefulSet('db', ['a1'], { priorityClassName: ok ? 'database' : 'old' })]],
    ],
    [
      'a quota that the second replica exceeds',
      'not-admitted',
      'Pod db-0 cannot be made: it takes 2 of cpu',
      (ok) => [cpu('2'), [TWO, quota(ok ? '4' : '3'), statefulSet('db', ['a1', 'a2'])]],
    ],
    [
      'a quota that leaves no room for the surge',
      'not-admitted',
      'ResourceQuota share',
      (ok) => [restart(), [TWO, quota('2'), deployment('db', ['a1', 'a2'], rolling(1, Number(ok)))]],
    ],
    [
      'two replicas that must be apart, in a pool of one node',
      'unschedulable',
      'Pod db-0 would fit no node: the closest, a3, has pod db-1',
      (ok) => [
        nodePool({ name: 'set', nodeSelector: { pool: 'db' } }),
        [TWO, ok ? pool('a3', 'a4') : pool('a3'), statefulSet('db', ['a1', 'a2'], apart('db'))],
      ],
    ],
    [
      "a zone spread against the volumes' zones",
      'unschedulable',
      'would break its spread constraint',
      (ok) => [
        set('topologySpreadConstraints', spreadOver('db', ZONE).topologySpreadConstraints),
        [nodes('a1', 'b1'), statefulSet('db', ['a1', ok ? 'b1' : 'a1'], { disks: ZONE })],
      ],
    ],
    [
      'more than the other pods leave',
      'unschedulable',
      'has less cpu left than the 3',
      (ok) => [cpu('3'), [node('a1'), statefulSet('db', ['a1']), pod('other', 'a1', { cpu: ok ? '1' : '2' })]],
    ],
    [
      "more than one of a DaemonSet's nodes has left",
      'unschedulable',
      'the closest, a2',
      (ok) => [cpu('3'), [TWO, workload('DaemonSet', 'db', ['a1', 'a2']), pod('other', 'a2', { cpu: ok ? '1' : '2' })]],
    ],
    [
      'a surge that anti-affinity keeps off every node',
      'unschedulable',
      'anti-affinity',
      (ok) => [restart(), [TWO, deployment('db', ['a1', 'a2'], { ...apart('db'), ...rolling(1, Number(ok)) })]],
    ],
    [
      'a new pod that waits for the volume of the old',
      'unschedulable',
      'holds the ReadWriteOnce volume pv-files',
      (ok) => [
        restart(),
        [
          nodes('a1', 'a2', 'a3', 'a4'),
          disk('files'),
          deployment('db', ['a1'], { ...mounting('files'), spec: ok ? { strategy: { type: 'Recreate' } } : {} }),
        ],
      ],
    ],
    [
      'a database in an emptyDir',
      'loses-data',
      'in the volume files, which is deleted with the pod',
      (ok) => [restart(), [disk('kept'), statefulSet('db', ['a1'], ok ? WITH_SCRATCH : storedIn({ emptyDir: {} }))]],
    ],
    ...Object.entries({
      'a cache': { image: 'redis:8' },
      'a client': { image: 'postgres:17', command: ['psql'] },
    }).map(([neighbour, container]) => [
      `a database without a volume, unlike ${neighbour}`,
      'loses-data',
      'has no volume at its data folder',
      (ok) => [restart(), statefulSet('db', ['a1'], { container: ok ? container : { image: 'postgres:17' } })],
    ]),
    [
      'a database whose claim is not at its data folder',
      'loses-data',
      'mount a PersistentVolumeClaim at /var/lib/mysql,',
      (ok) => {
        const volumeMounts = [{ name: 'data', mountPath: ok ? '/var/lib/mysql' : '/data' }];
        const database = statefulSet('db', ['a1'], { disks: ZONE, container: { image: 'mysql:8', volumeMounts } });
        return [restart(), database];
      },
    ],
    [
      'a database in an emptyDir, unless the policy allows it',
      'loses-data',
      'add allowDelete: true',
      (ok) => [restart({ allowDelete: ok }), statefulSet('db', ['a1'], storedIn({ emptyDir: {} }))],
    ],
    [
      'a database in a hostPath that is not tied to its node',
      'loses-data',
      'stays on the old node',
      (ok) => [
        restart(),
        [
          nodes('a1', 'a2', 'a3', 'a4'),
          statefulSet('db', ['a1'], {
            ...storedIn({ hostPath: { path: '/db' } }),
            nodeSelector: ok ? { [HOST]: 'a1' } : undefined,
          }),
        ],
      ],
    ],
  ])('%s', (_, reason, message, caseOf) => {
    expect(planOf(...caseOf(false))).toMatchObject({
      changes: [],
      held: [{ reason, message: expect.stringContaining(message) }],
    });
    expect(planOf(...caseOf(true))).toMatchObject({ changes: [{ object: { name: 'db' } }], held: [] });
  });
});

describe('what a webhook has done to the running pod counts for the next', () => {
  const TAINTED = node('a1', { taints: [{ key: 'gpu', effect: 'NoSchedule' }] });
  const RESTRICTED = object('v1', 'Namespace', 'data', {
    metadata: { labels: { 'pod-security.kubernetes.io/enforce': 'restricted' } },
  });
  const securityContext = {
    runAsNonRoot: true,
    allowPrivilegeEscalation: false,
    seccompProfile: { type: 'RuntimeDefault' },
    capabilities: { drop: ['ALL'] },
  };

  it.each([
    ['a toleration', TAINTED, (spec) => Object.assign(spec, { tolerations: [{ key: 'gpu', operator: 'Exists' }] })],
    [
      'a lower request',
      node('a1', { cpu: '500m' }),
      (spec) => Object.assign(spec.containers[0].resources, { requests: { cpu: '500m' } }),
    ],
    ['a security context', [node('a1'), RESTRICTED], (spec) => Object.assign(spec.containers[0], { securityContext })],
  ])('%s', (_, cluster, mutate) => {
    const [template, running] = plain(statefulSet('db', ['a1']));
    expect(heldIn(planOf(restart(), [cluster, template, running]))).toHaveLength(1);
    mutate(running.spec);
    expect(heldIn(planOf(restart(), [cluster, template, running]))).toEqual([]);
    // Now the pod may as well be of an earlier template.
    template.status.updatedReplicas = 0;
    expect(heldIn(planOf(restart(), [cluster, template, running]))).toHaveLength(1);
  });

  it('a node of its own on Fargate', () => {
    const fargate = { ...TAINTED, metadata: { name: 'a1', labels: { 'eks.amazonaws.com/compute-type': 'fargate' } } };
    expect(heldIn(planOf(restart(), [fargate, statefulSet('db', ['a1'])]))).toEqual([]);
  });
});

it('holds a required spread if a drain would then need room that is taken, and tells of it for any other policy', () => {
  const objectsOf = (cpu) => [nodes('a1', 'a2', 'b1'), pod('other', 'a2', { cpu }), deployment('db', ['a1', 'b1'])];
  const required = spread({ name: 'spread', across: ['zone'], required: true });
  const roomy = [node('b2'), objectsOf('3')];
  expect(heldIn(planOf(required, [node('b2'), objectsOf('4')]))).toEqual(['db spread blocks-drains']);
  expect(heldIn(planOf(required, roomy))).toEqual([]);
  expect(
    planOf(set('topologySpreadConstraints', spreadOver('db', HOST).topologySpreadConstraints), [
      TWO,
      statefulSet('db', ['a1', 'a2']),
    ]),
  ).toMatchObject({
    changes: [{ risks: [expect.stringContaining('would be stranded by the new spread constraint')] }],
  });
});

it('holds a move that leaves a DaemonSet no pod, also if its template could not be made again anyway', () => {
  const move = set('nodeSelector', { pool: 'db' });
  const agent = (more) => workload('DaemonSet', 'db', ['a1', 'a2'], more);
  expect(heldIn(planOf(move, [TWO, agent()]))).toEqual(['db set unschedulable']);
  expect(heldIn(planOf(move, [TWO, HIGH, agent({ priorityClassName: 'gone' })]))).toEqual(['db set not-admitted']);
  expect(heldIn(planOf(move, [TWO, pool('a3'), agent()]))).toEqual([]);
});

it('rehearses the changes of a run together, and holds only the one that no longer fits', () => {
  const objects = [node('a1'), statefulSet('db', ['a1']), statefulSet('other', ['a1'])];
  expect(heldIn(planOf(cpu('3'), objects))).toEqual([]);
  expect(heldIn(planOf(cpu('3', { match: { kinds: ['StatefulSet'] } }), objects))).toEqual(['other set unschedulable']);
});

it('counts on a class that the same run creates', () => {
  const objects = [TWO, HIGH, statefulSet('db', ['a1'])];
  const creation = ensure({
    name: 'class',
    reads: ['PriorityClass.scheduling.k8s.io'],
    build: (chart) => new ApiObject(chart, 'class', priorityClass('new', 5)),
  });
  expect(heldIn(planOf(set('priorityClassName', 'new'), objects))).toEqual(['db set not-admitted']);
  expect(heldIn(planOf([creation, set('priorityClassName', 'new')], objects))).toEqual([]);
});

it('blames each policy that fails, also two that fail only together, and no other', () => {
  const objects = [node('a1', { cpu: '8' }), pool('a2'), HIGH, statefulSet('db', ['a1'])];
  const [typo, move] = [
    set('priorityClassName', 'databse', { name: 'typo' }),
    set('nodeSelector', { pool: 'db' }, { name: 'move' }),
  ];
  expect(heldIn(planOf([typo, cpu('9'), restart()], objects)).sort()).toEqual([
    'db set unschedulable',
    'db typo not-admitted',
  ]);
  const together = planOf([move, cpu('5'), restart()], objects);
  expect([heldIn(together), together.changes.length]).toEqual([['db move, set unschedulable'], 1]);
});

it('delivers to a workload whose pod has no node today either, unless the change has a fault of its own', () => {
  const pending = [node('a1', { cpu: '1' }), HIGH, statefulSet('db', ['a1', ''])];
  expect(heldIn(planOf(set('priorityClassName', 'databse'), pending))).toEqual(['db set not-admitted']);
  expect(heldIn(planOf(restart(), pending))).toEqual([]);
});

it.each([
  [
    'the preemption of another pod',
    [set('priorityClassName', 'database'), cpu('3', { name: 'cpu' })],
    'deletes pod data/other-0',
  ],
  [
    'a new node',
    [cpu('3')],
    'needs a new node',
    object('v1', 'ConfigMap', 'cluster-autoscaler-status', {}, 'kube-system'),
  ],
])('tells of %s, and holds nothing', (_, policies, risk, more = []) => {
  const plan = planOf(policies, [
    node('a1'),
    HIGH,
    statefulSet('db', ['a1']),
    deployment('other', ['a1'], { cpu: '2' }),
    more,
  ]);
  expect(plan).toMatchObject({
    held: [],
    changes: [{ risks: expect.arrayContaining([expect.stringContaining(risk)]) }],
  });
});

it('holds the change of a ConfigMap if Reloader would then restart a pod that does not come back', () => {
  const policy = fields({ name: 'config', match: { kinds: ['ConfigMap'] }, set: { 'data.level': 'debug' } });
  const objectsOf = (priorityClassName) => {
    const db = statefulSet('db', ['a1'], {
      priorityClassName,
      container: { envFrom: [{ configMapRef: { name: 'settings' } }] },
    });
    db[0].metadata.annotations = { 'reloader.stakater.com/auto': 'true' };
    return [
      TWO,
      HIGH,
      db,
      inData('v1', 'ConfigMap', 'settings', { metadata: { resourceVersion: '1', uid: 'u' }, data: { level: 'info' } }),
    ];
  };
  expect(planOf(policy, objectsOf('old')).held).toMatchObject([
    { message: expect.stringContaining('It makes StatefulSet/data/db restart.') },
  ]);
  expect(planOf(policy, objectsOf('database')).held).toEqual([]);
});

it('says once what the state lacks, however many workloads restart', () => {
  const plan = planOf(restart({ match: {} }), [statefulSet('db', ['a1', 'a2']), statefulSet('other', ['a1', 'a2'])]);
  expect(plan).toMatchObject({ changes: [{ risks: [] }, { risks: [] }], risks: [expect.stringContaining('no Nodes')] });
});

it('holds an undo whose old class is gone', async () => {
  const state = (...classes) => listOf(plain([TWO, classes, statefulSet('db', ['a1'], { priorityClassName: 'old' })]));
  const project = newProject({ 'snapshots/prod.json': state(HIGH, priorityClass('old', 1)) });
  await project.policies({ rule: 'fields', ...setting('priorityClassName', 'database') }).synth();
  const synced = (...classes) =>
    listOf(plain([TWO, classes, statefulSet('db', ['a1'], { priorityClassName: 'database' })]));
  const undone = async (...classes) =>
    project
      .write({ 'snapshots/prod.json': synced(...classes) })
      .policies()
      .plan('--undo=set');
  expect(reasonsOf(await undone(HIGH))).toEqual({ db: 'not-admitted' });
  expect(await undone(HIGH, priorityClass('old', 1))).toMatchObject({
    held: [],
    changes: [{ fields: [{ to: 'old' }] }],
  });
});

describe('a snapshot', () => {
  const elsewhere = (objects) =>
    plain(objects).map((one) => ({ ...one, metadata: { ...one.metadata, namespace: 'elsewhere' } }));
  const snapshotOf = async (...objects) => {
    const project = newProject({ 'raw.json': listOf(plain([node('a1'), HIGH, statefulSet('db', ['a1']), objects])) });
    await project
      .policies({ name: 'restart', rule: 'tolerations', match: only('db'), add: [DEDICATED] })
      .succeed('snapshot', '--state=raw.json', '--cluster=prod');
    return project;
  };
  const reasonsFor = async (project, ...args) =>
    reasonsOf(await project.policies({ rule: 'fields', ...setting(...args) }).plan());

  it("has other namespaces' pods only as a sum, which still takes its room", async () => {
    const project = await snapshotOf(elsewhere([pod('stranger-1', 'a1'), pod('stranger-2', 'a1')]));
    expect(JSON.stringify(project.files('snapshots'))).not.toMatch(/stranger|elsewhere/);
    expect(await reasonsFor(project, 'containers[main].resources.requests.cpu', '2')).toEqual({});
    expect(await reasonsFor(project, 'containers[main].resources.requests.cpu', '2001m')).toEqual({
      db: 'unschedulable',
    });
    expect(await reasonsFor(project, 'priorityClassName', 'databse')).toEqual({ db: 'not-admitted' });
  });

  it('keeps a pod of another namespace that wants to be apart from ours', async () => {
    const averse = apart('db');
    averse.affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution[0].namespaces = ['data'];
    expect(reasonsOf(await (await snapshotOf(elsewhere([pod('stranger', 'a1', averse)]))).plan())).toEqual({
      db: 'unschedulable',
    });
  });

  it('of an earlier format, without nodes, takes a restart and holds a move', async () => {
    const project = await snapshotOf();
    const { sketched: _, ...index } = JSON.parse(project.read('snapshots/prod/snapshot.json'));
    const files = index.files.filter((file) => !file.includes('sketches'));
    for (const file of index.files.filter((one) => !files.includes(one)))
      rmSync(project.path(`snapshots/prod/${file}`));
    const listed = [...index.listed, { kind: 'Node', only: { selections: [], lookups: [] } }];
    project.write({ 'snapshots/prod/snapshot.json': JSON.stringify({ ...index, version: 2, files, listed }) });
    expect(await project.plan()).toMatchObject({
      held: [],
      risks: [expect.stringContaining('Run trueup snapshot again')],
    });
    expect(await reasonsFor(project, 'nodeSelector', { pool: 'db' })).toEqual({ db: 'not-in-snapshot' });
  });

  it('whose sketches are damaged is refused', async () => {
    const project = await snapshotOf();
    project.write({ 'snapshots/prod/data/sketches.snapshot.json': '{"format": "trueup/sketches", "Pod": [1]}' });
    expect(await project.trueup('plan')).toMatchObject({ code: 2, stderr: expect.stringContaining('is damaged') });
  });
});

describe('a restart that is delivered has a risk', () => {
  const at = (mountPath, rest) => ({
    disks: ZONE,
    container: { image: 'postgres:17', volumeMounts: [{ name: 'data', mountPath }], ...rest },
  });
  const risksOf = (objects) => planOf(restart(), objects).changes[0].risks.join(' ');
  const DOUBT = `A restart may erase its data, since container main has no claim at ${DATA}.`;

  it('if something unseen may have moved the data into the claim', () => {
    const unseen = { envFrom: [{ secretRef: { name: 'login' } }] };
    expect(risksOf(statefulSet('db', ['a1'], at('/data', unseen)))).toContain(DOUBT);
    expect(risksOf(statefulSet('db', ['a1'], at(DATA, unseen)))).not.toContain('erase');
  });

  it('if the state has no pod that shows whether a database has a volume', () => {
    expect(risksOf([statefulSet('db', ['a1'], at('/data'))[0]])).toContain(DOUBT);
    expect(risksOf([statefulSet('db', ['a1'], at(DATA))[0]])).not.toContain('erase');
  });

  it('if it costs two members their majority', () => {
    const etcd = at('/data', { image: 'quay.io/coreos/etcd:v3.5.0' });
    expect(risksOf(statefulSet('db', ['a1', 'a2'], etcd))).toContain('Add a third member.');
    expect(risksOf(statefulSet('db', ['a1', 'a2', 'a3'], etcd))).not.toContain('majority');
    expect(risksOf(statefulSet('db', ['a1', 'a2'], at(DATA)))).not.toContain('majority');
  });
});
