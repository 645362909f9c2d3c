import { afterAll, expect, it } from 'vitest';
import { application, databaseYaml } from '../../support/gitops.ts';
import {
  AGENT_IMAGE,
  agent,
  agentImageOf,
  DEDICATED,
  MAINTENANCE,
  podSpecOf,
  TEMPLATE_TOLERATIONS,
  tolerate,
} from '../../support/policies.ts';
import { databaseChart, estateFiles, inquisitiveChart } from './lab/estate.ts';
import { changedFields, eventually, inFolder, serveCharts, useLab } from './lab/index.ts';
import { expectBuiltAsApplied } from './lab/judge.ts';

const charts = await serveCharts([databaseChart()]);
afterAll(() => charts.stop());
const lab = useLab({ env: { ...charts.env, ARGOCD_HYDRATOR_ENABLED: 'true' } });
const { cluster, controller } = lab;

const PRIORITY_POLICY = `import { definePolicy } from 'trueup';

export default definePolicy({
  name: 'priority',
  match: { kinds: ['StatefulSet'], namespaces: ['estate'] },
  correct(statefulSet) {
    statefulSet.spec.template.spec.priorityClassName = 'database';
  },
});
`;

const CORRECTED = {
  [AGENT_IMAGE]: 'registry.example.com/agent:2.0',
  [TEMPLATE_TOLERATIONS]: [MAINTENANCE],
  'spec.template.spec.priorityClassName': 'database',
};

/** Each database has its app's name. */
const CHANGES = {
  plain: CORRECTED,
  overlay: CORRECTED,
  images: { ...CORRECTED, [AGENT_IMAGE]: 'mirror.example.com/agent:2.0' },
  'value-files': { ...CORRECTED, [TEMPLATE_TOLERATIONS]: [DEDICATED, MAINTENANCE] },
  'helm-repository': CORRECTED,
  'oci-registry': CORRECTED,
  'inline-text': CORRECTED,
  parameters: CORRECTED,
  umbrella: CORRECTED,
  'region-east': CORRECTED,
  'region-west': CORRECTED,
  patterns: CORRECTED,
  variables: CORRECTED,
  'tenant-acme': CORRECTED,
};
const APPS = ['root', 'overlay-sandbox', ...Object.keys(CHANGES)];

const databasesIn = (namespace) =>
  Object.fromEntries(cluster.list('statefulsets', namespace).map((database) => [database.metadata.name, database]));

async function deployEstate() {
  await controller.startApplicationSets();
  controller.addOciRegistry(charts.registry);
  cluster.kubectl(['create', 'priorityclass', 'database', '--value=1000']);
  await cluster.namespace('sandbox');
  const project = await lab.project('estate');
  Object.assign(project.env, charts.env);
  project.write(estateFiles(project.repoURL, charts)).commit();
  controller.deploy(project, 'root', 'argocd', { path: 'argocd' });
  await controller.settleEstate(project, APPS);
  return project;
}

it('corrects a database of every kind of Argo CD source in one run, with no sources setting, and undoes that', async () => {
  const project = await deployEstate();
  const start = project.git('rev-parse', 'HEAD');
  const before = databasesIn('estate');
  const unselected = databasesIn('sandbox').overlay;
  expect(Object.keys(before).sort()).toEqual(Object.keys(CHANGES).sort());

  project.policies(agent(), tolerate()).write({ 'policies/priority.ts': PRIORITY_POLICY });
  await project.succeed('snapshot');
  await expectBuiltAsApplied(project, cluster, 'estate');
  const plan = await project.plan();
  expect(plan.held).toEqual([]);
  expect(plan.changes.map(({ object }) => object.name).sort()).toEqual(Object.keys(CHANGES).sort());
  await project.synth();
  expect(project.git('status', '--porcelain', 'charts', 'apps/overlay/base', 'apps/overlay/sandbox')).toBe('');
  // Building the umbrella chart must leave no lock file and no packed dependency behind.
  expect(project.git('status', '--porcelain', 'apps/umbrella')).toBe('M apps/umbrella/values.yaml');
  await project.succeed('verify');

  await project.merge();
  // An ApplicationSet does not say when it has passed a new template on, so this waits for the result.
  await eventually(() => {
    const after = Object.entries(databasesIn('estate'));
    expect(Object.fromEntries(after.map(([name, now]) => [name, changedFields(before[name], now)]))).toEqual(CHANGES);
  });
  await controller.settleEstate(project, APPS);
  expect(changedFields(unselected, databasesIn('sandbox').overlay)).toEqual({});

  await project.succeed('snapshot');
  await expectBuiltAsApplied(project, cluster, 'estate');
  await project.synth('--check');
  expect(await project.plan()).toMatchObject({ changes: [], held: [] });

  await project.write({ policies: null }).succeed('undo', 'agent', 'priority', 'tolerate-maintenance');
  expect(project.git('diff', start, '--', '.', ':!manifests', ':!snapshots', ':!policies')).toBe('');
  await project.succeed('verify');
  await project.merge();
  await eventually(() => {
    const now = databasesIn('estate');
    for (const [name, old] of Object.entries(before)) expect(changedFields(old, now[name])).toEqual({});
  });
});

it("builds with the commit that Argo CD fills in, and keeps that variable in an image's edit", async () => {
  const project = await lab.project('revision');
  const images = [`registry.example.com/agent:\${ARGOCD_APP_REVISION_SHORT}`];
  const source = { repoURL: project.repoURL, path: 'app', kustomize: { images } };
  const app = application('revision', source, { namespace: 'revision' });
  Object.assign(app.spec, { project: 'default', syncPolicy: { automated: {} } });
  project.write({ 'app/db.yaml': databaseYaml(), 'app/kustomization.yaml': { resources: ['db.yaml'] } });
  const first = project.write({ 'declared/app.yaml': app }).commit();
  const image = () => agentImageOf(cluster.get('statefulset', 'db', 'revision'));
  controller.deploy(project, 'declared', 'argocd', { path: 'declared' });
  await controller.settleEstate(project, ['revision']);
  expect(image()).toBe(`registry.example.com/agent:${first.slice(0, 7)}`);

  project.policies({ name: 'mirror', rule: 'imageRegistry', from: 'registry.example.com', to: 'mirror.example.com' });
  await project.succeed('snapshot');
  await expectBuiltAsApplied(project, cluster, 'revision');
  await project.deliver();
  const merged = project.git('rev-parse', 'HEAD');
  await eventually(() => expect(image()).toBe(`mirror.example.com/agent:${merged.slice(0, 7)}`));
  await controller.settleEstate(project, ['revision']);
  await project.succeed('snapshot');
  expect(await project.plan()).toMatchObject({ changes: [], held: [] });
});

it("builds a hydrated app as the hydrator does, and its dry source's edit arrives", async () => {
  const project = await lab.project('hydrated');
  const { spec, ...app } = application(
    'hydrated',
    { repoURL: project.repoURL, path: 'dry' },
    { namespace: 'hydrated' },
  );
  const sourceHydrator = { drySource: spec.source, syncSource: { targetBranch: 'environment', path: 'db' } };
  project.write(inFolder('dry', inquisitiveChart())).commit();
  cluster.create({
    ...app,
    spec: { project: 'default', destination: spec.destination, sourceHydrator, syncPolicy: { automated: {} } },
  });
  const tolerations = () => podSpecOf(cluster.get('statefulset', 'hydrated', 'hydrated')).tolerations;
  await eventually(() => expect(tolerations()).toBeUndefined());

  await project.policies(tolerate()).succeed('snapshot');
  expect(JSON.stringify(project.files('snapshots'))).not.toContain(project.git('rev-parse', 'environment'));
  await expectBuiltAsApplied(project, cluster, 'hydrated');
  expect(await project.plan()).toMatchObject({ changes: [{ file: 'dry/values.yaml' }], held: [] });
  await project.synth();
  project.commit();
  const refresh = ['argocd.argoproj.io/hydrate=normal', 'argocd.argoproj.io/refresh=normal'];
  cluster.kubectl(['annotate', '--overwrite', 'applications', 'hydrated', '--namespace=argocd', ...refresh]);
  await eventually(() => expect(tolerations()).toEqual([MAINTENANCE]));
  await project.succeed('snapshot');
  expect(await project.plan()).toMatchObject({ changes: [], held: [] });
});
