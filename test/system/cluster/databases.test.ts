import { describe, expect, it } from 'vitest';
import {
  application,
  appliedBy,
  databaseWithClaimYaml,
  databaseYaml,
  gitOpsProject,
  REPO,
} from '../../support/gitops.ts';
import { agent, podSpecOf, reasonsOf, tolerate } from '../../support/policies.ts';
import { helmTemplate, kustomizeBuild } from './lab/builds.ts';

const BASE = 'base/db.yaml';
const APPS = ['prod', 'sandbox'].map((name) => application(name, { path: name }, { namespace: name }));
const IN_PROD = { match: { namespaces: ['prod'] } };
// Kustomize's `images` would also move the container that has no claim, so only a patch is proved.
const base = (tag) => databaseWithClaimYaml(tag).replace('registry.example.com/agent:1.0', 'postgres:15');
const pg = (tag, more) => agent(tag, { name: 'pg', container: 'db', ...IN_PROD, ...more });

const sync = (project) =>
  project.state(
    APPS,
    APPS.map((app) => appliedBy(app, kustomizeBuild(project, app.spec.source.path))),
  );
const inProd = (project) => podSpecOf(kustomizeBuild(project, 'prod')[0]);
const imageIn = (project) => inProd(project).containers[0].image;

function unpatched() {
  const overlay = 'resources:\n  - ../base\n';
  return sync(
    gitOpsProject({
      [BASE]: base('16.4'),
      'base/kustomization.yaml': 'resources:\n  - db.yaml\n',
      'prod/kustomization.yaml': overlay,
      'sandbox/kustomization.yaml': overlay,
    }),
  );
}

async function patchedTo(tag) {
  const project = unpatched();
  expect((await project.policies(pg(tag)).plan()).changes).toMatchObject([{ route: 'patch' }]);
  await project.synth();
  return sync(project);
}

describe('a database whose version is in a patch', () => {
  it('goes back neither for its policy nor for an undo, without consent', async () => {
    const project = await patchedTo('17.2');
    expect(reasonsOf(await project.policies(pg('16.4')).plan())).toEqual({ db: 'downgrade' });
    await project.synth();
    expect((await project.policies().succeed('undo', 'pg')).stdout).toContain('--allow-downgrade');
    await project.synth('--check');
    expect(imageIn(project)).toBe('postgres:17.2');

    await project.succeed('undo', 'pg', '--allow-downgrade');
    await project.synth('--check');
    expect(imageIn(project)).toBe('postgres:16.4');
  });

  it('keeps the patch when its source rises to less, and still gets other corrections', async () => {
    const project = (await patchedTo('17.2')).write({ [BASE]: base('16.6') });
    const { stdout } = await project.policies(tolerate(undefined, IN_PROD)).synth();
    expect(stdout).toContain('Without the patch it would go back from postgres:17.2 to postgres:16.6');
    expect(inProd(project)).toMatchObject({ containers: [{ image: 'postgres:17.2' }, {}], tolerations: [{}] });
    await project.synth('--check');

    await project.policies(pg('16.6', { allowDowngrade: true })).synth();
    expect(imageIn(project)).toBe('postgres:16.6');
    await project.synth('--check');
  });

  it('gives way to a source that has overtaken it', async () => {
    const project = (await patchedTo('17.2')).write({ [BASE]: base('17.4') });
    await project.policies().synth();
    expect(imageIn(project)).toBe('postgres:17.4');
  });
});

describe('an edit that the live object lacks', () => {
  const except = (project) =>
    project.write({
      'trueup.yaml': { gitops: { repoURL: REPO }, exceptions: [{ policy: 'pg', ...IN_PROD, reason: 'not yet' }] },
    });

  it.each([
    ['excepted', except],
    ['deleted', (project) => project.policies()],
    ['held', (project) => project.policies(pg('15.1'))],
  ])('is a change with its restarts, although its policy is %s', async (_, stop) => {
    const project = unpatched();
    project.commit();
    await project.policies(pg('18.0')).synth();
    await stop(project).synth('--base=main');
    expect(imageIn(project)).toBe('postgres:18.0');
    expect(await project.plan('--base=main')).toMatchObject({
      changes: [{ status: 'new', restarts: 1, fields: [{ from: 'postgres:16.4', to: 'postgres:18.0' }] }],
      excepted: [],
    });
    await project.synth('--check', '--base=main');
    expect((await sync(project).plan()).changes).toEqual([]);
  });

  it('is none if the exception came first', async () => {
    expect(await except(unpatched().policies(pg('18.0'))).plan()).toMatchObject({ changes: [], excepted: [{}] });
  });
});

describe('a revert', () => {
  /** Merges a policy's edit, and reverts it on a branch. */
  async function reverted(policy, { isSynced = true } = {}) {
    const project = unpatched().policies(tolerate(undefined, { match: { names: ['none'] } }));
    await project.synth();
    project.commit();
    await project.policies(policy).synth();
    const commit = project.commit();
    if (isSynced) sync(project).commit();
    project.git('switch', '--create', 'revert');
    project.git('revert', '--no-edit', commit);
    await project.synth('--base=main');
    return project;
  }
  const check = (project) => project.trueup('synth', '--check', '--base=main');
  const FAILED = { code: 1, stdout: expect.stringContaining('run trueup undo pg --allow-downgrade') };

  it.each([true, false])('of a version fails the check until an undo consents (synced: %s)', async (isSynced) => {
    const project = await reverted(pg('17.2'), { isSynced });
    const shown = [{ restarts: 1, risks: expect.arrayContaining([expect.stringContaining('It goes back from')]) }];
    expect(await project.plan('--base=main')).toMatchObject({
      changes: isSynced ? shown : [],
      findings: [{ message: expect.stringContaining('back from postgres:17.2 to postgres:16.4') }],
    });
    expect(await check(project)).toMatchObject(FAILED);
    await project.succeed('undo', 'pg', '--base=main');
    expect(await check(project)).toMatchObject(FAILED);

    await project.succeed('undo', 'pg', '--allow-downgrade', '--base=main');
    expect(await check(project)).toMatchObject({ code: 0 });
    expect((await project.plan('--base=main')).changes).toMatchObject(isSynced ? shown : []);
    expect(imageIn(project)).toBe('postgres:16.4');
  });

  it('passes once the newer version is back in the files', async () => {
    const project = (await reverted(pg('17.2'))).write({ [BASE]: base('17.2') });
    await project.synth('--base=main');
    expect(await check(project)).toMatchObject({ code: 0 });
  });

  it('needs consent for a version that no policy wrote too', async () => {
    const project = (await reverted(pg('17.2'))).write({ [BASE]: base('16.6') });
    expect(await check(project)).toMatchObject(FAILED);
    await project.succeed('undo', 'pg', '--allow-downgrade', '--base=main');
    expect(await check(project)).toMatchObject({ code: 0 });
    expect((await project.plan()).changes).toMatchObject([{ fields: [{ to: 'postgres:16.6' }] }]);
  });

  it('of a sidecar passes', async () => {
    expect(await check(await reverted(agent('16', IN_PROD)))).toMatchObject({ code: 0 });
  });
});

describe('an undo', () => {
  it('blames neither the source nor a flag that nobody gave', async () => {
    const project = (await patchedTo('17.2')).policies(tolerate());
    const { stdout } = await project.succeed('undo', 'pg', '--allow-downgrade');
    expect(stdout).toContain('since an undo delivers nothing else');
    expect(stdout).not.toMatch(/Its source has changed|--only/);
  });

  it('leaves those words to a changed source and to --only', async () => {
    const project = (await patchedTo('17.2')).write({ [BASE]: base('17.4') }).policies(tolerate());
    const { stdout } = await project.synth('--only=pg');
    expect(stdout).toContain('Its source has changed');
    expect(stdout).toContain('by --only');
  });

  it.each([
    ["a database's version", databaseWithClaimYaml('16')],
    ["another policy's value", databaseYaml()],
  ])('does not advise removing a key that has %s', async (_, manifest) => {
    const app = application('db', { path: 'chart' });
    const image = '"{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"';
    const project = gitOpsProject({
      'chart/Chart.yaml': 'apiVersion: v2\nname: pg\nversion: 1.0.0\nappVersion: "16.4"\n',
      'chart/values.yaml': 'image:\n  repository: postgres\n  tag: ""\n',
      'chart/templates/db.yaml': manifest.replace('postgres:16', image),
    });
    const deploy = () => project.state(app, appliedBy(app, helmTemplate(project, 'db', 'chart', [])));
    const mirror = { name: 'mirror', rule: 'imageRegistry', from: 'docker.io', to: 'mirror.example.com/hub' };
    await deploy()
      .policies(pg('17.2', { match: { names: ['db'] } }), mirror)
      .synth();
    const { stdout } = await deploy().policies().succeed('undo', 'mirror');
    expect(project.read('chart/values.yaml')).toBe('image:\n  repository: postgres\n  tag: "17.2"\n');
    expect(stdout).not.toContain('Remove it');
  });
});
