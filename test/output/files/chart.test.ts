import { App } from 'cdk8s';
import { expect, it, onTestFinished, vi } from 'vitest';
import { statefulSet } from '../../../src/engine/testing/index.js';
import { synth, TrueupChart } from '../../../src/index.js';
import { newProject } from '../../support/project.ts';

const POLICY = { name: 'flush', rule: 'fields', set: { 'spec.template.spec.terminationGracePeriodSeconds': 90 } };

const projectWith = (gitops) =>
  newProject({ 'trueup.yaml': { gitops }, 'policies/p.yaml': [POLICY] }).state(statefulSet('db'));

it.each([{ controller: 'argocd', repoURL: 'https://git.example.com/platform.git' }, { controller: 'flux' }])(
  "the guard and the apps of $controller are written the same, whatever cdk8s's variables say",
  async (gitops) => {
    const { directory } = projectWith(gitops);
    const { files } = await synth({ directory });
    expect(files.map(({ path }) => path)).toEqual(
      expect.arrayContaining(['manifests/prod/apply/_cluster/guard/policy.yaml', 'manifests/prod/sync/guard.yaml']),
    );

    vi.stubEnv('CDK8S_DISABLE_SORT', '1');
    onTestFinished(() => vi.unstubAllEnvs());
    expect((await synth({ directory, check: true })).files).toEqual([]);
  },
);

it('TrueupChart has the guard and the manifests as its own objects, the guard first', async () => {
  const chart = await TrueupChart.load(new App(), 'prod', { directory: projectWith({}).directory });
  const kinds = ['ValidatingAdmissionPolicy', 'ValidatingAdmissionPolicyBinding', 'StatefulSet'];
  expect(chart.apiObjects.map(({ kind }) => kind)).toEqual(kinds);
  expect(chart.toJson().map(({ kind }) => kind)).toEqual(kinds);
});
