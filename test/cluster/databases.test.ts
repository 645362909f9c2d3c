import { describe, expect, it } from 'vitest';
import { application, appliedBy, databaseWithClaimYaml, gitOpsProject } from '../support/gitops.ts';
import { agent, podSpecOf, reasonsOf, tolerate } from '../support/policies.ts';
import { kustomizeBuild } from './lab/builds.ts';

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

async function patchedTo(tag) {
  const overlay = 'resources:\n  - ../base\n';
  const project = gitOpsProject({
    [BASE]: base('16.4'),
    'base/kustomization.yaml': 'resources:\n  - db.yaml\n',
    'prod/kustomization.yaml': overlay,
    'sandbox/kustomization.yaml': overlay,
  });
  expect((await sync(project).policies(pg(tag)).plan()).changes).toMatchObject([{ route: 'patch' }]);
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
