import { describe, expect, it } from 'vitest';
import { readKubernetesYaml } from '../../../src/core/kube/read-yaml.js';
import { configMap, database, resource, statefulSet } from '../../../src/engine/testing/index.js';
import { application, appliedBy, databaseYaml, gitOpsProject } from '../../support/gitops.ts';
import { elasticsearch } from '../../support/operated.ts';
import { mounting } from '../../support/operators.ts';
import { agent, CONTAINERS, namesOf, retain, tolerate } from '../../support/policies.ts';
import { newProject } from '../../support/project.ts';
import { edited, synced } from '../../support/sync.ts';

const SHOP = application('shop', { path: 'apps/shop' });
const [a, b] = ['a', 'b'].map((name) => database(name, { replicas: 1, containers: CONTAINERS }));
const state = [a, b, SHOP, appliedBy(SHOP, readKubernetesYaml(databaseYaml('c')))];
const of = (...names) => ({ match: { kinds: ['StatefulSet'], names } });
const label = (...names) => ({
  name: 'label',
  rule: 'fields',
  set: { 'metadata.labels.team': 'data' },
  ...of(...names),
});
const shop = (settings) =>
  gitOpsProject({ 'apps/shop/c.yaml': databaseYaml('c') }, settings)
    .state(state)
    .policies(retain(), agent('2.0', of('a', 'c')), tolerate(undefined, of('b')));
const titleOf = async (project, ...flags) => (await project.succeed('plan', '--format=title', ...flags)).stdout;
const regenerated = (object) => edited(object, ({ metadata }) => metadata.generation++);

describe('--no-restarts', () => {
  it('delivers the rest, on every route, and lists what it leaves', async () => {
    const project = shop().policies(retain(), agent(), label('a', 'c'));
    const { changes, waiting } = await project.plan('--no-restarts');
    expect(changes.flatMap(({ fields }) => fields.map(({ policy }) => policy))).toEqual([
      'retain',
      'retain',
      'label',
      'label',
    ]);
    expect(waiting.map(({ object, waitsFor }) => `${object.name} ${waitsFor}`)).toEqual(
      ['a', 'b', 'c'].map((name) => `${name} another-run`),
    );
    await project.synth('--no-restarts');
    expect(project.manifest('a').spec.template).toBeUndefined();
    expect(project.read('apps/shop/c.yaml')).toMatch(/team: data[\s\S]*agent:1.0/);
    await project.succeed('synth', '--check', '--no-restarts');
    expect((await project.trueup('synth', '--check')).code).toBe(1);
  });

  it('leaves nothing of a pod that a written rollout replaces', async () => {
    const policy = `import { definePolicy } from 'trueup';
      export default definePolicy({
        name: 'image',
        match: { kinds: ['StatefulSet', 'Pod'] },
        runningPods: true,
        correct({ spec }) {
          (spec.template?.spec ?? spec).containers[0].image = 'agent:2.0';
        },
      });`;
    const project = newProject({ 'trueup.yaml': 'gitops: { tracking: annotation }', 'policies/image.ts': policy });
    project.state(database('a', { replicas: 1, containers: { agent: 'agent:1.0' } }));
    expect((await project.plan('--no-restarts')).waiting.map(({ object }) => object.name)).toEqual(['a-0', 'a']);
    await project.synth();
    const { changes, waiting } = await project.plan('--no-restarts');
    expect(changes.map(({ object, status }) => `${object.name} ${status}`)).toEqual(['a pending']);
    expect(waiting).toEqual([]);
  });

  it('leaves nothing of a restart that is written already', async () => {
    const project = shop();
    await project.synth();
    expect((await project.plan('--no-restarts')).waiting).toEqual([]);
  });

  it('keeps the restarts that are written, and does not renew one that was refused', async () => {
    const project = shop();
    await project.synth();
    const output = project.files();
    await project.state(regenerated(a[0]), a.slice(1), state.slice(1)).synth('--no-restarts');
    expect(project.files()).toEqual(output);
    expect((await project.plan()).changes.find(({ object }) => object.name === 'a').status).toBe('refused');
  });

  const watching = statefulSet('db', {
    podSpec: mounting('settings'),
    annotations: { 'reloader.stakater.com/auto': 'true' },
  });
  it.each([
    ['Elasticsearch', 'spec.nodeSets[data].config.verbose', elasticsearch()],
    ['Elasticsearch', 'metadata.annotations["kubectl.kubernetes.io/restartedAt"]', elasticsearch()],
    ['ConfigMap', 'data.level', [watching, configMap('settings', {})]],
  ])('leaves the %s field %s, for which others restart pods', async (kind, path, objects) => {
    const project = shop()
      .state(objects)
      .policies({ name: 'own', rule: 'fields', match: { kinds: [kind] }, set: { [path]: 'new' } });
    expect(await project.plan('--no-restarts')).toMatchObject({ changes: [], waiting: [{ policy: 'own' }] });
    expect((await project.plan()).changes).toMatchObject([{ mayRestart: true }]);
  });

  it.each([
    [{ 'reloader.stakater.com/auto': 'false' }, {}, false],
    [{ 'reloader.stakater.com/auto': 'false', 'configmap.reloader.stakater.com/reload': 'settings' }, {}, true],
    [{}, { 'reloader.stakater.com/auto': 'true' }, true],
  ])('leaves a ConfigMap of a workload with %j, and %j on its pods: %s', async (annotations, ofPods, waits) => {
    const workload = statefulSet('db', { podSpec: mounting('settings'), annotations });
    workload.spec.template.metadata.annotations = ofPods;
    const project = shop()
      .state(workload, configMap('settings', {}))
      .policies({ name: 'own', rule: 'fields', match: { kinds: ['ConfigMap'] }, set: { 'data.level': 'new' } });
    expect(await project.plan('--no-restarts')).toMatchObject(
      waits ? { changes: [], waiting: [{}] } : { changes: [{}], waiting: [] },
    );
  });

  it('still fails the check of a revert', async () => {
    const project = shop();
    await project.synth('--no-restarts');
    project.commit();
    await project.synth();
    const base = project.commit();
    project.git('revert', '--no-edit', 'HEAD');
    expect((await project.trueup('synth', '--check', '--no-restarts', '--base', base)).code).toBe(1);
  });

  it('leaves a change whose operator may restart pods, but not a Retain', async () => {
    const set = (name, values) => ({ name, rule: 'fields', set: values, match: { kinds: ['Cache.example.com'] } });
    const project = shop()
      .state(resource('example.com/v1', 'Cache', 'cache', { spec: { version: '1', volumes: 'Delete' } }))
      .policies(set('upgrade', { 'spec.version': '2' }), set('keep', { 'spec.volumes': 'Retain' }));
    await project.synth('--no-restarts');
    expect(project.manifest('cache').spec).toEqual({ volumes: 'Retain' });
  });
});

describe('--only', () => {
  it('leaves the rest of the output as it is, although that is stale', async () => {
    const project = shop().policies(agent(), label('b'));
    await project.synth();
    const [output, source] = [project.files('manifests/prod/apply'), project.read('apps/shop/c.yaml')];
    project.state(a, b.slice(1), state.slice(2)).policies(retain(), agent('3.0', of('c')));
    const plan = await project.plan('--only', 'retain');
    expect([plan.withdrawn, namesOf(plan.waiting)]).toEqual([[], ['c']]);
    await project.synth('--only', 'retain');
    expect(project.files('manifests/prod/apply')).toMatchObject(output);
    expect(project.read('apps/shop/c.yaml')).toBe(source);
    expect(Object.keys(project.manifests())).toHaveLength(4);
  });

  it.each(['a', 'c'])("counts another policy's restart of %s in the wave", async (name) => {
    const project = shop({ rollout: { maxWorkloads: 1 } }).policies(
      agent('2.0', of(name)),
      tolerate(undefined, of('b')),
    );
    await project.synth('--only', 'agent');
    const { waiting } = await project.plan('--only', 'tolerate-maintenance');
    expect(waiting.find(({ object }) => object.name === 'b').waitsFor).toBe('wave');
  });

  it.each(['a', 'c'])('counts the restart of %s no longer once the state shows it', async (name) => {
    const project = shop({ rollout: { maxWorkloads: 1 } }).policies(
      agent('2.0', of(name)),
      tolerate(undefined, of('b')),
    );
    await project.synth('--only', 'agent');
    const built = appliedBy(SHOP, readKubernetesYaml(project.read('apps/shop/c.yaml')));
    const { changes } = await project.state(synced(project, a, b), SHOP, built).plan('--only', 'tolerate-maintenance');
    expect(namesOf(changes)).toEqual(['b']);
  });

  it.each([
    ['is gone', [b, state.slice(2)], of('a')],
    ['is no longer selected', state, of('b')],
  ])("withdraws that policy's manifest of an object that %s", async (_, now, match) => {
    const project = shop().policies(agent('2.0', of('a')));
    await project.synth();
    const { withdrawn } = await project.state(now).policies(agent('2.0', match)).plan('--only', 'agent');
    expect(namesOf(withdrawn)).toEqual(['a']);
  });

  it('fails on the changes of those policies alone', async () => {
    const project = shop();
    await project.synth('--only', 'retain');
    project.state(synced(project, state));
    const codeFor = async (policy) => (await project.trueup('plan', '--only', policy, '--fail-on', 'changes')).code;
    expect([await codeFor('retain'), await codeFor('agent')]).toEqual([0, 1]);
  });

  it('refuses an unknown name, and writes nothing', async () => {
    const project = shop();
    expect(await project.trueup('synth', '--only', 'retian')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('no policy is called "retian"; did you mean "retain"?'),
    });
    expect(project.files()).toEqual({});
  });
});

it.each([
  [['--no-restarts'], ['--only=agent', '--only=tolerate-maintenance']],
  [['--only=retain', '--only=agent'], ['--only=tolerate-maintenance']],
  [['--no-restarts'], []],
])('branches made with %j and %j merge in either order, and pass the check', async (...branches) => {
  const project = shop();
  const start = project.commit();
  const commits = [];
  for (const flags of branches) {
    await project.synth(...flags);
    commits.push(project.commit());
    project.git('reset', '--hard', start);
  }
  for (const order of [commits, commits.toReversed()]) {
    project.git('reset', '--hard', start);
    for (const commit of order) project.git('merge', '--no-edit', commit);
    await project.succeed('synth', '--check', '--base', start);
  }
});

it('a title says what a pull request does, and leaves out what is merged already', async () => {
  const project = shop();
  expect(await titleOf(project, '--no-restarts')).toBe('Protect 2 volumes for retain\n');
  expect(await titleOf(project)).toBe(
    'Restart 3 pods and protect 2 volumes for agent, retain and tolerate-maintenance\n',
  );
  await project.synth('--only=agent');
  expect(await titleOf(project, '--no-restarts')).toBe('Protect 2 volumes for retain\n');
});

it('the plan against the base is the same after synth as before', async () => {
  const noting = `export default { name: 'noting', match: { kinds: ['StatefulSet'] }, correct({ spec }, _, context) {
    if (spec.minReadySeconds !== 5) context.note('It was too quick.');
    spec.minReadySeconds = 5;
  } };`;
  const project = shop().write({ 'policies/noting.js': noting });
  const base = project.commit();
  const before = await project.plan('--base', base);
  expect(before.changes.at(-1)).toMatchObject({ file: 'apps/shop/c.yaml', notes: ['It was too quick.'] });
  await project.synth();
  expect(await project.plan('--base', base)).toEqual(before);
});
