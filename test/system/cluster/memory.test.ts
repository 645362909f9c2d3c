import { describe, expect, it } from 'vitest';
import { agent, agentImageOf, DEDICATED, MAINTENANCE, podSpecOf, SPOT, tolerate } from '../../support/policies.ts';
import { changedFields, eventually, isFlux, statefulSetManifest, useLab } from './lab/index.ts';

const lab = useLab();
const { cluster } = lab;

/** One StatefulSet to overlay and one to adopt, each with a toleration of its own. */
async function start(namespace, ...policies) {
  const project = await lab.project(namespace);
  const options = { replicas: 2, podSpec: { tolerations: [DEDICATED] } };
  cluster.create(statefulSetManifest('created', namespace, options));
  cluster.apply(statefulSetManifest('applied', namespace, options));
  await project
    .settings({ takeOver: [{}] })
    .policies(...policies)
    .export()
    .deliver();
  const before = cluster.list('statefulsets', namespace);
  return {
    project,
    changes: () => cluster.list('statefulsets', namespace).map((after, i) => changedFields(before[i], after)),
  };
}

describe.each(['fresh', 'stale'])('on a %s snapshot', (age) => {
  const refresh = (project) => (age === 'fresh' ? project.export() : project);

  it('loses no field when one of two policies is removed', async () => {
    const { project, changes } = await start(`two-${age}`, agent(), tolerate());
    await refresh(project).policies(agent('3.0')).deliver();
    expect(changes()).toEqual(
      Array(2).fill({ 'spec.template.spec.containers[agent].image': 'registry.example.com/agent:3.0' }),
    );
  });

  it('loses no field when the only policy is removed, and others come later', async () => {
    const { project, changes } = await start(`only-${age}`, { ...tolerate(), name: 'first' });
    await refresh(project).policies().deliver();
    expect(project.manifests()).toEqual({});
    await refresh(project).policies(agent(), tolerate(SPOT)).deliver();
    expect(changes()).toEqual(
      Array(2).fill({
        'spec.template.spec.containers[agent].image': 'registry.example.com/agent:2.0',
        'spec.template.spec.tolerations': [DEDICATED, MAINTENANCE, SPOT],
      }),
    );
  });
});

it('fails a git revert that would lose a field, and repairs it', async () => {
  const { project } = await start('revert', agent());
  await project.export().policies(agent(), tolerate()).deliver();

  project.git('revert', '--no-edit', 'HEAD');
  expect(podSpecOf(project.manifest('created')).tolerations).toBeUndefined();
  await project.succeed('synth', '--check');
  expect((await project.trueup('synth', '--check', '--base', 'HEAD~1')).code).toBe(1);
  expect((await project.trueup('verify')).stdout).toContain('spec.template.spec.tolerations would change');

  await project.deliver('--base', 'HEAD~1');
  const statefulSets = cluster.list('statefulsets', 'revert');
  expect(statefulSets.map(({ metadata }) => metadata.name)).toContain('created');
  for (const statefulSet of statefulSets) {
    expect(podSpecOf(statefulSet).tolerations).toEqual([DEDICATED, MAINTENANCE]);
    expect(agentImageOf(statefulSet)).toBe('registry.example.com/agent:2.0');
  }
});

it.skipIf(isFlux)('knows its own work under an Application that the user has named, and guards it there', async () => {
  const project = await lab.project('named');
  cluster.create(statefulSetManifest('db', 'named'));
  await project.write({ 'trueup.yaml': null }).policies(agent()).export().synth();
  project.commit();
  lab.controller.deploy(project, 'corrections', 'named', {
    path: 'manifests/prod/apply',
    source: { directory: { recurse: true } },
  });
  await project.merge();

  await project.export().succeed('synth', '--check');
  await project.succeed('synth', '--check', '--live');
  expect((await project.policies(agent('3.0')).plan()).changes).toMatchObject([{ route: 'overlay' }]);

  cluster.kubectl(['set', 'image', 'statefulset/db', 'agent=registry.example.com/agent:9.0', '--namespace=named']);
  await eventually(() =>
    expect(lab.controller.apps(project)[0].status.operationState.message).toContain('is not applied twice'),
  );
  expect(agentImageOf(cluster.get('statefulset', 'db', 'named'))).toBe('registry.example.com/agent:9.0');
});

it.skipIf(isFlux)('lets another app win with an exported copy, although no app is known by name', async () => {
  const project = await lab.project('copied');
  cluster.create(statefulSetManifest('db', 'copied'));
  await project.write({ 'trueup.yaml': null }).policies(agent()).export().synth();
  project.commit();
  const source = { directory: { recurse: true } };
  lab.controller.deploy(project, 'by-name', 'copied', { path: 'manifests/prod/apply', source });
  await project.merge();

  // As tidy as a person would make it, but for our annotations.
  const { annotations } = cluster.get('statefulset', 'db', 'copied').metadata;
  const images = () => podSpecOf(cluster.get('statefulset', 'db', 'copied')).containers.map(({ image }) => image);
  for (const [i, image] of ['postgres:17', 'postgres:18'].entries()) {
    const copy = statefulSetManifest('db', 'copied', { image });
    project.write({ 'apps/taker/db.yaml': { ...copy, metadata: { ...copy.metadata, annotations } } }).commit();
    if (i === 0) lab.controller.deploy(project, 'taker', 'copied');
    await project.merge({ unsynced: ['by-name', 'taker'] });
    await eventually(() => expect(images()).toEqual([image, 'registry.example.com/agent:1.0']));
  }
  await eventually(() => expect(lab.controller.messageOf('by-name')).toContain('failed to apply'));
  expect(images()).toEqual(['postgres:18', 'registry.example.com/agent:1.0']);
});

it('keeps a hand change when its app is given another name', async () => {
  const project = await lab.project('renamed');
  cluster.create(statefulSetManifest('db', 'renamed'));
  await project.policies(agent()).deliver('--live');
  cluster.kubectl(['set', 'image', 'statefulset/db', 'agent=registry.example.com/agent:9.0', '--namespace=renamed']);

  const file = `manifests/prod/sync/${isFlux ? 'renamed_' : ''}workloads.yaml`;
  const renamed = project.read(file).replace(/name: trueup\.prod\..*workloads/, 'name: trueup.prod.renamed');
  await project.write({ [file]: renamed }).merge({ failing: ['trueup.prod.renamed'] });
  expect(agentImageOf(cluster.get('statefulset', 'db', 'renamed'))).toBe('registry.example.com/agent:9.0');
});

it('reports a correction that someone has undone', async () => {
  const { project } = await start('undone', agent());
  cluster.kubectl([
    'set',
    'image',
    'statefulset/created',
    'agent=registry.example.com/agent:1.0',
    '--namespace=undone',
  ]);
  expect((await project.export().plan()).changes).toMatchObject([{ object: { name: 'created' }, status: 'undone' }]);
});
