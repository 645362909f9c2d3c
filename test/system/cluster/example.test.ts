import { expect, it } from 'vitest';
import { blocksOf } from '../../support/docs.ts';
import { example } from '../../support/example.ts';
import { reasonsOf } from '../../support/policies.ts';

it('has a current output, with every route and something held', async () => {
  const project = example();
  await project.succeed('synth', '--check');
  const plan = await project.plan();
  expect(new Set(plan.changes.map(({ route }) => route))).toEqual(new Set(['overlay', 'adopt', 'source', 'patch']));
  expect(reasonsOf(plan)).toEqual({ metrics: 'helm-release' });
});

it("has the README's plan", async () => {
  const { stdout } = await example().write({ manifests: null }).succeed('plan');
  const { text } = blocksOf('README.md').find(({ language }) => language === 'text');
  for (const part of text.split('\n\n')) expect(stdout).toContain(part);
});
