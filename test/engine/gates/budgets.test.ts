import { describe, expect, it } from 'vitest';
import { database, pod, resource, statefulSet, tryPolicies } from '../../../src/engine/testing/index.js';
import { definePolicy, disruptionBudget, fields } from '../../../src/index.js';
import { cloudNativePg } from '../../support/operated.ts';
import { namesOf, reasonsOf } from '../../support/policies.ts';
import { listOf, newProject } from '../../support/project.ts';
import { edited } from '../../support/sync.ts';

const db = statefulSet('db');
const APP = { app: 'db' };
const budget = (name, matchLabels, { matchExpressions, ...amount } = { maxUnavailable: 1 }) => ({
  apiVersion: 'policy/v1',
  kind: 'PodDisruptionBudget',
  metadata: { name, namespace: 'default' },
  spec: { selector: { matchLabels, ...(matchExpressions && { matchExpressions }) }, ...amount },
});
const existing = (name, ...rest) =>
  resource('policy/v1', 'PodDisruptionBudget', name, { spec: budget(name, ...rest).spec });
const creating = (...budgets) => definePolicy({ name: 'own', reads: ['PodDisruptionBudget'], create: () => budgets });
const rule = disruptionBudget({ name: 'budget', maxUnavailable: 1 });

const templateWith = (labels) => ({ ...db.spec.template, metadata: { labels } });
const cronJob = (labels) =>
  resource('batch/v1', 'CronJob', 'backup', { spec: { jobTemplate: { spec: { template: templateWith(labels) } } } });
const job = resource('batch/v1', 'Job', 'migrate', { spec: { template: templateWith(APP) } });
const withRole = (role) => pod('db-0', { owner: db, labels: { ...APP, role } });
const leaderBudget = existing('leader', { ...APP, role: 'leader' });
const NO_JOBS = { maxUnavailable: 1, matchExpressions: [{ key: 'job-name', operator: 'DoesNotExist' }] };

function outcomeOf(policies, state) {
  const { plan } = tryPolicies(policies, state);
  return { changed: namesOf(plan.changes), held: reasonsOf(plan) };
}

describe('a budget is held', () => {
  const relabel = fields({ name: 'label', set: { 'spec.template.metadata.labels.tier': 'data' } });
  const widen = fields({
    name: 'own',
    match: { kinds: ['PodDisruptionBudget'] },
    set: { 'spec.selector': { matchLabels: APP } },
  });

  it.each([
    ["a CronJob's pods", rule, [db, cronJob({ ...APP, task: 'backup' })], []],
    ["a Job's pods", creating(budget('db', APP)), [db, job], []],
    ['a pod of a Job that the state lacks', rule, [db, pod('migrate-x', { owner: job, labels: APP })], []],
    ["a Job's pods in its count", creating(budget('db', APP, { minAvailable: 2 })), [db, job], []],
    ['pods that have one', creating(budget('db', APP)), [db, existing('all', {})], []],
    ['a pod whose role has one', creating(budget('db', APP)), [db, withRole('leader'), leaderBudget], []],
    ['pods that may take a vacant role', creating(budget('db', APP)), [db, withRole('replica'), leaderBudget], []],
    [
      'pods that get a narrower one',
      creating(budget('db', APP), budget('leader', { ...APP, role: 'leader' })),
      [db],
      ['leader'],
    ],
    [
      'pods that another policy gives one',
      [creating(budget('a', APP)), disruptionBudget({ name: 'z', maxUnavailable: 1 })],
      [db],
      ['a'],
    ],
    ['pods that get the label of another', [rule, relabel], [db, existing('data', { tier: 'data' })], ['db']],
    ["a Job's pods after a change", widen, [db, job, existing('db', { app: 'old' })], []],
  ])('if it would cover %s', (_, policies, state, changed) => {
    const outcome = outcomeOf(policies, state);
    expect([outcome.changed, Object.values(outcome.held)]).toEqual([changed, ['blocks-drains']]);
  });
});

describe('a budget goes through', () => {
  const sentinel = edited(statefulSet('sentinel'), ({ spec }) => {
    spec.template.metadata.labels = { team: 'shop', role: 'sentinel' };
  });
  const roles = ['leader', 'replica'].map((role) => budget(role, { ...APP, role }));
  const loosen = fields({ name: 'own', match: { kinds: ['PodDisruptionBudget'] }, set: { 'spec.maxUnavailable': 2 } });

  it.each([
    ['beside a CronJob with other labels', rule, [db, cronJob({ app: 'backup' })], ['db']],
    ["if it leaves out a Job's pods", creating(budget('db', APP, NO_JOBS)), [db, job, cronJob(APP)], ['db']],
    ['if it is a whole number for a Job alone', creating(budget('job', APP, { minAvailable: 1 })), [job], ['job']],
    ['for each of two roles', creating(...roles), [db, withRole('leader')], ['leader', 'replica']],
    [
      'beside that of a workload which shares a label',
      creating(budget('db', APP)),
      [
        statefulSet('db', { labels: { team: 'shop' } }),
        sentinel,
        existing('sentinel', { team: 'shop', role: 'sentinel' }),
      ],
      ['db'],
    ],
    ["beside another database's vacant role", rule, [db, existing('other', { app: 'other', role: 'leader' })], ['db']],
    ['if its fault is an old one', loosen, [db, job, existing('db', APP)], ['db']],
  ])('%s', (_, policies, state, changed) => {
    expect(outcomeOf(policies, state)).toEqual({ changed, held: {} });
  });
});

describe('disruptionBudget makes no budget', () => {
  const primary = { 'cnpg.io/cluster': 'orders', 'cnpg.io/instanceRole': 'primary' };
  const postgres = cloudNativePg().map((one) =>
    one.kind === 'Pod' && one.metadata.name === 'orders-1'
      ? edited(one, ({ metadata }) => Object.assign(metadata.labels, primary))
      : one,
  );

  it.each([
    ['a leader that has one', [db, withRole('leader'), existing('leader', { role: 'leader' })]],
    ['pods whose next leader gets one', [db, leaderBudget]],
    ["an operator's primary", [postgres, existing('orders-primary', primary)]],
  ])('for %s', (_, state) => {
    expect(outcomeOf(rule, state)).toEqual({ changed: [], held: {} });
  });
});

it('judges alike from a snapshot, which keeps only the pods that tell', async () => {
  const web = statefulSet('web');
  const state = [
    [db, withRole('leader'), existing('leader', { role: 'leader' })],
    [web, pod('migrate-x', { owner: job, labels: { app: 'web' } })],
    database('cache'),
  ];
  const project = newProject({ 'raw.json': listOf(state) });
  project.policies({ name: 'budget', rule: 'disruptionBudget', maxUnavailable: 1 });
  await project.succeed('snapshot', '--state=raw.json', '--cluster=prod');
  const plan = await project.plan();
  expect([namesOf(plan.changes), reasonsOf(plan), plan.notEvaluated]).toEqual([
    ['cache'],
    { web: 'blocks-drains' },
    [],
  ]);
  const { items } = JSON.parse(project.read('snapshots/prod/default/pod.snapshot.json'));
  expect(items.map(({ metadata }) => metadata.name)).toEqual(['db-0', 'migrate-x']);
});
