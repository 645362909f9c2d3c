import { describe, expect, it } from 'vitest';
import { rehearseRestarts } from '../../src/rehearsal/restarts.js';
import { Scene } from '../../src/rehearsal/scene.js';
import {
  deployment,
  drain,
  fatesIn,
  harmsIn,
  inData,
  mounting,
  node,
  nodes,
  object,
  plain,
  play,
  pod,
  priorityClass,
  statefulSet,
  storeOf,
  workload,
  ZONE,
} from './estate.ts';

// What the real control plane has shown in test/system/cluster/rehearsal.test.ts.

const quota = (hard, used) =>
  inData('v1', 'ResourceQuota', 'pods', { spec: { hard: { pods: hard } }, status: { used: { pods: used } } });

describe('in an outage', () => {
  const lose = (tolerations) =>
    fatesIn(play([nodes('a1', 'b1'), deployment('app', ['a1'], { tolerations })], { type: 'outage', nodes: ['a1'] }));

  it('a pod that tolerates every taint may be put on the lost node', () => {
    expect(lose([{ operator: 'Exists' }])['app-0']).toMatch(/ no-node\?$/);
  });

  it('a pod that tolerates one taint is not', () => {
    expect(lose([{ key: 'spot', operator: 'Exists' }])).toEqual({ 'app-0': 'moves' });
  });
});

it('priority does not decide which pod gets the last place in a quota', () => {
  const objects = [
    nodes('a1', 'b1'),
    priorityClass('high', 10),
    deployment('app', ['a1'], { priorityClassName: 'high', priority: 10 }),
    deployment('web', ['a1']),
  ];
  expect(drain([objects, quota('1', '2')], 'a1').pods.map(({ certain }) => certain)).toEqual([false, false]);
  expect(fatesIn(drain([objects, quota('2', '2')], 'a1'))).toEqual({ 'app-0': 'moves', 'web-0': 'moves' });
});

it('a StatefulSet whose claim is being deleted comes back anywhere, and empty', () => {
  const objects = plain([node('a1'), node('b1'), statefulSet('db', ['a1'], { disks: ZONE })]);
  objects.find(({ kind }) => kind === 'PersistentVolumeClaim').metadata.deletionTimestamp = '2026-01-05T09:00:00Z';
  const result = drain(objects, 'a1');
  expect([result.verdict, fatesIn(result)]).toEqual(['unsafe', { 'db-0': 'moves' }]);
  expect(harmsIn(result)).toEqual(['db loses-data for good: claim-deleted']);
});

it("a volume that is yet to be made counts against a node's limit", () => {
  const driver = 'disks.example.com';
  const withLimit = (count) => [
    nodes('a1', 'a2'),
    object('storage.k8s.io/v1', 'CSINode', 'a2', { spec: { drivers: [{ name: driver, allocatable: { count } }] } }),
    object('storage.k8s.io/v1', 'StorageClass', 'fast', { provisioner: driver }),
    inData('v1', 'PersistentVolumeClaim', 'files', { spec: { storageClassName: 'fast' } }),
    pod('new', 'a2!', mounting('files')),
    statefulSet('db', ['a1'], { disks: ZONE }),
  ];
  expect(fatesIn(drain(withLimit(1), 'a1'))).toEqual({ 'db-0': 'stranded no-room' });
  expect(fatesIn(drain(withLimit(2), 'a1'))).toEqual({ 'db-0': 'moves' });
});

describe('a restart', () => {
  const failureOf = (others, [before, ...pods], change) => {
    const after = plain([before])[0];
    Object.assign(after.spec.template.spec, change);
    const updates = [{ before: plain([before])[0], after }];
    const scene = new Scene(storeOf([others, before, pods]), { updates });
    return rehearseRestarts(updates, scene).get(updates[0]).failure?.reason;
  };
  const HARMLESS = { terminationGracePeriodSeconds: 60 };

  it('loses its room to a pod that has been waiting for it', () => {
    const db = statefulSet('db', ['a1'], { cpu: '3' });
    expect(failureOf([node('a1'), deployment('app', [''], { cpu: '2' })], db, HARMLESS)).toBe('no-room');
    expect(failureOf([node('a1'), deployment('app', [''], { cpu: '5' })], db, HARMLESS)).toBeUndefined();
  });

  it("makes a DaemonSet's pod even on a node that its RuntimeClass does not select", () => {
    const jail = object('node.k8s.io/v1', 'RuntimeClass', 'jail', { scheduling: { nodeSelector: { [ZONE]: 'a' } } });
    const on = (...names) =>
      failureOf([nodes(...names), jail], workload('DaemonSet', 'agent', names), { runtimeClassName: 'jail' });
    expect([on('a1', 'b1'), on('a1', 'a2')]).toEqual(['no-node', undefined]);
  });
});

describe("on an upgrade's new node", () => {
  const pinned = { nodeSelectorTerms: [{ matchFields: [{ key: 'metadata.name', operator: 'In', values: ['a1'] }] }] };
  const affinity = { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: pinned } };
  const upgrade = (agent) =>
    fatesIn(play([node('a1'), statefulSet('db', ['a1'], { cpu: '3' }), agent], { type: 'upgrade', surge: 1 }));

  it("a DaemonSet's pod takes room, even if it has none on the old node", () => {
    expect(upgrade(workload('DaemonSet', 'agent', [''], { cpu: '2', affinity }))).toEqual({
      'db-0': 'stranded no-room',
    });
    expect(upgrade(workload('DaemonSet', 'agent', [''], { cpu: '5', affinity }))).toEqual({ 'db-0': 'moves' });
  });
});

it('a waiting pod that tolerates the cordon may take the room that an eviction frees', () => {
  const anywhere = { cpu: '3', tolerations: [{ operator: 'Exists' }] };
  const withWaiting = (template) =>
    fatesIn(drain([node('a1'), deployment('app', ['a1'], anywhere), deployment('web', [''], template)], 'a1'));
  expect(withWaiting(anywhere)).toEqual({ 'app-0': 'stranded no-room?' });
  expect(withWaiting({ cpu: '3' })).toEqual({ 'app-0': 'moves' });
});

it('each eviction uses up one retry of a Job', () => {
  const outcomesWith = (backoffLimit) =>
    drain([nodes('a1', 'b1'), workload('Job', 'import', ['a1', 'a1'], { spec: { backoffLimit } })], 'a1').pods.map(
      ({ outcome }) => outcome,
    );
  expect(outcomesWith(1)).toContain('lost');
  expect(outcomesWith(2)).toEqual(['moves', 'moves']);
});

it('a replica that waits behind a pending one takes room too, once it is made', () => {
  const movesWith = (replicas) => {
    const objects = [
      node('a1', { cpu: '2' }),
      deployment('web', ['a1']),
      statefulSet('db', ['a1', ''], { spec: { replicas } }),
    ];
    return play(objects, { type: 'upgrade' }).pods.filter(({ outcome }) => outcome === 'moves').length;
  };
  expect([movesWith(2), movesWith(3)]).toEqual([1, 0]);
});
