import { describe, expect, it } from 'vitest';
import {
  apart,
  budget,
  deployment,
  disk,
  drain,
  fatesIn,
  harmsIn,
  mounting,
  nodes,
  pod,
  statefulSet,
  workload,
} from './estate.ts';

const THREE = nodes('a1', 'a2', 'a3');

describe('budgets', () => {
  it.each([
    ['one may go', ['a1', 'a2'], { maxUnavailable: 1 }, { 'web-0': 'moves' }],
    ['two on one node go in turn', ['a1', 'a1'], { maxUnavailable: 1 }, { 'web-0': 'moves', 'web-1': 'moves' }],
    ['one replica under minAvailable 1', ['a1'], { minAvailable: 1 }, { 'web-0': 'blocked budget' }],
    ['maxUnavailable 0', ['a1', 'a2'], { maxUnavailable: 0 }, { 'web-0': 'blocked budget' }],
    ['a share to keep is rounded up', ['a1', 'a2', 'a3'], { minAvailable: '67%' }, { 'web-0': 'blocked budget' }],
    ['a share to lose is rounded up', ['a1', 'a2', 'a3'], { maxUnavailable: '1%' }, { 'web-0': 'moves' }],
    ['an unready sibling uses it up', ['a1', 'a2!'], { maxUnavailable: 1 }, { 'web-0': 'blocked budget' }],
    ['an unready pod goes if it is met', ['a1!', 'a2'], { minAvailable: 1 }, { 'web-0': 'moves' }],
    ['an unready pod stays if it is not', ['a1!', 'a2'], { minAvailable: 2 }, { 'web-0': 'blocked budget' }],
    [
      'unless it always may',
      ['a1!', 'a2'],
      { minAvailable: 2, unhealthyPodEvictionPolicy: 'AlwaysAllow' },
      { 'web-0': 'moves' },
    ],
    ['no selector covers nothing', ['a1'], { minAvailable: 1, selector: undefined }, { 'web-0': 'moves' }],
    ['an empty selector covers all', ['a1'], { minAvailable: 1, selector: {} }, { 'web-0': 'blocked budget' }],
  ])('%s', (_, on, spec, fates) => {
    expect(fatesIn(drain([THREE, deployment('web', on), budget('web', spec)], 'a1'))).toEqual(fates);
  });

  it('suggests more replicas only where those help', () => {
    const fixFor = (spec) => drain([THREE, deployment('web', ['a1']), budget('web', spec)], 'a1').pods[0].fix;
    expect(fixFor({ minAvailable: 1 })).toContain('more replicas');
    expect(fixFor({ maxUnavailable: 0 })).not.toContain('replicas');
  });

  it('blocks a pod with two, whatever they allow', () => {
    const budgets = ['one', 'two'].map((name) => budget(name, { maxUnavailable: 2 }, 'web'));
    const result = drain([THREE, deployment('web', ['a1', 'a2']), budgets], 'a1');
    expect(result.pods).toMatchObject([{ outcome: 'blocked', cause: expect.stringContaining('budgets one and two') }]);
    expect([result.verdict, result.nodes[0].outcome]).toEqual(['unsafe', 'blocked']);
  });

  it("allows nothing by maxUnavailable if it covers a Job's pod, and counts that pod under a whole minAvailable", () => {
    const objects = [
      THREE,
      deployment('web', ['a1', 'a2']),
      workload('Job', 'backup', ['a3'], { labels: { app: 'web' } }),
    ];
    expect(drain([objects, budget('web', { maxUnavailable: 1 })], 'a1').pods[0].cause).toContain('Job backup');
    expect(fatesIn(drain([objects, budget('web', { minAvailable: 2 })], 'a1'))).toEqual({ 'web-0': 'moves' });
  });

  it('blocks the next pod once a replacement is stranded', () => {
    const objects = [THREE, statefulSet('db', ['a1', 'a2', 'a3'], apart('db')), budget('db', { maxUnavailable: 1 })];
    expect(fatesIn(drain(objects, 'a1', 'a2'))).toEqual({ 'db-0': 'stranded pod-affinity', 'db-1': 'blocked budget' });
  });
});

describe('kubectl', () => {
  it("leaves the node's own pods, and loses one without an owner or a Job's last try", () => {
    const mirror = pod('static', 'a1', { cpu: '0', owner: { apiVersion: 'v1', kind: 'Node', name: 'a1' } });
    const jobs = [workload('Job', 'once', ['a1'], { spec: { backoffLimit: 0 } }), workload('Job', 'again', ['a1'])];
    const result = drain([THREE, mirror, workload('DaemonSet', 'agent', ['a1']), pod('bare', 'a1'), jobs], 'a1');
    expect(fatesIn(result)).toEqual({ bare: 'lost no-owner', 'once-0': 'lost no-owner', 'again-0': 'moves' });
    expect(result.nodes[0].otherPods).toEqual(['data/agent-0', 'data/static']);
  });
});

describe('operators', () => {
  const cloudNativePg = (on) => [
    on.map((where, i) => [
      pod(`pg-${i}`, where, {
        labels: {
          'cnpg.io/cluster': 'pg',
          'cnpg.io/podRole': 'instance',
          'cnpg.io/instanceRole': i === 0 ? 'primary' : 'replica',
        },
        owner: { apiVersion: 'postgresql.cnpg.io/v1', kind: 'Cluster', name: 'pg' },
        ...mounting(`pg-${i}`),
      }),
      disk(`pg-${i}`),
    ]),
    budget('pg-primary', { minAvailable: 1, selector: { matchLabels: { 'cnpg.io/instanceRole': 'primary' } } }),
  ];

  it('a healthy CloudNativePG cluster switches over, also if its replica has to move first', () => {
    expect(drain([THREE, cloudNativePg(['a1', 'a2'])], 'a1').verdict).toBe('safe');
    const both = drain([THREE, cloudNativePg(['a1', 'a2'])], 'a1', 'a2');
    expect([fatesIn(both), harmsIn(both)]).toEqual([{ 'pg-0': 'moves', 'pg-1': 'moves' }, []]);
  });

  it.each([
    [['a1'], 'spec.instances'],
    [['a1', 'a2!'], 'Get a replica running'],
  ])('a CloudNativePG primary without a ready replica blocks the drain: %j', (on, fix) => {
    expect(drain([THREE, cloudNativePg(on)], 'a1').pods).toMatchObject([
      { outcome: 'blocked', fix: expect.stringContaining(fix) },
    ]);
  });

  it("Zalando's switchover depends on its settings", () => {
    const objects = statefulSet('pg', ['a1', 'a2'], { labels: { application: 'spilo', 'cluster-name': 'pg' } });
    for (const [i, role] of ['master', 'replica'].entries()) objects[i + 1].metadata.labels['spilo-role'] = role;
    const primary = budget('pg', { minAvailable: 1, selector: { matchLabels: { 'spilo-role': 'master' } } });
    const result = drain([THREE, objects, primary], 'a1');
    expect([result.verdict, fatesIn(result)]).toEqual(['disruptive', { 'pg-0': 'moves budget?' }]);
  });

  it("Strimzi's budget of zero blocks only without its Drain Cleaner", () => {
    const labels = { app: 'kafka', 'strimzi.io/cluster': 'kafka', 'strimzi.io/pool-name': 'all' };
    const owner = { apiVersion: 'core.strimzi.io/v1beta2', kind: 'StrimziPodSet', name: 'kafka-all' };
    const kafka = [
      THREE,
      ['a1', 'a2', 'a3'].map((on, i) => pod(`kafka-${i}`, on, { labels, owner })),
      budget('kafka', { minAvailable: 3 }),
    ];
    expect(fatesIn(drain(kafka, 'a1'))).toEqual({ 'kafka-0': 'blocked budget' });
    expect(fatesIn(drain([kafka, deployment('strimzi-drain-cleaner', ['a3'])], 'a1'))).toEqual({ 'kafka-0': 'moves' });
  });
});
