import { describe, expect, it } from 'vitest';
import { database, resource } from '../../../src/engine/testing/index.js';
import { agent, CONTAINERS, namesOf, retain, tolerate } from '../../support/policies.ts';
import { listOf, newProject } from '../../support/project.ts';
import { edited, synced } from '../../support/sync.ts';

const db = (name, namespace) => database(name, { namespace, replicas: 2, containers: CONTAINERS });
const changing = (objects, name, edit) =>
  objects.flat(9).map((object) => (object.metadata.name === name ? edited(object, edit) : object));
const unready = (objects, name) => changing(objects, name, ({ status }) => Object.assign(status, { readyReplicas: 1 }));
const rolled = (project, cluster) =>
  Object.values(project.manifests(cluster))
    .filter(({ kind }) => kind === 'StatefulSet')
    .map(({ metadata }) => metadata.name);
const planOf = async (project, ...flags) =>
  JSON.parse((await project.succeed('plan', '--format=json', ...flags)).stdout);

describe('stages in one cluster', () => {
  const state = [db('a', 'live'), db('b', 'live'), db('y', 'test'), db('z', 'test')];
  const STAGES = [{ name: 'test', match: { namespaces: ['test'] } }, { name: 'live' }];
  const staged = (rollout = {}, settings = {}) =>
    newProject({ 'trueup.yaml': { rollout: { stages: STAGES, ...rollout }, ...settings } })
      .state(state)
      .policies(agent(), retain());
  const afterFirst = async () => {
    const project = staged();
    await project.synth();
    return project;
  };

  it('go in their order, whatever the names, and no volume waits', async () => {
    const project = await afterFirst();
    expect(rolled(project)).toEqual(['y', 'z']);
    expect(Object.keys(project.manifests()).filter((file) => file.includes('/volumes/'))).toHaveLength(8);
    await project.synth();
    expect(rolled(project)).toEqual(['y', 'z']);
    await project.state(synced(project, state)).synth();
    expect(rolled(project)).toEqual(['a', 'b', 'y', 'z']);
  });

  it.each([
    ['a misspelt match', [{ name: 'canary', match: { namespaces: ['tset'] } }, STAGES[1]], ['canary']],
    ['one that an earlier stage empties', [STAGES[0], { name: 'canary', match: { names: ['z'] } }], ['canary']],
    ['none if all take some', STAGES, []],
    ['none for the rest', [STAGES[0], { name: 'live', match: { namespaces: ['live'] } }], []],
  ])('warn of a stage without workloads: %s', async (_, stages, names) => {
    const { warnings } = await planOf(staged({ stages }));
    expect(warnings.flatMap(({ message }) => /^stage (.*) has no workload/.exec(message)?.[1] ?? [])).toEqual(names);
  });

  it('say where a policy stands, and what it waits for', async () => {
    const project = await afterFirst();
    project.state(unready(synced(project, state), 'z'));
    const { rollouts, clusters } = await planOf(project);
    const cause = 'in prod, StatefulSet/test/z: 2 of 2 pods updated, 1 ready';
    expect(rollouts).toEqual([
      {
        policy: 'agent',
        stages: [
          { name: 'test', status: 'rolling', workloads: 2, done: 1, waitsFor: cause },
          { name: 'live', status: 'waiting', workloads: 2, done: 0, waitsFor: 'stage test' },
        ],
      },
    ]);
    expect(clusters[0].waiting).toMatchObject(
      ['a', 'b'].map((name) => ({ object: { name }, waitsFor: 'stage', message: expect.stringContaining(cause) })),
    );
    for (const format of ['text', 'markdown'])
      expect((await project.succeed('plan', '--format', format)).stdout).toContain(
        '0 of 2 workloads, waits for stage test',
      );
  });

  it('wait for pods that only a person replaces', async () => {
    const project = await afterFirst();
    const manual = changing(synced(project, state), 'z', ({ spec, status }) => {
      spec.updateStrategy = { type: 'OnDelete' };
      status.updatedReplicas = 1;
    });
    expect(namesOf((await project.state(manual).plan()).waiting)).toEqual(['a', 'b']);
  });

  it('do not renew a refused restart once the earlier stage has broken', async () => {
    const project = await afterFirst();
    const tested = synced(project, state);
    await project.state(tested).synth();
    const output = project.files();
    await project.state(changing(unready(tested, 'z'), 'a', ({ metadata }) => metadata.generation++)).synth();
    expect(project.files()).toEqual(output);
  });

  it.each([
    [{ conditions: [{ type: 'Ready', status: 'False' }] }, ['a']],
    [{ observedGeneration: 0 }, ['a']],
    [{ conditions: [{ type: 'Ready', status: 'True' }] }, []],
  ])("judge an unknown operator's resource by %j, in a snapshot too", async (status, waiting) => {
    const cache = (name, namespace, rest) =>
      edited(resource('example.com/v1', 'Cache', name, rest, { namespace }), ({ metadata }) => {
        metadata.generation = 1;
      });
    const project = staged()
      .policies({
        name: 'upgrade',
        rule: 'fields',
        match: { kinds: ['Cache.example.com'] },
        set: { 'spec.version': 'new' },
      })
      .write({
        snapshots: null,
        'export.json': listOf(
          cache('a', 'live', { spec: { version: 'old' } }),
          cache('z', 'test', { spec: { version: 'new' }, status }),
        ),
      });
    await project.succeed('snapshot', '--state', 'export.json', '--cluster', 'prod');
    expect(namesOf((await project.plan()).waiting)).toEqual(waiting);
  });

  it('hold back each policy by itself', async () => {
    const project = staged().policies(agent(), tolerate(undefined, { match: { namespaces: ['live'] } }));
    await project.synth();
    expect(Object.keys(project.manifest('a').spec.template.spec)).toEqual(['tolerations']);
  });

  it.each([
    ['wait for a held workload', {}, ['a', 'b']],
    ['pass an excepted one', { exceptions: [{ policy: 'agent', match: { names: ['z'] }, reason: 'pinned' }] }, []],
  ])('%s', async (_, settings, waiting) => {
    const project = staged({}, settings);
    const newer = changing(state, 'z', ({ spec }) => {
      spec.template.spec.containers[1].image = 'registry.example.com/agent:3.0';
    });
    await project.state(newer).synth();
    expect(namesOf((await project.state(synced(project, newer)).plan()).waiting)).toEqual(waiting);
  });

  it('each have a wave of their own', async () => {
    const project = staged({ maxWorkloads: 1 }).policies(
      agent('2.0', { match: { namespaces: ['test'] } }),
      tolerate(undefined, { match: { namespaces: ['live'] } }),
    );
    await project.synth();
    expect(rolled(project)).toEqual(['a', 'y']);
  });

  it('put last what none of them takes', async () => {
    const project = staged({ stages: STAGES.slice(0, 1) });
    await project.synth();
    expect(rolled(project)).toEqual(['y', 'z']);
  });

  it('are the same from a snapshot, which keeps the pod that is broken', async () => {
    const project = await afterFirst();
    const broken = changing(unready(synced(project, state), 'z'), 'z-1', ({ status }) => {
      status.containerStatuses = [{ name: 'db', state: { waiting: { reason: 'CrashLoopBackOff' } } }];
    });
    const fromExport = await planOf(project.state(broken));
    expect(fromExport.rollouts[0].stages[0].waitsFor).toContain('z-1 is in CrashLoopBackOff');
    project.write({ snapshots: null, 'export.json': listOf(broken) });
    await project.succeed('snapshot', '--state', 'export.json', '--cluster', 'prod');
    expect(await planOf(project)).toEqual(fromExport);
  });

  it('order an undo too', async () => {
    const project = await afterFirst();
    await project.state(synced(project, state)).synth();
    const upgraded = synced(project, state);
    await project.state(upgraded).policies(retain()).succeed('undo', 'agent');
    const undone = synced(project, upgraded);
    await project.state(unready(undone, 'z')).synth();
    expect(namesOf((await project.plan()).waiting)).toEqual(['a', 'b']);
    expect(namesOf((await project.state(undone).plan()).changes)).toEqual(['a', 'b']);
  });

  it('can be picked', async () => {
    const project = staged();
    await project.synth('--stage', 'live');
    expect(Object.keys(project.manifests()).map((file) => file.split('/', 2).join('/'))).toEqual(
      Array(4).fill('live/volumes'),
    );
    expect(await project.trueup('plan', '--stage', 'tets')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('no stage is called "tets"; did you mean "test"?'),
    });
  });

  it.each([
    [[{ name: 'a' }, { name: 'b' }], /trueup.yaml:3: .*needs a match/],
    [[STAGES[0], { name: 'test' }], /trueup.yaml:7: .*is used twice/],
  ])('are refused as %j', async (stages, message) => {
    expect(await staged({ stages }).trueup('plan')).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
  });
});

describe('stages across clusters', () => {
  const state = db('db', 'shop');
  const upgraded = changing(state, 'db', ({ spec }) => {
    spec.template.spec.containers[1].image = 'registry.example.com/agent:2.0';
  });
  const fleet = (staging, clusters = ['staging']) =>
    newProject({
      'trueup.yaml': { rollout: { stages: [{ name: 'first', match: { clusters } }, { name: 'second' }] } },
      'snapshots/staging.json': staging,
    })
      .state(state)
      .policies(agent(), retain());

  it.each([[[]], [['--cluster', 'prod']]])('wait for staging with the flags %j', async (flags) => {
    const project = fleet(listOf(state));
    await project.synth(...flags);
    expect(rolled(project, 'prod')).toEqual([]);
    await project.write({ 'snapshots/staging.json': listOf(upgraded) }).synth(...flags);
    expect(rolled(project, 'prod')).toEqual(['db']);
  });

  it.each([
    ['has no state', null, ['staging'], 'in staging, the state is missing'],
    ['has a broken state', '{', ['staging'], 'in staging, the state is missing'],
    ['is misspelt', listOf(upgraded), ['stagin-*'], 'in stagin-*, the state is missing'],
    [
      'shows no workloads',
      listOf(state.filter(({ kind }) => kind === 'PersistentVolume')),
      ['staging'],
      'not evaluated',
    ],
  ])('take a cluster that %s for unhealthy', async (_, staging, clusters, cause) => {
    const { stdout } = await fleet(staging, clusters).trueup('plan', '--format=json');
    const { waiting, changes } = JSON.parse(stdout).clusters[0];
    expect(waiting.map(({ message }) => message)).toEqual([expect.stringContaining(cause)]);
    expect(changes.map(({ object }) => object.kind)).toEqual(['PersistentVolume', 'PersistentVolume']);
  });
});
