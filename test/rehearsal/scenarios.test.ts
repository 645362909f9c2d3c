import { describe, expect, it } from 'vitest';
import {
  apart,
  budget,
  deployment,
  drain,
  fatesIn,
  HOST,
  harmsIn,
  node,
  nodes,
  plain,
  play,
  spreadOver,
  statefulSet,
  workload,
  ZONE,
} from './estate.ts';

const ON = ['a1', 'b1', 'c1'];
const ZONES = nodes(...ON);
const oneAtATime = budget('db', { maxUnavailable: 1 });
const IN_CLAIM = { name: 'data', mountPath: '/var/lib/postgresql/data' };
const inEmptyDir = (image, mountPath) => ({
  container: { image, volumeMounts: [{ name: 'files', mountPath }] },
  volumes: [{ name: 'files', emptyDir: {} }],
});

describe('harm', () => {
  const SPARE = nodes('a1', 'a2', 'a3');

  it.each([
    ['nothing, with a budget', [statefulSet('db', ['a1', 'a1', 'a2'], { disks: ZONE }), oneAtATime], []],
    ['a majority, without', statefulSet('db', ['a1', 'a1', 'a2'], { disks: ZONE }), ['db loses-majority: together']],
    [
      'no majority for Postgres',
      statefulSet('db', ['a1', 'a1', 'a2'], {
        disks: ZONE,
        container: { image: 'postgres:17', volumeMounts: [IN_CLAIM] },
      }),
      [],
    ],
    [
      'one replica, databases first',
      [deployment('app', ['a1']), statefulSet('db', ['a1'], { disks: ZONE })],
      ['db down: one-replica', 'app down: one-replica'],
    ],
    ['nothing for what is down already', deployment('app', ['a1!']), []],
    ['nothing for a Job', workload('Job', 'backup', ['a1']), []],
    [
      'a database in an emptyDir',
      deployment('db', ['a1'], inEmptyDir('postgres:17', '/var/lib/postgresql/data')),
      ['db loses-data for good: data-in-pod'],
    ],
    [
      "no data in a database's scratch space",
      deployment('db', ['a1', 'a2'], {
        container: {
          image: 'postgres:17',
          volumeMounts: [{ name: 'files', mountPath: '/var/run/postgresql' }, IN_CLAIM],
        },
        volumes: [
          { name: 'files', emptyDir: {} },
          { name: 'data', nfs: { server: 'files', path: '/' } },
        ],
      }),
      [],
    ],
    [
      'a database without a volume',
      deployment('db', ['a1'], { container: { image: 'postgres:17' } }),
      ['db loses-data for good: data-in-pod'],
    ],
    ['no data in a cache', deployment('cache', ['a1', 'a2'], inEmptyDir('redis:8', '/data')), []],
    ["a node's disk", statefulSet('db', ['a1'], { disks: HOST }), ['db loses-data for good: data-on-node']],
  ])('%s', (_, objects, harms) => {
    expect(harmsIn(drain([SPARE, objects], 'a1'))).toEqual(harms);
  });
});

it('tells of the data that only a budget still keeps, and does not advise to lift that budget', () => {
  const objectsOf = (disks) => [
    nodes('a1', 'a2'),
    statefulSet('db', ['a1'], { disks }),
    budget('db', { minAvailable: 1 }),
  ];
  const local = play(objectsOf(HOST), { type: 'upgrade' });
  expect([harmsIn(local), local.pods[0].fix]).toEqual([
    ['db loses-data for good: data-on-node'],
    expect.stringContaining('Do not lift'),
  ]);
  expect(play(objectsOf(ZONE), { type: 'upgrade' })).toMatchObject({
    workloads: [],
    pods: [{ fix: expect.stringContaining('maxUnavailable') }],
  });
});

it('knows a database in an emptyDir by its pod, if the state lacks its workload', () => {
  const [, running] = statefulSet('db', ['a1'], inEmptyDir('postgres:17', '/var/lib/postgresql/data'));
  expect(harmsIn(drain([nodes('a1', 'a2'), running], 'a1'))).toEqual(['db loses-data for good: data-in-pod']);
});

describe('an upgrade', () => {
  const zonal = [ZONES, statefulSet('db', ON, { disks: ZONE, ...apart('db') }), oneAtATime];
  const upgrade = (objects, surge) => play(objects, { type: 'upgrade', surge });

  it('moves each pod to the node that replaces its own, and counts the spare nodes of each zone', () => {
    const result = upgrade(zonal, 1);
    expect([result.verdict, fatesIn(result)]).toEqual(['safe', { 'db-0': 'moves', 'db-1': 'moves', 'db-2': 'moves' }]);
    expect(result.spareNodes).toEqual(['a', 'b', 'c'].map((zone) => ({ zone, count: 1 })));
  });

  it('needs no spare node if the others have room', () => {
    expect(upgrade([ZONES, deployment('web', ON)], 0)).toMatchObject({ verdict: 'safe', spareNodes: [] });
  });

  it('without a surge is blocked by two pods under one budget that have nowhere to go', () => {
    const objects = [node('a1'), deployment('db', ['a1', 'a1']), oneAtATime];
    expect(
      upgrade(objects, 0)
        .pods.map(({ outcome }) => outcome)
        .sort(),
    ).toEqual(['blocked', 'stranded']);
    expect(upgrade(objects, 1).verdict).toBe('safe');
  });

  it("strands a pod whose volume was on the old node's disk, and stops at the next", () => {
    const result = upgrade([ZONES, statefulSet('db', ON, { disks: HOST }), oneAtATime], 1);
    expect(fatesIn(result)).toEqual({
      'db-0': 'stranded volume-out-of-reach',
      'db-1': 'blocked budget',
      'db-2': 'blocked budget',
    });
    expect(result.nodes.map(({ outcome }) => outcome)).toEqual(['goes', 'blocked', 'blocked']);
  });

  it('names the pods that drainers do not wait for', () => {
    const slow = [600, 1800].map((seconds) =>
      deployment(`for-${seconds}`, ON, { terminationGracePeriodSeconds: seconds }),
    );
    expect(upgrade([ZONES, slow], 1).hindrances).toMatchObject([
      {
        workload: { name: 'for-1800' },
        cause: expect.stringContaining('cluster-autoscaler waits 600 s and EKS waits 900 s.'),
      },
    ]);
  });
});

describe('an outage', () => {
  const outage = (objects) => play([ZONES, objects], { type: 'outage', zone: 'a' });

  it('asks no budget, and strands what is tied to the zone', () => {
    const result = outage([
      statefulSet('db', ['a1', 'a1', 'b1'], { disks: ZONE }),
      budget('db', { maxUnavailable: 0 }),
    ]);
    expect(result.pods.map(({ outcome }) => outcome)).toEqual(['stranded', 'stranded']);
    expect(harmsIn(result)).toEqual(['db loses-majority for good: volume-out-of-reach']);
  });

  it('is unsafe only if something stays down', () => {
    expect(outage(statefulSet('db', ON, { disks: ZONE })).verdict).toBe('disruptive');
    expect(outage(statefulSet('db', ['a1'], { disks: ZONE })).verdict).toBe('unsafe');
  });

  it('leaves the lost zone as a domain of a spread constraint', () => {
    expect(fatesIn(outage(deployment('web', ON, spreadOver('web', ZONE))))).toEqual({ 'web-0': 'stranded spread' });
    expect(outage(deployment('web', ON, spreadOver('web', ZONE, { nodeTaintsPolicy: 'Honor' }))).verdict).toBe('safe');
  });
});

it('rehearses on the cluster as some updates would leave it', () => {
  const objects = plain([
    nodes('a1', 'a2'),
    deployment('db', ['a1', 'a2'], spreadOver('db', HOST)),
    budget('db', { maxUnavailable: 0 }),
  ]);
  const [before, blocking] = ['Deployment', 'PodDisruptionBudget'].map((kind) =>
    objects.find((one) => one.kind === kind),
  );
  const after = structuredClone(before);
  after.spec.template.spec.topologySpreadConstraints[0].nodeTaintsPolicy = 'Honor';
  const fatesWith = (...updates) =>
    Object.values(fatesIn(play(objects, { type: 'drain', nodes: ['a1'] }, { updates })));
  expect(fatesWith()).toEqual(['blocked budget']);
  expect(fatesWith({ before: blocking, after: oneAtATime })).toEqual(['stranded spread']);
  expect(
    new Set(fatesWith({ before: blocking, after: oneAtATime }, { before, after }).map((fate) => fate.replace('?', ''))),
  ).toEqual(new Set(['moves']));
});

describe('a state that lacks something', () => {
  const objects = [ZONES, deployment('web', ON)];
  const without = (kind, scenario = { type: 'upgrade' }) =>
    play(
      plain(objects).filter((one) => one.kind !== kind),
      scenario,
      { unlisted: [kind] },
    );

  it.each(['Node', 'Pod', 'PodDisruptionBudget'])('is not evaluated without %s', (kind) => {
    expect(without(kind)).toMatchObject({
      verdict: 'not-evaluated',
      unchecked: [expect.stringContaining(`no ${kind}s`)],
    });
  });

  it('is not evaluated if a workload says that it has pods, and the state has none of them', () => {
    const [podless] = statefulSet('db', ON);
    expect(play([objects, podless], { type: 'upgrade' })).toMatchObject({
      verdict: 'not-evaluated',
      unchecked: [expect.stringContaining('none of StatefulSet/data/db')],
    });
  });

  it('needs no budgets for an outage, and no workloads to place their pods', () => {
    expect(without('PodDisruptionBudget', { type: 'outage', zone: 'a' }).verdict).toBe('safe');
    expect(without('Deployment')).toMatchObject({
      verdict: 'safe',
      unchecked: [expect.stringContaining('such as Deployments, of 3 pods')],
    });
  });

  it.each([
    [{ nodes: ['a1', 'b2'] }, 'has no node b2; did you mean "b1"?'],
    [{ zone: 'd' }, 'has no node in the zone d'],
    [{ selector: 'pool=old' }, 'has no node that fits'],
  ])('refuses %j', (nodes, message) => {
    expect(() => play(objects, { type: 'drain', ...nodes })).toThrow(message);
  });
});
