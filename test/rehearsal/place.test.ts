import { describe, expect, it } from 'vitest';
import {
  apart,
  deployment,
  disk,
  drain,
  fatesIn,
  HOST,
  mounting,
  node,
  nodes,
  object,
  play,
  priorityClass,
  spreadOver,
  statefulSet,
  workload,
  ZONE,
} from './estate.ts';

const PORT = { container: { ports: [{ containerPort: 80, hostPort: 80 }] } };
const TAINT = { key: 'dedicated', value: 'db', effect: 'NoSchedule' };
const limitOf = (count) =>
  object('storage.k8s.io/v1', 'CSINode', 'a2', {
    spec: { drivers: [{ name: 'disks.example.com', allocatable: { count } }] },
  });
const db = (options) => statefulSet('db', ['a1'], options);

describe('a pod is stranded, and its harmless neighbour moves', () => {
  it.each([
    [
      'a node selector',
      'no-node',
      (ok) => [node('a2', { labels: { pool: ok ? 'db' : 'web' } }), db({ nodeSelector: { pool: 'db' } })],
    ],
    ['a taint', 'no-node', (ok) => [node('a2', { taints: [TAINT] }), db({ tolerations: ok ? [TAINT] : [] })]],
    ['a small node', 'no-node', (ok) => [node('a2', { cpu: ok ? '1' : '999m' }), db()]],
    [
      'what other pods use',
      'no-room',
      (ok) => [node('a2'), deployment('web', ['a2'], { cpu: ok ? '3' : '3001m' }), db()],
    ],
    ['the number of pods', 'no-room', (ok) => [node('a2', { pods: ok ? '2' : '1' }), deployment('web', ['a2']), db()]],
    ['a host port', 'no-room', (ok) => [node('a2'), deployment('web', ['a2'], ok ? {} : PORT), db(PORT)]],
    ["its volume's zone", 'volume-out-of-reach', (ok) => [node(ok ? 'a2' : 'b1'), db({ disks: ZONE })]],
    ["its node's disk", 'volume-out-of-reach', (ok) => [node('a2'), db({ disks: ok ? ZONE : HOST })]],
    [
      'an attach limit',
      'no-room',
      (ok) => [node('a2'), limitOf(ok ? 2 : 1), statefulSet('other', ['a2'], { disks: ZONE }), db({ disks: ZONE })],
    ],
    [
      'its anti-affinity',
      'pod-affinity',
      (ok) => [node('a2'), deployment('web', ['a2']), db(apart(ok ? 'none' : 'web'))],
    ],
    [
      "another's anti-affinity",
      'pod-affinity',
      (ok) => [node('a2'), deployment('web', ['a2'], apart(ok ? 'none' : 'db')), db()],
    ],
    [
      'its affinity',
      'pod-affinity',
      (ok) => [node('a2'), deployment('web', ['a2']), db(apart(ok ? 'web' : 'none', HOST, 'podAffinity'))],
    ],
    [
      'a cordoned node that is still a domain',
      'spread',
      (ok) => [
        node('a2'),
        statefulSet('db', ['a1', 'a2'], spreadOver('db', HOST, ok ? { nodeTaintsPolicy: 'Honor' } : {})),
      ],
    ],
    [
      'too few domains',
      'spread',
      (ok) => [
        node('a2'),
        statefulSet('db', ['a1', 'a2'], spreadOver('db', HOST, { nodeTaintsPolicy: 'Honor', minDomains: ok ? 1 : 2 })),
      ],
    ],
  ])('by %s', (_, reason, objectsOf) => {
    expect(fatesIn(drain([node('a1'), objectsOf(false)], 'a1'))).toEqual({ 'db-0': `stranded ${reason}` });
    expect(fatesIn(drain([node('a1'), objectsOf(true)], 'a1'))).toEqual({ 'db-0': 'moves' });
  });
});

it('counts a sidecar that a webhook adds, which the template lacks', () => {
  const objects = db();
  objects[1].spec.containers.push({ name: 'proxy', resources: { requests: { cpu: '500m' } } });
  expect(fatesIn(drain([node('a1'), node('a2', { cpu: '1400m' }), objects], 'a1'))).toEqual({
    'db-0': 'stranded no-node',
  });
  expect(fatesIn(drain([node('a1'), node('a2', { cpu: '1500m' }), objects], 'a1'))).toEqual({ 'db-0': 'moves' });
});

it('a StatefulSet makes no pod while one before it is stranded, unless it is Parallel', () => {
  const objectsOf = (spec) => [nodes('a1', 'b1', 'b2'), statefulSet('db', ['a1', 'b1'], { disks: ZONE, spec })];
  expect(fatesIn(drain(objectsOf({}), 'a1', 'b1'))['db-1']).toBe('stranded waits-for-pod');
  expect(fatesIn(drain(objectsOf({ podManagementPolicy: 'Parallel' }), 'a1', 'b1'))['db-1']).toBe('moves');
});

it('says where the outcome depends on the order or on the choice of a node', () => {
  const twoForOne = drain([node('a1'), node('a2', { cpu: '1' }), deployment('web', ['a1', 'a1'])], 'a1');
  expect(fatesIn(twoForOne)).toEqual({ 'web-0': 'moves no-room?', 'web-1': 'stranded no-room?' });

  const objectsOf = (cpu) => [
    node('a1'),
    node('a2'),
    node('a3', { cpu }),
    node('a4', { cpu: '1' }),
    deployment('small', ['a1']),
    deployment('big', ['a2'], { cpu: '3' }),
  ];
  expect(drain(objectsOf('3'), 'a1', 'a2').pods.map(({ certain }) => certain)).toEqual([false, true]);
  expect(fatesIn(drain(objectsOf('4'), 'a1', 'a2'))).toEqual({ 'small-0': 'moves', 'big-0': 'moves' });
});

it('two pods that share a ReadWriteOnce volume have to meet on one node', () => {
  const shared = [deployment('web', ['a1', 'a2'], mounting('files')), nodes('a1', 'a2')];
  expect(fatesIn(drain([shared, disk('files')], 'a1'))).toEqual({ 'web-0': 'moves' });
  expect(drain([shared, node('a3'), disk('files')], 'a1').pods).toMatchObject([
    { reason: 'volume-in-use', certain: false },
  ]);
  expect(fatesIn(drain([shared, node('a3'), disk('files', {}, { accessModes: ['ReadWriteMany'] })], 'a1'))).toEqual({
    'web-0': 'moves',
  });
});

describe('preemption', () => {
  const objectsOf = (rest) => [
    nodes('a1', 'a2'),
    priorityClass('high', 100, rest),
    db({ priorityClassName: 'high', priority: 100, cpu: '2' }),
    deployment('large', ['a2'], { cpu: '3' }),
    deployment('tiny', ['a2'], { cpu: '100m' }),
  ];

  it('takes only the pods that are in the way, and tells their fate', () => {
    expect(fatesIn(drain(objectsOf(), 'a1'))).toEqual({ 'db-0': 'moves', 'large-0': 'stranded no-room' });
  });

  it('does not happen for a class that never preempts', () => {
    expect(fatesIn(drain(objectsOf({ preemptionPolicy: 'Never' }), 'a1'))).toEqual({ 'db-0': 'stranded no-room' });
  });
});

describe('new nodes', () => {
  const full = (labels) => [
    node('a1', { labels }),
    node('a2', { labels }),
    deployment('web', ['a2'], { cpu: '4' }),
    db(),
  ];
  const status = object('v1', 'ConfigMap', 'cluster-autoscaler-status', {}, 'kube-system');

  it.each([
    ["cluster-autoscaler's status", [full(), status], {}],
    ["cluster-autoscaler's pod", [full(), deployment('cluster-autoscaler', ['a2'], { cpu: '0' })], {}],
    ['Karpenter', full({ 'karpenter.sh/nodepool': 'main' }), {}],
    ['a pool in the settings', full(), { pools: [{ name: 'spare', labels: {} }] }],
  ])('a lack of room needs a new node, given %s', (_, objects, options) => {
    const result = play(objects, { type: 'drain', nodes: ['a1'] }, options);
    expect([result.verdict, fatesIn(result)]).toEqual(['disruptive', { 'db-0': 'moves new-node' }]);
  });

  it('no autoscaler brings back the pool or the zone that goes, or a node with room beside its DaemonSets', () => {
    const zonal = [nodes('a1', 'b1'), db({ disks: ZONE }), status];
    expect(fatesIn(play(zonal, { type: 'outage', nodes: ['a1'] }))).toEqual({ 'db-0': 'moves new-node' });
    expect(fatesIn(play(zonal, { type: 'outage', zone: 'a' }))).toEqual({ 'db-0': 'stranded volume-out-of-reach' });
    expect(fatesIn(play(zonal, { type: 'drain', selector: `${ZONE}=a` }))).toEqual({
      'db-0': 'stranded volume-out-of-reach',
    });
    const agent = workload('DaemonSet', 'agent', ['a1'], { cpu: '3500m' });
    expect(fatesIn(drain([zonal, agent], 'a1'))).toEqual({ 'db-0': 'stranded no-room' });
  });
});
