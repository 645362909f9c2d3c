import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { application, gitRepository, kustomization, REPO } from '../support/gitops.ts';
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
    ['file:///srv/git/platform.git', 'file:///srv/git/platform.git'],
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

  const from = (name, kind = 'GitRepository') => kustomization('apps', { path: './apps', sourceRef: { kind, name } });
  const elsewhere = gitRepository({ url: 'https://git.example.com/charts.git' }, 'charts');
  const inTeam = (one) => ({ ...one, metadata: { ...one.metadata, namespace: 'team' } });
  const SSH = 'ssh://git@git.example.com/platform';
  it.each([
    ['the only GitRepository', REPO, [gitRepository({ url: SSH }, 'fleet')], { sourceRef: 'fleet' }],
    ['an app, without a remote', undefined, [gitRepository({}, 'fleet'), from('fleet')], { sourceRef: 'fleet' }],
    ['one among others', REPO, [elsewhere, from('charts'), gitRepository({}, 'fleet')], { sourceRef: 'fleet' }],
    ['a source that is not in Git', REPO, [elsewhere, from('fleet')], { sourceRef: 'fleet' }],
    [
      'an OCIRepository',
      REPO,
      [from('fleet', 'OCIRepository')],
      { sourceRef: { kind: 'OCIRepository', name: 'fleet' } },
    ],
    [
      'another namespace and branch',
      REPO,
      [inTeam(gitRepository({ ref: { branch: 'live' } }))],
      { sourceRef: 'flux-system', namespace: 'team', revision: 'live' },
    ],
    ['nothing that fits', REPO, [elsewhere], { sourceRef: 'flux-system' }, /Check gitops.sourceRef/],
    [
      "an Application's spelling",
      SSH,
      [inTeam(application('shop', { path: 'apps' }))],
      { repoURL: REPO, namespace: 'team' },
    ],
    ['an Application, without a remote', undefined, [application('shop', { path: 'apps' })], { repoURL: REPO }],
    [
      'an app over everything',
      REPO,
      [kustomization('all', { path: './' })],
      { sourceRef: 'flux-system' },
      /give the Kustomization all a/,
    ],
    ['no address', '../platform', [], {}, /Set gitops.repoURL/],
  ])('take the source from %s', async (_, remote, objects, expected, step = /Next:\n {2}Correct/) => {
    const files = Object.fromEntries(objects.map((one, i) => [`clusters/${i}.yaml`, one]));
    const project = newProject({ ...files, 'apps/db.yaml': '' });
    project.commit();
    if (remote) project.git('remote', 'add', 'origin', remote);
    expect((await project.succeed('init')).stdout).toMatch(step);
    expect(parse(project.read('trueup.yaml')).gitops).toEqual({ controller: expect.any(String), ...expected });
    await project.synth();
  });
});

it.each([
  ['*.swp', '*.swp\nnode_modules/\n'],
  ['# node_modules/\n', '# node_modules/\nnode_modules/\n'],
  ['/node_modules\r\n', '/node_modules\r\n'],
])('has Git ignore node_modules, beside a .gitignore with %j', async (before, after) => {
  const project = newProject({ '.gitignore': before });
  await project.succeed('init');
  expect(project.read('.gitignore')).toBe(after);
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

it.each([
  [undefined, [], '.github/workflows/trueup.yaml'],
  ['https://git.example.com/team/platform.git', [], '.github/workflows/trueup.yaml'],
  ['git@gitlab.com:team/platform.git', [], '.gitlab-ci.yml'],
  ['https://codeberg.org/team/platform.git', [], '.gitea/workflows/trueup.yaml'],
  ['ssh://git@forgejo.example.com:2222/team/platform.git', [], '.gitea/workflows/trueup.yaml'],
  ['git@github.com:team/platform.git', ['--ci', 'gitea'], '.gitea/workflows/trueup.yaml'],
])('takes the CI system from the remote %s and the flags %j', async (remote, flags, file) => {
  const project = newProject();
  project.commit();
  if (remote) project.git('remote', 'add', 'origin', remote);
  const { stdout } = await project.succeed('init', ...flags);
  expect(stdout.match(/(?<=^wrote )\.(ci|git(hub|lab|ea)).*/gm)).toEqual([file]);
});

it.each([
  [['.github'], '.github'],
  [['.github', '.gitea'], '.gitea'],
  [['.gitea', '.forgejo'], '.forgejo'],
])('adds to the workflows that Gitea or Forgejo runs, among those of %j', async (folders, used) => {
  const project = newProject(Object.fromEntries(folders.map((folder) => [`${folder}/workflows/mine.yaml`, ''])));
  await project.succeed('init', '--ci', 'gitea');
  expect(project.read(`${used}/workflows/trueup.yaml`)).toContain('For Gitea and Forgejo');
});

it('tells how to replace the script of an earlier release', async () => {
  const project = newProject({ '.ci/trueup.sh': '', '.github/workflows/trueup.yaml': '# old' });
  expect((await project.succeed('init')).stdout).toContain('Delete .ci/trueup.sh and the workflow');
  project.write({ '.ci': null, '.github': null });
  expect((await project.succeed('init')).stdout).not.toContain('.ci/trueup.sh');
  expect(project.read('.github/workflows/trueup.yaml')).toContain('trueup propose');
});
