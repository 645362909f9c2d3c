import { expect, it } from 'vitest';
import { resource, statefulSet, testPolicy, tryPolicies } from '../../../src/engine/testing/index.js';
import { disruptionBudget } from '../../../src/index.js';
import { cloudNativePg } from '../../support/operated.ts';
import { edited } from '../../support/sync.ts';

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
