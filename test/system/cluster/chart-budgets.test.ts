import { expect, it, onTestFinished } from 'vitest';
import { startGitHub } from '../../support/forges/github.js';
import { databaseIn, teamOn } from '../../support/forges/team.js';
import { application, appliedBy, databaseYaml } from '../../support/gitops.ts';
import { retain } from '../../support/policies.ts';
import { helmTemplate } from './lab/builds.ts';
import { eventually, useLab } from './lab/index.ts';

const lab = useLab();

const BUDGETS = {
  name: 'budgets',
  rule: 'disruptionBudget',
  maxUnavailable: 1,
  match: { namespaces: ['shop', 'billing'] },
};
const NO_BUDGETS = { apiVersion: 'policy/v1', kind: 'PodDisruptionBudgetList', items: [] };
const BUDGET = `{{- if .Values.pdb.create }}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: db-pdb }
spec: { selector: { matchLabels: { app: db } }, maxUnavailable: 1 }
{{- end }}
`;
const FILES = {
  'chart/Chart.yaml': { apiVersion: 'v2', name: 'db', version: '1.0.0' },
  'chart/values.yaml': { pdb: { create: false } },
  'chart/templates/db.yaml': databaseYaml('db', '  replicas: 3\n'),
  'chart/templates/budget.yaml': BUDGET,
  'values/shop.yaml': 'team: shop\n',
  'values/billing.yaml': 'team: billing\n',
};

function deployed(project, namespace, source = {}) {
  const helm = { valueFiles: [`../values/${namespace}.yaml`] };
  const app = application(namespace, { ...source, path: 'chart', helm }, { namespace });
  return [app, ...appliedBy(app, helmTemplate(project, namespace, 'chart', [`--values=values/${namespace}.yaml`]))];
}

it("a chart's budget gets its namespace's pull request, alone and beside other changes", async () => {
  const forge = await startGitHub();
  onTestFinished(() => forge.stop());
  const settings = { pullRequests: { splitBy: 'namespace' } };
  const team = await teamOn(forge, { policies: [BUDGETS, retain()], settings, files: FILES });
  const stateOf = (project) => [
    ...['shop', 'billing'].map((namespace) => deployed(project, namespace, { repoURL: team.url })),
    databaseIn('billing', 'ledger'),
    databaseIn('lab'),
    NO_BUDGETS,
  ];
  team.state = stateOf(team.project);
  const branches = ['billing', 'lab', 'shop'].map((name) => `trueup/namespace/${name}`);
  const preview = await team.propose('--dry-run');
  for (const branch of branches) expect(preview).toContain(branch);

  await team.propose();
  expect(await team.openBranches()).toEqual(branches);
  const valuesOn = (branch) => team.git('diff', '--name-only', `main...${branch}`, '--', 'values', 'chart');
  expect(branches.map(valuesOn)).toEqual(['values/billing.yaml', '', 'values/shop.yaml']);
  expect(team.objectsOn(branches[0])).toEqual(expect.arrayContaining(['billing/db', 'billing/ledger']));
  await team.expectNothingToDo();
  for (const branch of branches) {
    await team.expectToPass(branch);
    await team.does('merge', branch, 'squash');
    await team.propose();
  }
  expect(await team.openBranches()).toEqual([]);
  await team.pull().succeed('synth', '--check');
});

it("verify asks the API server about a chart's budget, until that is synced", async () => {
  const project = (await lab.project('shop')).policies(BUDGETS);
  project.write(FILES).commit();
  lab.controller.deploy(project, 'shop', 'shop', {
    path: 'chart',
    source: { helm: { valueFiles: ['../values/shop.yaml'] } },
  });
  await project.merge();
  await project.synth('--live');
  await project.succeed('verify');

  project.write({ 'chart/templates/budget.yaml': BUDGET.replace('maxUnavailable: 1', '$&, minAvailable: 1') });
  expect(await project.trueup('verify')).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/db-pdb.*cannot be both set/s),
  });
  await project.write({ 'chart/templates/budget.yaml': BUDGET }).merge();
  await eventually(() => lab.cluster.get('pdb', 'db-pdb', 'shop'));
  await project.succeed('verify');
  await project.succeed('synth', '--check', '--live');
  const { stdout } = await project.write({ policies: null }).succeed('undo', BUDGETS.name, '--live');
  expect(stdout).toContain('switch it off by hand in values/shop.yaml');
});
