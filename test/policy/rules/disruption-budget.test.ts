import { describe, expect, it } from 'vitest';
import {
  expectPolicy,
  pod,
  resource,
  statefulSet,
  testPolicy,
  tryPolicies,
} from '../../../src/engine/testing/index.js';
import { disruptionBudget } from '../../../src/index.js';
import { cloudNativePg } from '../../support/operated.ts';
import { newProject } from '../../support/project.ts';
import { edited, trackedBy } from '../../support/sync.ts';

const BUDGET = 'PodDisruptionBudget/default/db';
const db = statefulSet('db');
const budget = (selector, name = 'theirs') =>
  resource('policy/v1', 'PodDisruptionBudget', name, { spec: { selector, maxUnavailable: 1 } });
const created = { [BUDGET]: { 'spec.maxUnavailable': 1, 'spec.selector': { matchLabels: { app: 'db' } } } };
const policy = disruptionBudget({ name: 'budget', maxUnavailable: 1, match: { names: ['db', 'orders'] } });

testPolicy(policy, [
  { name: 'creates one', state: [db], corrections: created },
  {
    name: "creates one beside another workload's",
    state: [db, budget({ matchLabels: { app: 'web' } })],
    corrections: created,
  },
  {
    name: 'leaves pods that have one',
    state: [db, budget({ matchExpressions: [{ key: 'app', operator: 'Exists' }] })],
    selectsNothing: true,
  },
  { name: 'takes an empty selector for all pods', state: [db, budget({})], selectsNothing: true },
  {
    name: "leaves an operator's own budget",
    state: [cloudNativePg(), budget({ matchLabels: { 'cnpg.io/cluster': 'orders' } })],
    selectsNothing: true,
  },
  {
    name: "holds one that would have another workload's pods",
    state: [db, statefulSet('sentinel', { labels: { app: 'db' } })],
    held: { [BUDGET]: 'policy' },
  },
  {
    name: 'honours an exception for the workload',
    state: [db],
    settings: { exceptions: [{ policy: 'budget', match: { kinds: ['StatefulSet'] }, reason: 'No' }] },
  },
]);

testPolicy(disruptionBudget({ name: 'share', minAvailable: '70%' }), [
  { name: 'holds one that would block every drain', state: [db], held: { [BUDGET]: 'policy' } },
  {
    name: 'creates it where a pod may go',
    state: [statefulSet('db', { replicas: 4 })],
    corrections: { [BUDGET]: { 'spec.minAvailable': '70%', 'spec.selector': { matchLabels: { app: 'db' } } } },
  },
]);

describe('a budget that is there', () => {
  const THEIRS = 'PodDisruptionBudget/default/theirs';
  const having = (limits, matchLabels = { app: 'db' }, name = 'theirs') =>
    resource('policy/v1', 'PodDisruptionBudget', name, { spec: { selector: { matchLabels }, ...limits } });
  const single = statefulSet('db', { replicas: 1 });
  const withRole = (role, i = 0) => pod(`db-${i}`, { owner: db, labels: { app: 'db', role } });
  const ofRole = (role, limits, name) => having(limits, { app: 'db', role }, name);
  const job = resource('batch/v1', 'Job', 'migrate', { spec: { template: db.spec.template } });
  const PRIMARY = { 'cnpg.io/cluster': 'orders', 'cnpg.io/instanceRole': 'primary' };
  const postgres = (instances) => [
    cloudNativePg({ instances }).map((one) =>
      one.metadata.name === 'orders-1' && one.kind === 'Pod'
        ? edited(one, ({ metadata }) => Object.assign(metadata.labels, PRIMARY))
        : one,
    ),
    having({ minAvailable: 1 }, PRIMARY),
  ];

  it.each([
    ['needs its one replica', [single, having({ minAvailable: 1 })], /1 of 1 pods needed/],
    ['rounds up to all replicas', [db, having({ minAvailable: '70%' })], /3 of 3 pods needed/],
    ['lets none be unavailable', [db, having({ maxUnavailable: '0%' })], /3 of 3 pods needed/],
    ['needs the only leader', [db, withRole('leader'), ofRole('leader', { minAvailable: 1 })], /1 of 1 pods needed/],
    [
      'counts the leader against all replicas',
      [db, withRole('leader'), ofRole('leader', { maxUnavailable: 1 })],
      /2 of 1 .* Select all/,
    ],
    ['covers a Job', [db, job, having({ maxUnavailable: 1 })], /while Job migrate has a pod/],
    ['is the second', [db, having({ maxUnavailable: 1 }, {}, 'all'), having({ maxUnavailable: 1 })], /budget all too/],
    ["is a single instance's", postgres(1), /Raise spec.instances/],
  ])('is a finding if it %s', (_, state, finding) => {
    expectPolicy(policy, { state, findings: { [THEIRS]: finding }, selectsNothing: true });
  });

  it.each([
    ['lets its one replica go', [single, having({ maxUnavailable: 1 })]],
    ['is only used up for now', [statefulSet('db', { ready: 2 }), having({ minAvailable: 2 })]],
    ['has no pods', [statefulSet('db', { replicas: 0 }), having({ minAvailable: 1 })]],
    [
      'is met by two workloads together',
      [single, statefulSet('spare', { replicas: 1, labels: { app: 'db' } }), having({ minAvailable: 1 })],
    ],
    [
      'is for a role that no pod has',
      [db, ofRole('backup', { minAvailable: 3 }), having({ maxUnavailable: 1 }, undefined, 'all')],
    ],
    [
      'is one of two for different roles',
      [
        db,
        ['a', 'a', 'b', 'b'].map(withRole),
        ofRole('a', { minAvailable: 1 }),
        ofRole('b', { minAvailable: 1 }, 'other'),
      ],
    ],
    ['guards a primary that its operator switches over', postgres(2)],
  ])('is no finding if it %s', (_, state) => {
    expectPolicy(policy, { state, selectsNothing: true });
  });

  const repairing = (limits = { maxUnavailable: 1 }) => disruptionBudget({ name: 'mend', ...limits, repair: true });
  const inGit = (object) =>
    edited(object, ({ metadata }) =>
      Object.assign(metadata, { annotations: trackedBy('shop', 'theirs', 'default', 'policy/PodDisruptionBudget') }),
    );
  const mended = (fields) => ({ corrections: { [THEIRS]: fields } });
  const reported = (finding) => ({ findings: { [THEIRS]: finding }, selectsNothing: true });

  testPolicy(repairing(), [
    {
      name: "gets the policy's key in Git",
      state: [single, inGit(having({ minAvailable: 1 }))],
      ...mended({ 'spec.minAvailable': undefined, 'spec.maxUnavailable': 1 }),
    },
    {
      name: 'keeps its key elsewhere',
      state: [db, having({ minAvailable: '100%' })],
      ...mended({ 'spec.minAvailable': 2 }),
    },
    {
      name: "gets the policy's number",
      state: [db, having({ maxUnavailable: 0 })],
      ...mended({ 'spec.maxUnavailable': 1 }),
    },
    { name: 'stays if it allows an eviction', state: [db, having({ minAvailable: 1 })] },
    { name: "stays if it is an operator's", state: postgres(1), ...reported(/spec.enablePDB/) },
    {
      name: 'stays if it is for a role',
      state: [db, withRole('leader'), ofRole('leader', { minAvailable: 1 })],
      ...reported(/1 of 1/),
    },
    { name: 'stays if it covers a Job', state: [db, job, having({ maxUnavailable: 0 })], ...reported(/Job migrate/) },
  ]);

  testPolicy(repairing({ minAvailable: 1 }), [
    {
      name: 'keeps maxUnavailable',
      state: [db, having({ maxUnavailable: 0 })],
      ...mended({ 'spec.maxUnavailable': 2 }),
    },
    {
      name: 'stays if the limit would block too',
      state: [single, having({ maxUnavailable: 0 })],
      ...reported(/1 of 1/),
    },
  ]);
});

it('reports its own budget once that blocks every drain, or the pods get a second', () => {
  const atLeastTwo = disruptionBudget({ name: 'budget', minAvailable: 2 });
  const [, own] = tryPolicies(atLeastTwo, [db]).synced;
  const scaled = edited(db, ({ spec }) => Object.assign(spec, { replicas: 2 }));
  const messagesOf = (...state) => tryPolicies(atLeastTwo, [own, ...state]).plan.findings.map(({ message }) => message);
  expect(messagesOf(scaled)).toEqual([expect.stringContaining('block every drain')]);
  expect(messagesOf(db, budget({}))).toEqual([expect.stringContaining('Delete one')]);
});

it.each([
  {},
  { maxUnavailable: 0 },
  { maxUnavailable: '0%' },
  { minAvailable: '100%' },
  { minAvailable: 1, maxUnavailable: 1 },
  { minAvailable: 'half' },
])('refuses %j', (options) => {
  expect(disruptionBudget({ name: 'budget', ...options }).violations).toHaveLength(1);
});

it('is pending and not withdrawn until its sync, unless no policy asks for it any more', async () => {
  const noBudgets = { apiVersion: 'policy/v1', kind: 'PodDisruptionBudgetList', items: [] };
  const rule = { name: 'budget', rule: 'disruptionBudget' };
  const project = newProject()
    .state(db, noBudgets)
    .policies({ ...rule, maxUnavailable: 1 });
  await project.synth();
  expect(await project.plan()).toMatchObject({ changes: [{ route: 'create', status: 'pending' }], withdrawn: [] });
  const withdrawn = [{ object: { kind: 'PodDisruptionBudget', name: 'db' } }];
  expect(await project.policies({ ...rule, minAvailable: 9 }).plan()).toMatchObject({ held: [{}], withdrawn: [] });
  expect(await project.policies({ ...rule, maxUnavailable: 1, match: { names: ['web'] } }).plan()).toMatchObject({
    changes: [],
    withdrawn,
  });
});
