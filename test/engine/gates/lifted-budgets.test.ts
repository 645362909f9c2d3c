import { describe, expect, it } from 'vitest';
import { tryPolicies } from '../../../src/engine/testing/index.js';
import { disruptionBudget, fields } from '../../../src/index.js';
import { budget, HOST, plain, ZONE } from '../../rehearsal/estate.ts';
import { BASE, db, inEmptyDir } from '../../support/audit.ts';
import { application, appliedBy, gitOpsProject } from '../../support/gitops.ts';
import { namesOf, reasonsOf } from '../../support/policies.ts';
import { listOf, newProject } from '../../support/project.ts';

const BLOCKING = { limits: { minAvailable: 1 } };
const inPod = db(['a1'], { ...BLOCKING, ...inEmptyDir('postgres:17'), disks: undefined });
const onNode = db(['a1'], { ...BLOCKING, disks: HOST });
const inZone = db(['a1'], { ...BLOCKING, disks: ZONE });

const REPAIR = { name: 'own', maxUnavailable: 1, repair: true };
const setting = (kind, set, rest = {}) => fields({ name: 'own', match: { kinds: [kind] }, set, ...rest });
const LOOSEN = { 'spec.minAvailable': 0 };

function outcomeOf(policy, objects) {
  const { plan } = tryPolicies(policy, plain([BASE, objects]));
  return { changed: namesOf(plan.changes), held: reasonsOf(plan) };
}
const [HELD, THROUGH] = [
  { changed: [], held: { db: 'loses-data' } },
  { changed: ['db'], held: {} },
];

describe.each([
  ['a repair', disruptionBudget(REPAIR)],
  ['a lower limit', setting('PodDisruptionBudget', LOOSEN)],
  ['another selector', setting('PodDisruptionBudget', { 'spec.selector.matchLabels.app': 'other' })],
])('%s that lifts a blocking budget', (_, policy) => {
  it.each([
    ['is held for a database in an emptyDir', inPod, HELD],
    ["is held for one on a node's disk", onNode, HELD],
    ['is held where the state has no pods', inPod.filter(({ kind }) => kind !== 'Pod'), HELD],
    ['goes through for one whose volume can follow', inZone, THROUGH],
  ])('%s', (_, objects, outcome) => {
    expect(outcomeOf(policy, objects)).toEqual(outcome);
  });
});

it('lets the data go with allowDelete', () => {
  expect(outcomeOf(disruptionBudget({ ...REPAIR, allowDelete: true }), inPod)).toEqual(THROUGH);
});

it('passes a budget that still blocks, or never did', () => {
  expect(outcomeOf(setting('PodDisruptionBudget', { 'spec.minAvailable': 2 }), inPod)).toEqual(THROUGH);
  const loose = [inPod.slice(0, -1), { ...inPod.at(-1), spec: budget('db', { maxUnavailable: 1 }).spec }];
  expect(outcomeOf(setting('PodDisruptionBudget', { 'spec.maxUnavailable': 2 }), loose)).toEqual(THROUGH);
});

it.each([
  { rule: 'disruptionBudget', ...REPAIR },
  { rule: 'fields', name: 'own', match: { kinds: ['PodDisruptionBudget'] }, set: LOOSEN },
])('holds $rule from a snapshot too', async (policy) => {
  const project = newProject({ 'raw.json': listOf(plain([BASE, onNode, db(['b1'], BLOCKING, 'safe')])) });
  project.policies(policy);
  await project.succeed('snapshot', '--state=raw.json', '--cluster=prod');
  const plan = await project.plan();
  expect([namesOf(plan.changes), reasonsOf(plan)]).toEqual([['safe'], { db: 'loses-data' }]);
});

it.each([
  ['holds one more replica in Git, which lifts the budget too', inPod, HELD],
  ['passes it for a volume that can follow', inZone, THROUGH],
])('%s', async (_, objects, outcome) => {
  const [{ status, ...written }, ...others] = plain(objects);
  written.metadata = { name: 'db' };
  const app = application('db', { path: 'db' }, { namespace: 'data' });
  const state = listOf(plain([BASE, app, appliedBy(app, [written]), others]));
  const project = gitOpsProject({ 'db/db.yaml': written, 'raw.json': state });
  project.policies({ name: 'own', rule: 'fields', match: { kinds: ['StatefulSet'] }, set: { 'spec.replicas': 2 } });
  const plan = await project.plan('--state=raw.json');
  expect({ changed: namesOf(plan.changes), held: reasonsOf(plan) }).toEqual(outcome);
});

it.each([
  [['a1', 'b1'], true],
  [['a1', 'b1', 'c1'], false],
])('the repair of the budget of etcd on %j warns of its majority: %s', (on, warns) => {
  const container = { image: 'quay.io/coreos/etcd:v3.5.0', volumeMounts: [{ name: 'data', mountPath: '/data' }] };
  const etcd = db(on, { container, limits: { minAvailable: on.length } });
  const [{ notes }] = tryPolicies(disruptionBudget(REPAIR), plain([BASE, etcd])).plan.changes;
  expect(notes.join().includes('no majority during a drain')).toBe(warns);
});
