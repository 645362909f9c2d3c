import { describe, expect, it } from 'vitest';
import { readKubernetesYaml } from '../../../src/core/kube/read-yaml.js';
import { stagesIn } from '../../../src/engine/gates/stages.js';
import {
  boundClaim,
  configMap,
  database,
  resource,
  statefulSet,
  tryPolicies,
} from '../../../src/engine/testing/index.js';
import { definePolicy, fields, nodePool } from '../../../src/index.js';
import { application, appliedBy, databaseYaml, gitOpsProject } from '../../support/gitops.ts';
import { cloudNativePg, node } from '../../support/operated.ts';
import { agent, CONTAINERS, MAINTENANCE, namesOf, reasonsOf, retain, tolerate } from '../../support/policies.ts';
import { newProject } from '../../support/project.ts';
import { edited, synced } from '../../support/sync.ts';

const db = (name, options) => statefulSet(name, { containers: CONTAINERS, ...options });
const SHOP = application('shop', { path: 'shop' });
const oneAtATime = { rollout: { maxWorkloads: 1 } };
const on = (...names) => ({ match: { names } });

describe('what a policy changes together', () => {
  const settings = configMap('settings', { level: 'info' });
  const raise = (draft) => Object.assign(draft.spec.template.metadata.labels, { level: 'debug' });
  const together = (kind, name, correct) =>
    definePolicy({
      name: 'both',
      match: { kinds: [kind], names: [name] },
      reads: ['ConfigMap', 'StatefulSet'],
      correct,
    });
  const editOf = (cluster, context) => (kind, name) => context.edit(cluster.get(kind, name, 'default'));
  const first = fields({ name: 'first', set: { 'spec.template.metadata.labels.first': 'yes' }, ...on('a') });

  it('goes on if only a related object is held', () => {
    const policy = together('StatefulSet', 'a', (draft, cluster, context) => {
      raise(draft);
      editOf(cluster, context)('ConfigMap', 'settings').data.level = 'debug';
    });
    const { plan } = tryPolicies(policy, [db('a'), { ...settings, immutable: true }]);
    expect([namesOf(plan.changes), reasonsOf(plan)]).toEqual([['a'], { settings: 'immutable' }]);
  });

  it('waits for the selected object, even if another of its workloads has room', () => {
    const policy = together('StatefulSet', 'b', (draft, cluster, context) => {
      raise(draft);
      raise(editOf(cluster, context)('StatefulSet', 'a'));
    });
    const { plan } = tryPolicies(policy, [db('a'), db('b')], { settings: oneAtATime });
    expect([plan.changes, namesOf(plan.waiting)]).toEqual([[], ['a', 'b']]);
  });

  it('waits if none of its workloads has room', () => {
    const policy = together('ConfigMap', 'settings', (draft, cluster, context) => {
      draft.data.level = 'debug';
      raise(editOf(cluster, context)('StatefulSet', 'b'));
    });
    const { plan } = tryPolicies([first, policy], [db('a'), db('b'), settings], { settings: oneAtATime });
    expect([namesOf(plan.changes), namesOf(plan.waiting)]).toEqual([['a'], ['settings', 'b']]);
  });
});

describe('an object that an operator takes over', () => {
  const owner = resource('example.com/v1', 'Database', 'orders', {});
  const { ownerReferences } = db('a', { owner }).metadata;

  it.each([
    [{}, []],
    [{ allowOwners: ['Database.example.com'] }, ['a']],
  ])('under a policy with %j keeps the manifests %j', async (options, names) => {
    const project = newProject().state(db('a')).policies(agent('2.0', options));
    await project.synth();
    const [live] = synced(project, db('a'));
    await project.state(edited(live, ({ metadata }) => Object.assign(metadata, { ownerReferences }))).synth();
    expect(Object.values(project.manifests()).map(({ metadata }) => metadata.name)).toEqual(names);
  });
});

it.each([
  ['a volume', boundClaim('data'), retain(), { 'f:spec': { 'f:persistentVolumeReclaimPolicy': {} } }],
  [
    'an object that Git deploys',
    [SHOP, appliedBy(SHOP, readKubernetesYaml(databaseYaml()))],
    agent(),
    { 'f:spec': { 'f:template': {} } },
  ],
])('%s is corrected although a controller has once written the field', async (_, objects, policy, fieldsV1) => {
  const managedFields = [{ manager: 'storage-controller', operation: 'Update', fieldsV1 }];
  const state = objects
    .flat()
    .map((object) => edited(object, ({ metadata }) => Object.assign(metadata, { managedFields })));
  const project = gitOpsProject({ 'shop/db.yaml': databaseYaml() }).state(state).policies(policy);
  expect(await project.plan()).toMatchObject({ changes: [{}], held: [] });
});

it('a conflict holds the policies that have no part in it too', async () => {
  const project = newProject()
    .state(db('a'))
    .policies(agent(), agent('3.0', { name: 'rival' }), tolerate());
  const plan = await project.plan();
  expect([plan.changes, reasonsOf(plan)]).toEqual([[], { a: 'conflict' }]);
});

describe('an exception', () => {
  const exceptions = [{ policy: 'agent', match: { clusters: ['staging'] }, reason: 'vendor pin' }];

  it('is for its own policy alone', async () => {
    const project = newProject({ 'trueup.yaml': { exceptions: [{ policy: 'agent', reason: 'vendor pin' }] } });
    const { changes } = await project.state(db('a')).policies(agent(), tolerate()).plan();
    expect(changes[0].fields).toMatchObject([{ policy: 'tolerate-maintenance' }]);
  });

  it('for a cluster that is not in the run does not count as unused', async () => {
    const project = newProject({ 'trueup.yaml': { exceptions } }).state(db('a')).policies(agent());
    expect((await project.succeed('plan')).stderr).not.toContain('exception');
  });
});

it.each([
  ['staging', ['canary', 'staging']],
  ['prod', ['canary', 'frozen', 'rest']],
])('the cluster %s may have objects in the stages %j', (cluster, names) => {
  const stages = [
    { name: 'canary', match: { labels: 'canary' } },
    { name: 'staging', match: { clusters: ['staging'] } },
    { name: 'frozen', match: { clusters: ['prod'], labels: 'frozen' } },
    { name: 'rest', match: { labels: 'tier' } },
  ];
  expect(stagesIn(cluster, stages).map(({ name }) => name)).toEqual(names);
});

it('a pod is in the stage of its workload', async () => {
  const project = newProject({ 'trueup.yaml': { rollout: { stages: [{ name: 'first', ...on('a') }] } } })
    .state(['a', 'b'].map((name) => database(name, { replicas: 1 })))
    .policies(tolerate(MAINTENANCE, { runningPods: true, templates: false }));
  expect(namesOf((await project.plan('--stage=first')).changes)).toEqual(['a-0']);
});

it.each([
  ['that trueup has begun', true, []],
  ["of someone else's", false, ['a-0']],
])('in a rollout %s, the old pods that are corrected are %j', async (_, isOurs, names) => {
  const [workload, ...rest] = database('a', { replicas: 1, containers: CONTAINERS });
  const project = newProject().state(workload, rest);
  await project
    .policies(isOurs ? agent() : { name: 'label', rule: 'fields', set: { 'metadata.labels.a': 'b' } })
    .synth();
  const [live] = synced(project, workload);
  const rolling = edited(live, ({ status }) => Object.assign(status, { updateRevision: 'next', updatedReplicas: 0 }));
  const policies = [agent(isOurs ? '2.0' : '1.0'), tolerate(MAINTENANCE, { runningPods: true, templates: false })];
  const { changes } = await project
    .state(rolling, rest)
    .policies(...policies)
    .plan();
  expect(namesOf(changes)).toEqual(names);
});

it("an operator's resource takes no place in the wave if trueup has changed only its own labels", async () => {
  const [cluster, broken, ...rest] = cloudNativePg();
  const state = [cluster, { ...broken, status: { phase: 'Pending' } }, rest, db('z')];
  const match = { kinds: ['Cluster.postgresql.cnpg.io'] };
  const label = { name: 'label', rule: 'fields', match, set: { 'metadata.labels.a': 'b' } };
  const project = newProject({ 'trueup.yaml': oneAtATime }).state(state).policies(label);
  await project.synth();
  const plan = await project
    .state(synced(project, state))
    .policies(label, agent('2.0', on('z')))
    .plan();
  expect(namesOf(plan.changes)).toEqual(['z']);
});

describe('of the policies that move a pod', () => {
  const state = [
    database('a', { replicas: 1 }),
    node('x', { labels: { x: 'yes' } }),
    node('y', { labels: { y: 'yes' } }),
  ];
  const onto = (name) => nodePool({ name, nodeSelector: { [name]: 'yes' } });
  const label = fields({ name: 'label', set: { 'metadata.labels.a': 'b' } });

  it('two conflict only over the same key of the node selector', () => {
    const other = nodePool({ name: 'other', nodeSelector: { x: 'no' } });
    expect(tryPolicies([onto('x'), other], state).plan.held).toMatchObject([{ reason: 'conflict' }]);
    expect(tryPolicies([onto('x'), onto('y')], [db('a')]).plan.changes[0].fields[0].to).toEqual({ x: 'yes', y: 'yes' });
  });

  it('all are held if they fail only together, and no other is', () => {
    const { plan } = tryPolicies([onto('x'), onto('y'), label], state);
    expect(plan.held).toMatchObject([{ reason: 'unschedulable', policies: ['x', 'y'] }]);
    expect(plan.changes[0].fields).toMatchObject([{ policy: 'label' }]);
  });
});
