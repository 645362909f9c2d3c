import { expect, it } from 'vitest';
import { database, tryPolicies } from '../../../src/engine/testing/index.js';
import { fields, nodePool, tolerations } from '../../../src/index.js';
import { cloudNativePg, node } from '../../support/operated.ts';
import { DEDICATED, reasonsOf, tolerate } from '../../support/policies.ts';
import { listOf, newProject } from '../../support/project.ts';

const ZONE = 'topology.kubernetes.io/zone';
const TAINT = { key: 'dedicated', value: 'db', effect: 'NoSchedule' };
const OLD = ['a', 'b'].map((zone) => node(`old-${zone}`, { labels: { [ZONE]: zone } }));
const pool = (...zones) =>
  zones.map((zone) => node(`db-${zone}`, { labels: { pool: 'db', [ZONE]: zone }, taints: [TAINT] }));
const MOVE = { name: 'move', nodeSelector: { pool: 'db' }, tolerations: [DEDICATED] };
const move = nodePool(MOVE);
const memory = (amount) =>
  fields({ name: 'memory', set: { 'spec.template.spec.containers[*].resources.requests.memory': amount } });

/** The first volume is in zone a, and the second in b. */
function zoned(objects) {
  for (const [i, volume] of objects.filter(({ kind }) => kind === 'PersistentVolume').entries())
    volume.spec.nodeAffinity = {
      required: { nodeSelectorTerms: [{ matchExpressions: [{ key: ZONE, operator: 'In', values: ['ab'[i]] }] }] },
    };
  return objects;
}
const db = (options) => zoned(database('db', { replicas: 2, ...options }));

it.each([
  ['a pool that is not there', move, [db(), OLD], /Pod db-1 would fit no node.*lacks the label pool=db/],
  [
    'a pool whose taint it lacks',
    nodePool({ ...MOVE, tolerations: undefined }),
    [db(), OLD, pool('a', 'b')],
    /db-a, has the taint dedicated:NoSchedule/,
  ],
  [
    'a pool that is not in the zone of one volume',
    move,
    [db(), OLD, pool('a')],
    /Pod db-1 .* is not in the zone of its volume/,
  ],
  [
    "the same for an operator's pods",
    move,
    [zoned(cloudNativePg()), OLD, pool('a')],
    /Pod orders-2 .* is not in the zone of its volume/,
  ],
  ['more memory than any node has', memory('9Gi'), [db(), OLD], /less memory to allocate/],
  [
    'the loss of a toleration that it needs',
    tolerations({ name: 'less', remove: [DEDICATED] }),
    [db({ tolerations: [DEDICATED] }), pool('a', 'b')],
    /taint/,
  ],
])('holds %s', (_, policy, state, message) => {
  expect(tryPolicies(policy, state).plan).toMatchObject({
    changes: [],
    held: [{ reason: 'unschedulable', message: expect.stringMatching(message) }],
  });
});

it.each([
  ['a pool in every zone', move, [db(), OLD, pool('a', 'b')], {}],
  ['all the memory of a node', memory('8Gi'), [db(), OLD], {}],
  ['a pod that fits no node today either', move, [db({ podSpec: { nodeSelector: { gone: 'yes' } } }), OLD], {}],
])('delivers %s', (_, policy, state, settings) => {
  expect(tryPolicies(policy, state, { settings }).plan).toMatchObject({ changes: [{ risks: [] }], held: [] });
});

it('delivers a pool that scales from zero, and says that it needs a new node', () => {
  const nodePools = [{ name: 'db', labels: { pool: 'db' }, taints: [TAINT] }];
  expect(tryPolicies(move, [db(), OLD], { settings: { nodePools } }).plan).toMatchObject({
    changes: [{ risks: [expect.stringContaining('needs a new node')] }],
    held: [],
  });
});

it('checks a pool that scales from zero as it checks a node', () => {
  const nodePools = [{ name: 'db', labels: { pool: 'db', [ZONE]: 'a' }, taints: [TAINT] }];
  expect(tryPolicies(move, [db(), OLD], { settings: { nodePools } }).plan.held).toMatchObject([
    { message: expect.stringContaining('pool db, is not in the zone') },
  ]);
});

it('judges by no pool if the state has no Nodes, since it may lack the one that the pod would fit', () => {
  const nodePools = [{ name: 'other', labels: { pool: 'other' } }];
  expect(tryPolicies(move, [db()], { settings: { nodePools } }).plan).toMatchObject({
    held: [],
    risks: [expect.stringContaining('no Nodes')],
  });
});

it('holds only the policy that is the cause, and lets two through that work only together', () => {
  const halves = [nodePool({ ...MOVE, tolerations: undefined }), tolerations({ name: 'tolerate', add: [DEDICATED] })];
  expect(tryPolicies(halves, [db(), OLD, pool('a', 'b')]).plan.held).toEqual([]);
  expect(tryPolicies([move, memory('9Gi')], [db(), OLD, pool('a', 'b')]).plan).toMatchObject({
    changes: [{}],
    held: [{ policy: 'memory' }],
  });
});

it.each([
  ['nodes', [db()], /not fully checked, since the state has no .*Nodes/],
  ['volumes', [db().slice(0, 1), OLD, pool('a')], /has no .*PersistentVolumeClaims/],
])('says that it was not checked without %s', (_, state, risk) => {
  expect(tryPolicies(move, state).plan).toMatchObject({
    changes: [{ risks: [] }],
    risks: [expect.stringMatching(risk)],
  });
});

it('checks a move on a snapshot that was taken before there was a policy for it', async () => {
  const project = newProject({ 'raw.json': listOf(db(), OLD, pool('a')) }).policies(tolerate());
  await project.succeed('snapshot', '--state=raw.json', '--cluster=prod');
  expect(reasonsOf(await project.policies({ ...MOVE, rule: 'nodePool' }).plan())).toEqual({ db: 'unschedulable' });
});
