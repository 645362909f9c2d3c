import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { parse } from 'yaml';
import { startGitHub } from '../../support/forges/github.ts';
import { startGitLab } from '../../support/forges/gitlab.ts';
import { testProposing } from '../../support/forges/proposing.ts';
import { QUIET, teamOn } from '../../support/forges/team.ts';
import { application, appliedBy, databaseYaml } from '../../support/gitops.ts';
import { agent } from '../../support/policies.ts';

describe.each([
  ['GitHub', startGitHub],
  ['GitLab', startGitLab],
])("trueup propose on %s's stand-in", (_, start) => {
  let forge: Awaited<ReturnType<typeof start>>;
  beforeAll(async () => {
    forge = await start();
  });
  afterAll(() => forge.stop());
  testProposing(() => forge);
});

it('gives one Helm value that feeds two namespaces a pull request of its own', async () => {
  const forge = await startGitHub();
  onTestFinished(() => forge.stop());
  const databaseIn = (namespace) => databaseYaml().replace('  name: db\n', `  name: db\n  namespace: ${namespace}\n`);
  const template = (namespace, key) => databaseIn(namespace).replace('agent:1.0', `agent:{{ .Values.${key} }}`);
  const files = {
    'chart/Chart.yaml': { apiVersion: 'v2', name: 'databases', version: '1.0.0' },
    'chart/values.yaml': { agentTag: '1.0', labAgentTag: '1.0' },
    'chart/templates/shop.yaml': template('shop', 'agentTag'),
    'chart/templates/billing.yaml': template('billing', 'agentTag'),
    'chart/templates/lab.yaml': template('lab', 'labAgentTag'),
  };
  const team = await teamOn(forge, {
    policies: [agent()],
    settings: { pullRequests: { splitBy: 'namespace' } },
    files,
  });
  const app = application('databases', { repoURL: team.url, path: 'chart' });
  team.state = [
    app,
    appliedBy(
      app,
      ['shop', 'billing', 'lab'].map((namespace) => parse(databaseIn(namespace))),
    ),
  ];

  await team.propose();
  const contents = (await team.openBranches()).map((branch) => [branch, team.objectsOn(branch)]);
  expect(contents).toEqual([
    [QUIET, ['billing/db', 'shop/db']],
    ['trueup/namespace/lab', ['lab/db']],
  ]);
  await team.expectNothingToDo();
  await team.does('approve', QUIET);
  expect(await team.propose()).not.toContain('Pushed');
  await team.expectToPass(QUIET);
});
