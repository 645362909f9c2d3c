import { describe, expect, it } from 'vitest';
import { readKubernetesYaml } from '../../../src/core/kube/read-yaml.js';
import { database, statefulSet } from '../../../src/engine/testing/index.js';
import { application, appliedBy, databaseYaml, gitOpsProject, REPO } from '../../support/gitops.ts';
import { agent, CONTAINERS } from '../../support/policies.ts';
import { newProject } from '../../support/project.ts';

describe('many restarts at once', () => {
  const many = (count, options) =>
    Array.from({ length: count }, (_, i) =>
      statefulSet(`db-${i}`, { containers: { ...CONTAINERS, db: 'example.com/db:1' }, ...options }),
    );

  it.each([
    [
      '6 databases',
      many(6),
      {},
      ['6 databases restart at once. To restart a few at a time, set rollout.maxWorkloads in trueup.yaml.'],
    ],
    ['5 databases', many(5), {}, []],
    ['workloads without claims', many(6, { spec: { volumeClaimTemplates: [] } }), {}, []],
    ['databases that do not restart', many(6, { spec: { updateStrategy: { type: 'OnDelete' } } }), {}, []],
    ['a limit that allows them', many(6), { rollout: { maxWorkloads: 10 } }, []],
  ])('are a risk or not: %s', async (_, state, settings, risks) => {
    const project = newProject({ 'trueup.yaml': settings }).state(state).policies(agent());
    expect((await project.plan()).changes.map((change) => change.risks)).toEqual(state.map(() => risks));
    const { stdout } = await project.succeed('plan', '--format=markdown');
    expect(stdout.match(/restart at once/g) ?? []).toHaveLength(risks.length);
  });
});

describe('the waves of two branches', () => {
  const fleet = [...'abcd'].map((name) => database(name, { containers: CONTAINERS }));
  const inGit = (names) => {
    const app = application('shop', { path: 'shop' });
    const files = Object.fromEntries(names.map((name) => [`shop/${name}.yaml`, databaseYaml(name)]));
    return gitOpsProject(files).state(
      app,
      appliedBy(
        app,
        Object.values(files).flatMap((text) => readKubernetesYaml(text)),
      ),
    );
  };
  async function merged(project, maxWorkloads) {
    project
      .write({ 'trueup.yaml': { gitops: { repoURL: REPO }, rollout: { maxWorkloads } } })
      .policies(...['ab', 'cd'].map((name) => agent('2.0', { name, match: { names: [...name] } })));
    const start = project.commit();
    for (const name of ['ab', 'cd']) {
      project.git('checkout', '-b', name, start);
      await project.synth('--only', name);
      await project.synth('--check', '--only', name, '--base', start);
      project.commit();
    }
    project.git('merge', '--no-edit', 'ab');
    return project;
  }

  it.each([
    ['manifests', () => newProject().state(fleet)],
    ['edits', () => inGit([...'abcd'])],
  ])('fail the check of the second, if their %s together overfill one', async (_, make) => {
    const project = await merged(make(), 2);
    for (const flags of [[], ['--no-restarts']])
      expect(await project.trueup('synth', '--check', '--base=ab', ...flags)).toMatchObject({
        code: 1,
        stdout: expect.stringContaining('the wave has 4, and rollout.maxWorkloads is 2'),
      });
    // Once both are merged all the same, a later pull request is not to blame, nor one that corrects them.
    await project.policies(agent('2.1', { name: 'ab' })).synth();
    await project.synth('--check', '--base=HEAD');
    await (await merged(make(), 4)).synth('--check', '--base=ab');
  });
});
