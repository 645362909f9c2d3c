import { expect, it } from 'vitest';
import { stringify } from 'yaml';
import {
  AGENT_IMAGE,
  agent,
  DEDICATED,
  MAINTENANCE,
  podSpecOf,
  TEMPLATE_TOLERATIONS,
  tolerate,
} from '../../support/policies.ts';
import { changedFields, chartFiles, eventually, isFlux, statefulSetManifest, useLab } from './lab/index.ts';

const lab = useLab();
const { cluster, controller } = lab;

const CORRECTED = { [AGENT_IMAGE]: 'registry.example.com/agent:2.0', [TEMPLATE_TOLERATIONS]: [MAINTENANCE] };
const HELM_VALUES = {
  tolerations: 'primary.tolerations',
  'containers[agent].image': { repository: 'agent.repository', tag: 'agent.tag' },
};

const appOf = ({ metadata: { labels, annotations } }) =>
  isFlux ? labels['kustomize.toolkit.fluxcd.io/name'] : annotations['argocd.argoproj.io/tracking-id'].split(':')[0];

it('corrects a plain-directory app, a Kustomize app and a Helm app under entries of sources', async () => {
  const project = await lab.project('git');
  const kustomization = {
    resources: ['db.yaml'],
    namePrefix: 'built-',
    namespace: 'git',
    images: [{ name: 'registry.example.com/agent', newTag: '1.1' }],
  };
  project.write({
    'apps/plain/db.yaml': `# The orders database.\n${stringify(statefulSetManifest('plain'), { aliasDuplicateObjects: false })}`,
    'apps/built/db.yaml': statefulSetManifest('db'),
    'apps/built/kustomization.yaml': kustomization,
    ...chartFiles('apps/charted'),
  });
  project.commit();
  for (const name of ['plain', 'built']) controller.deploy(project, name, 'git');
  controller.deployChart(project, 'charted', 'git');
  await project.merge();
  const before = cluster.list('statefulsets', 'git');

  const sources = [
    { owner: 'plain', path: 'apps/plain' },
    { owner: 'built', path: 'apps/built' },
    { owner: 'charted', path: 'apps/charted', values: HELM_VALUES },
  ];
  await project.settings({ sources }).policies(agent(), tolerate()).succeed('snapshot');
  expect((await project.plan()).changes.map(({ file }) => file)).toEqual([
    'apps/built/kustomization.yaml',
    'apps/charted/values.yaml',
    'apps/plain/db.yaml',
  ]);
  await project.synth();
  expect((await project.succeed('verify')).stdout).toBe(
    'prod: 0 manifests, 3 edited objects and 0 patched objects; only the planned fields would change.\n',
  );
  await project.merge();
  expect(cluster.list('statefulsets', 'git').map((after, i) => changedFields(before[i], after))).toEqual([
    CORRECTED,
    CORRECTED,
    CORRECTED,
  ]);

  await project.succeed('snapshot');
  await project.succeed('synth', '--check');
  expect(await project.plan()).toMatchObject({ changes: [], held: [], steps: [] });
});

it('hands an overlaid object to another app without a restart', async () => {
  const project = await lab.project('moving');
  const manifest = statefulSetManifest('db', 'moving', { podSpec: { tolerations: [DEDICATED] } });
  cluster.create(manifest);
  await project.policies(agent(), tolerate()).deliver('--live');
  const before = cluster.get('statefulset', 'db', 'moving');

  project.write({
    'apps/moved/db.yaml': manifest,
    'apps/moved/kustomization.yaml': { resources: ['db.yaml'], commonAnnotations: {}, images: [] },
  });
  project.settings({ sources: [{ match: { namespaces: ['moving'], names: ['db'] }, path: 'apps/moved' }] });
  expect((await project.plan('--live')).withdrawn).toMatchObject([{ object: { name: 'db' } }]);
  await project.deliver('--live');
  expect(project.manifests()).toEqual({});

  controller.deploy(project, 'moved', 'moving');
  await project.merge();
  const after = cluster.get('statefulset', 'db', 'moving');
  expect(appOf(after)).toBe('moved');
  expect(after.spec.template).toEqual(before.spec.template);
  await project.succeed('synth', '--check', '--live');
});

it('withdraws an overlay whose object another app has taken unannounced', async () => {
  const project = await lab.project('taken');
  cluster.create(statefulSetManifest('db', 'taken'));
  await project.policies(agent()).deliver('--live');

  project.write({ 'apps/taker/db.yaml': statefulSetManifest('db', 'taken') });
  project.settings({ sources: [{ owner: 'taker', path: 'apps/taker' }] }).commit();
  controller.deploy(project, 'taker', 'taken');
  await project.merge({ unsynced: ['trueup.prod.workloads', 'taker'] });
  await eventually(() => expect(appOf(cluster.get('statefulset', 'db', 'taken'))).toBe('taker'));
  expect((await project.trueup('verify')).stdout).toMatch(
    /it is now deployed by (Argo CD Application|Flux Kustomization) taker/,
  );

  await project.deliver('--live');
  expect(project.manifests()).toEqual({});
  expect(podSpecOf(cluster.get('statefulset', 'db', 'taken')).containers[1].image).toBe(
    'registry.example.com/agent:2.0',
  );
});
