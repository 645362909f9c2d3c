import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { newProject } from '../support/project.ts';

const object = (apiVersion, kind) => ({ apiVersion, kind, metadata: { name: 'shop' } });
const APPLICATION = object('argoproj.io/v1alpha1', 'Application');
const ROLLOUT = object('argoproj.io/v1alpha1', 'Rollout');
const RELEASE = object('helm.toolkit.fluxcd.io/v2', 'HelmRelease');
const KUSTOMIZATION = object('kustomize.toolkit.fluxcd.io/v1', 'Kustomization');

describe('the settings', () => {
  it.each([
    [
      'https://oauth2:hunter2@git.example.com/team/platform.git?token=hunter2',
      'https://git.example.com/team/platform.git',
    ],
    ['https://hunter2@git.example.com/platform', 'https://git.example.com/platform'],
    ['git@git.example.com:team/platform.git', 'git@git.example.com:team/platform.git'],
  ])('take the remote %s without its login', async (remote, repoURL) => {
    const project = newProject();
    project.commit();
    project.git('remote', 'add', 'origin', remote);
    await project.succeed('init');
    await project.synth();
    expect(project.read('manifests/sample/root.yaml')).toContain(`repoURL: ${repoURL}\n`);
  });

  it.each([
    ['no app', [], [], 'argocd', false],
    ['a Kustomization', [KUSTOMIZATION], [], 'flux', false],
    ['Argo Rollouts under Flux', [ROLLOUT, ROLLOUT, RELEASE], [], 'flux', false],
    ['more of Argo CD', [APPLICATION, APPLICATION, RELEASE], [], 'argocd', true],
    ['more of Flux', [APPLICATION, KUSTOMIZATION, RELEASE], [], 'flux', true],
    ['the flag', [APPLICATION, KUSTOMIZATION, RELEASE], ['--controller', 'argocd'], 'argocd', false],
  ])('take the controller from %s', async (_, objects, flags, controller, asks) => {
    const project = newProject(Object.fromEntries(objects.map((one, i) => [`clusters/${i}.yaml`, one])));
    project.commit();
    const { stdout } = await project.succeed('init', ...flags);
    expect(parse(project.read('trueup.yaml')).gitops.controller).toBe(controller);
    expect(stdout.includes('Check gitops.controller')).toBe(asks);
  });
});

it('overwrites nothing, and adds no sample to real policies', async () => {
  const project = newProject({ 'trueup.yaml': '# mine', 'policies/mine.yaml': '[]' });
  await project.succeed('init', '--ci', 'gitlab');
  expect([project.read('trueup.yaml'), Object.keys(project.files('policies'))]).toEqual(['# mine', ['mine.yaml']]);
});

it('has Git ignore raw exports, but no snapshot', async () => {
  const project = newProject();
  await project.succeed('init');
  const snapshot = Object.keys(project.files('snapshots')).map((file) => `snapshots/${file}`);
  project
    .write({ 'snapshots/prod.json': '', 'snapshots/dump/shop/pods.json': '', 'snapshots/backup.tar.gz': '' })
    .commit();
  expect(project.git('ls-files', 'snapshots').split('\n')).toEqual(snapshot);
});

it.each([[{}], [{ '.gitattributes': '*.png binary' }]])(
  'marks snapshots and the record as generated, and no manifest, beside %j',
  async (files) => {
    const project = newProject(files);
    await project.succeed('init');
    const attributes = project.read('.gitattributes');
    await project.succeed('init');
    expect(project.read('.gitattributes')).toBe(attributes);
    expect(attributes.startsWith(files['.gitattributes'] ?? 'snapshots')).toBe(true);

    await project.synth();
    project.commit();
    const generated = project.git('ls-files', ':(attr:linguist-generated gitlab-generated)').split('\n');
    expect(new Set(generated.map((file) => /^snapshots|^manifests\/sample\/\w+/.exec(file)?.[0]))).toEqual(
      new Set(['snapshots', 'manifests/sample/record']),
    );
  },
);

it.each([
  ['mine: { script: [make] }', 'test', 'push'],
  ['stages: [.pre, lint, deploy]\nmine: { script: !reference [.base, script] }', 'lint', 'push'],
  ['stages: [build, test]\nworkflow: { rules: [{ if: $CI_MERGE_REQUEST_IID }] }', 'test', 'merge_request_event'],
  ['stages: [unclosed', 'test', 'push'],
])('fits its GitLab jobs to the pipeline %j', async (pipeline, stage, source) => {
  const project = newProject({ '.gitlab-ci.yml': pipeline });
  expect((await project.succeed('init', '--ci', 'gitlab')).stdout).toContain('include: trueup.gitlab-ci.yml');
  expect(parse(project.read('trueup.gitlab-ci.yml'))).toMatchObject({
    '.trueup': { stage },
    'trueup:check': { rules: [{ if: expect.stringContaining(`$CI_PIPELINE_SOURCE == "${source}"`) }] },
  });
  expect(project.read('.gitlab-ci.yml')).toBe(pipeline);
});
