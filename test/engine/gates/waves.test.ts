import { describe, expect, it } from 'vitest';
import { configMap, database, resource, statefulSet, tryPolicies } from '../../../src/engine/testing/index.js';
import { containerImage, definePolicy, tolerations } from '../../../src/index.js';
import { agent, CONTAINERS, MAINTENANCE, namesOf, retain, tolerate } from '../../support/policies.ts';
import { newProject } from '../../support/project.ts';
import { edited, synced } from '../../support/sync.ts';

describe('the impact of a change', () => {
  const image = containerImage({ name: 'agent', container: 'agent', tag: '2.0' });
  const containers = { ...CONTAINERS, db: 'example.com/db:1' };
  const changeOf = (options, policy = image, more = []) =>
    tryPolicies(policy, [statefulSet('db', { containers, ...options }), more]).plan.changes[0];

  it.each([
    [{}, 3, []],
    [{ replicas: 0 }, 0, []],
    [{ spec: { updateStrategy: { type: 'OnDelete' } } }, 0, []],
    [{ replicas: 5, spec: { updateStrategy: { rollingUpdate: { partition: 3 } } } }, 2, []],
    [{ replicas: 1 }, 1, ['It has one replica, so it is down while that restarts.']],
    [{ ready: 2 }, 3, ['It is unhealthy: 2 of 3 pods are ready.']],
  ])('for %j is %i restarts', (options, restarts, risks) => {
    expect(changeOf(options)).toMatchObject({ restarts, risks });
  });

  it('warns of a rollout that is under way, and counts what a lifted partition lets through', () => {
    const halfway = edited(statefulSet('db', { containers }), ({ status }) =>
      Object.assign(status, { updateRevision: 'next', updatedReplicas: 1 }),
    );
    expect(tryPolicies(image, [halfway]).plan.changes[0].risks).toEqual(['It is already in the middle of a rollout.']);

    halfway.spec.updateStrategy.rollingUpdate.partition = 2;
    const lift = definePolicy({
      name: 'lift',
      match: { kinds: ['StatefulSet'] },
      correct: ({ spec }) => void Object.assign(spec.updateStrategy.rollingUpdate, { partition: 0 }),
    });
    expect(tryPolicies(lift, [halfway]).plan.changes[0].restarts).toBe(2);
  });

  it('is no restart for metadata', () => {
    expect(
      changeOf({}, containerImage({ name: 'label', container: 'agent', tag: '1.0', labels: { a: 'b' } })).restarts,
    ).toBe(0);
  });

  it('names the tainted nodes that a toleration newly admits', () => {
    const node = (name, ...keys) =>
      resource(
        'v1',
        'Node',
        name,
        { spec: { taints: keys.map((key) => ({ key, effect: 'NoSchedule' })) } },
        { namespace: '' },
      );
    const nodes = [node('plain'), node('serviced', 'maintenance'), node('gpu', 'maintenance', 'gpu')];
    expect(changeOf({}, tolerations({ name: 'tolerate', add: [MAINTENANCE] }), nodes).admitsNodes).toEqual([
      'serviced',
    ]);
  });
});

describe('waves', () => {
  const fleet = ['a', 'b', 'c', 'd'].flatMap((name) => database(name, { replicas: 2, containers: CONTAINERS }));
  const change = (objects, name, edit) =>
    objects.map((object) => (object.metadata.name === name ? edited(object, edit) : object));
  const unready = (objects, name) => change(objects, name, ({ status }) => Object.assign(status, { readyReplicas: 1 }));
  const workloadsIn = (project) =>
    Object.values(project.manifests())
      .filter(({ kind }) => kind === 'StatefulSet')
      .map(({ metadata }) => metadata.name);

  async function firstWave() {
    const project = newProject({ 'trueup.yaml': { rollout: { maxWorkloads: 2 } } })
      .state(fleet)
      .policies(agent('2.0', { labels: { agent: '2.0' } }), retain());
    await project.synth();
    return project;
  }

  it('admit no more while the state does not show the first, and never make a volume wait', async () => {
    const project = await firstWave();
    await project.synth();
    expect(workloadsIn(project)).toEqual(['a', 'b']);
    expect(Object.keys(project.manifests())).toHaveLength(2 + 8);
    expect(namesOf((await project.plan()).waiting)).toEqual(['c', 'd']);
  });

  it.each([
    ['is not ready', (objects) => unready(objects, 'a')],
    [
      'has a pending claim',
      (objects) => change(objects, 'data-a-1', ({ status }) => Object.assign(status, { phase: 'Pending' })),
    ],
    [
      'has not been seen by its controller',
      (objects) => change(objects, 'a', ({ metadata }) => Object.assign(metadata, { generation: 2 })),
    ],
  ])('keep the place of a workload that %s', async (_, spoil) => {
    const project = await firstWave();
    await project.state(spoil(synced(project, fleet))).synth();
    expect(workloadsIn(project)).toEqual(['a', 'b', 'c']);
  });

  it('give the place of a change that is taken back to the next, in the same run', async () => {
    const project = await firstWave();
    const others = agent('2.0', { name: 'others', match: { names: ['b', 'c', 'd'] } });
    await project.policies(agent('1.0', { match: { names: ['a'] } }), others).synth();
    await project.synth('--check');
    expect(namesOf((await project.plan()).waiting)).toEqual(['d']);
  });

  it('stop at a stuck workload, which can still be corrected', async () => {
    const project = await firstWave();
    const crashing = ({ status }) =>
      Object.assign(status, { containerStatuses: [{ state: { waiting: { reason: 'CrashLoopBackOff' } } }] });
    const plan = await project
      .state(change(unready(synced(project, fleet), 'b'), 'b-1', crashing))
      .policies(agent('2.1'))
      .plan();
    expect(namesOf(plan.changes)).toEqual(['b']);
    expect(namesOf(plan.waiting)).toEqual(['a', 'c', 'd']);
    expect(plan.waiting[0].message).toContain('stopped at StatefulSet/default/b: pod b-1 is in CrashLoopBackOff');
  });

  describe('and a crashing workload that a policy has once restarted', () => {
    const old = agent('2.0', { name: 'old', match: { names: ['d'] } });
    const from = (policy, name = 'd') => ({ policy, match: { names: [name] }, reason: 'a test database' });
    const crashing = ({ status }) =>
      Object.assign(status, { containerStatuses: [{ state: { waiting: { reason: 'CrashLoopBackOff' } } }] });

    it.each([
      ['nothing', [], [], []],
      ['an exception from that policy, which is gone', [from('old')], [], ['a', 'b']],
      ['an exception from that policy, which is still there', [from('old')], [old], ['a', 'b']],
      ['an exception from the new policy, if the old one is gone', [from('tolerate-maintenance')], [], ['a', 'b']],
      ['an exception from the new policy, while the old one is there', [from('tolerate-maintenance')], [old], []],
      ['an exception for another workload', [from('old', 'c'), from('tolerate-maintenance', 'c')], [], []],
      ['an exception that has expired', [{ ...from('old'), until: '2020-01-01' }], [], []],
    ])('with %s', async (_, exceptions, others, admitted) => {
      const project = newProject().state(fleet).policies(old);
      await project.synth();
      project
        .state(change(unready(synced(project, fleet), 'd'), 'd-1', crashing))
        .write({ 'trueup.yaml': { rollout: { maxWorkloads: 2 }, exceptions } })
        .policies(tolerate(MAINTENANCE, { match: { kinds: ['StatefulSet'] } }), ...others);
      const { clusters, warnings } = JSON.parse((await project.succeed('plan', '--format=json')).stdout);
      const [{ changes, waiting }] = clusters;
      expect(namesOf(changes).filter((name) => name !== 'd')).toEqual(admitted);
      if (admitted.length === 0) expect(waiting[0].message).toContain('give it an exception from old');
      else expect(JSON.stringify(warnings)).not.toContain('exception');
    });
  });

  it("let another policy's change to a waiting workload through if it restarts nothing", async () => {
    const project = await firstWave();
    await project
      .policies(agent('2.0', { labels: { agent: '2.0' } }), {
        name: 'team',
        rule: 'containerImage',
        container: 'db',
        tag: '16',
        labels: { team: 'data' },
      })
      .synth();
    expect(project.manifest('d').metadata.labels).toEqual({ team: 'data' });
    expect(project.manifest('d').spec.template).toBeUndefined();
  });
});

it.each([
  ['only its own labels', {}, { name: 'first', rule: 'fields', set: { 'metadata.labels.team': 'data' } }],
  [
    'a template that rolls nothing',
    { spec: { updateStrategy: { type: 'OnDelete' } } },
    agent('2.0', { name: 'first' }),
  ],
])('an unready workload takes no place in the wave if trueup has changed %s', async (_, options, policy) => {
  const state = [
    statefulSet('a', { containers: CONTAINERS, ready: 1, ...options }),
    statefulSet('b', { containers: CONTAINERS }),
  ];
  const first = { ...policy, match: { names: ['a'] } };
  const project = newProject({ 'trueup.yaml': { rollout: { maxWorkloads: 1 } } })
    .state(state)
    .policies(first);
  await project.synth();
  const plan = await project
    .state(synced(project, state))
    .policies(first, agent('2.0', { match: { names: ['b'] } }))
    .plan();
  expect([namesOf(plan.changes), plan.waiting]).toEqual([['b'], []]);
});

it('a ConfigMap goes with the first of its workloads', async () => {
  const policy = `export default { name: 'both', match: { kinds: ['Namespace'] }, reads: ['ConfigMap', 'StatefulSet'], correct(_, cluster, context) {
    context.edit(cluster.get('ConfigMap', 'settings', 'default')).data.level = 'debug';
    for (const one of cluster.list('StatefulSet')) context.edit(one).spec.template.metadata.labels.level = 'debug';
  } };`;
  const project = newProject({ 'trueup.yaml': { rollout: { maxWorkloads: 1 } }, 'policies/both.js': policy }).state(
    resource('v1', 'Namespace', 'default', {}, { namespace: '' }),
    configMap('settings', { level: 'info' }),
    statefulSet('a'),
    statefulSet('b'),
  );
  const { changes, waiting } = await project.plan();
  expect([namesOf(changes), namesOf(waiting)]).toEqual([['settings', 'a'], ['b']]);
});
