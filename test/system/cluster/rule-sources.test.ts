import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { verticalAutoscaler } from '../../support/autoscalers.ts';
import { application, appliedBy, editsBy, gitOpsProject, gitRepository, kustomization } from '../../support/gitops.ts';
import { helmTemplate, kustomizeBuild } from './lab/builds.ts';
import { inFolder } from './lab/chart-servers.ts';

const VALUES = 'env/values.yaml';

/** It has the habits of widely used database charts: an empty text for an unset number, and presets for resources. */
const CHART = {
  'Chart.yaml': 'apiVersion: v2\nname: store\nversion: 1.0.0\n',
  'values.yaml': `primary:
  replicaCount: 3
  resourcesPreset: large
  resources: {}
  topologySpreadConstraints: []
  pdb:
    create: true
    minAvailable: ""
    maxUnavailable: ""
`,
  'templates/statefulset.yaml': `apiVersion: apps/v1
kind: StatefulSet
metadata: { name: db }
spec:
  replicas: {{ .Values.primary.replicaCount }}
  serviceName: db
  selector: { matchLabels: { app: db } }
  template:
    metadata: { labels: { app: db } }
    spec:
      {{- if .Values.primary.topologySpreadConstraints }}
      topologySpreadConstraints: {{- tpl (toYaml .Values.primary.topologySpreadConstraints) . | nindent 8 }}
      {{- end }}
      containers:
        - name: db
          image: registry.example.com/store:16
          {{- if .Values.primary.resources }}
          resources: {{- toYaml .Values.primary.resources | nindent 12 }}
          {{- else if eq .Values.primary.resourcesPreset "large" }}
          resources:
            requests: { cpu: "2", memory: 2Gi, ephemeral-storage: 50Mi }
            limits: { cpu: "4", memory: 3Gi }
          {{- end }}
`,
  'templates/budget.yaml': `{{- if .Values.primary.pdb.create }}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: db }
spec:
  selector: { matchLabels: { app: db } }
  {{- if .Values.primary.pdb.minAvailable }}
  minAvailable: {{ .Values.primary.pdb.minAvailable }}
  {{- end }}
  {{- if or .Values.primary.pdb.maxUnavailable (not .Values.primary.pdb.minAvailable) }}
  maxUnavailable: {{ .Values.primary.pdb.maxUnavailable | default 1 }}
  {{- end }}
{{- end }}
`,
};

const BUDGET = 'templates/budget.yaml';
const ONLY_MINIMUM = { [BUDGET]: CHART[BUDGET].replace(/ +\{\{- if or .*\n.*\n.*\n/, '') };

const REPAIR = { name: 'mend', rule: 'disruptionBudget', maxUnavailable: 1, repair: true };
const SPREAD = { name: 'spread', rule: 'spread', across: ['zone', 'host'] };
const SIZE = { name: 'size', rule: 'rightSize' };
const ADVICE = verticalAutoscaler({ cpu: '500m', memory: '1000Mi' }, { namespace: 'shop' });
const NO_BUDGETS = { apiVersion: 'policy/v1', kind: 'PodDisruptionBudgetList', items: [] };
const SIZED = {
  requests: { cpu: '575m', memory: '1150Mi', 'ephemeral-storage': '50Mi' },
  limits: { cpu: '1150m', memory: '1725Mi' },
};
const SPREAD_OUT = ['topology.kubernetes.io/zone', 'kubernetes.io/hostname'].map((topologyKey) => ({
  topologyKey,
  maxSkew: 1,
  whenUnsatisfiable: 'ScheduleAnyway',
  labelSelector: { matchLabels: { app: 'db' } },
}));
const limitsOf = (objects) => {
  const { selector: _, ...limits } = objects.find(({ kind }) => kind === 'PodDisruptionBudget').spec;
  return limits;
};

function charted(values, files = {}, { isShared = true, helm = { valueFiles: ['../env/values.yaml'] } } = {}) {
  const app = application('db', { path: 'chart', helm });
  const project = gitOpsProject({
    ...inFolder('chart', { ...CHART, ...files }),
    [VALUES]: values,
    'argocd/db.yaml': app,
    // Another app has the chart too, so its own files have to stay.
    ...(isShared && { 'argocd/other.yaml': application('other', { path: 'chart' }, { namespace: 'other' }) }),
  });
  project.built = () => helmTemplate(project, 'db', 'chart', [`--values=${VALUES}`]);
  project.sync = () => project.state(app, appliedBy(app, project.built()), ADVICE, NO_BUDGETS);
  return project.sync();
}

async function valuesAfter(project) {
  expect((await project.plan()).held).toEqual([]);
  expect(Object.keys(await editsBy(project))).toEqual([VALUES]);
  return parse(project.read(VALUES)).primary;
}

describe("a chart's own value", () => {
  const blockingDefault = { 'values.yaml': CHART['values.yaml'].replace('minAvailable: ""', 'minAvailable: 3') };

  it.each([
    ["the app's minAvailable", { primary: { pdb: { minAvailable: 3 } } }, {}, 1],
    ["the chart's minAvailable", { team: 'shop' }, blockingDefault, 1],
    ['minAvailable, with a number that is not the default', { primary: { pdb: { minAvailable: '100%' } } }, {}, 2],
    ['maxUnavailable', { primary: { pdb: { maxUnavailable: '0%' } } }, {}, 1],
  ])('mends %s', async (_, values, files, maxUnavailable) => {
    const project = charted(values, files).policies({ ...REPAIR, maxUnavailable });
    await valuesAfter(project);
    expect(limitsOf(project.built())).toEqual({ maxUnavailable });
  });

  it("is overridden in the app's values, although no other app has the chart", async () => {
    const project = charted({ team: 'shop' }, blockingDefault, { isShared: false }).policies(REPAIR);
    expect((await valuesAfter(project)).pdb).toEqual({ minAvailable: null, maxUnavailable: 1 });
  });

  it('is overridden by an empty text where a null may get lost', async () => {
    const helm = { valuesObject: { team: 'shop' } };
    const project = charted({}, blockingDefault, { isShared: false, helm }).policies(REPAIR);
    expect(Object.keys(await editsBy(project))).toEqual(['argocd/db.yaml']);
    expect(parse(project.read('argocd/db.yaml')).spec.source.helm.valuesObject.primary.pdb).toEqual({
      minAvailable: '',
      maxUnavailable: 1,
    });
  });

  it('names both files if the two limits are in different ones', async () => {
    const helm = { valueFiles: ['../env/values.yaml', '../env/last.yaml'] };
    const project = charted({ primary: { pdb: { minAvailable: 3 } } }, {}, { helm });
    project.write({ 'env/last.yaml': { team: 'shop' } }).policies({ ...REPAIR, maxUnavailable: 2 });
    expect((await project.plan()).changes).toMatchObject([
      { file: 'env/last.yaml', notes: expect.arrayContaining([`It also edits ${VALUES}.`]) },
    ]);
    expect(Object.keys(await editsBy(project))).toEqual(['env/last.yaml', VALUES]);
  });

  it('that only sets minAvailable gets the number with the same effect', async () => {
    const project = charted({ primary: { pdb: { minAvailable: 3 } } }, ONLY_MINIMUM).policies(REPAIR);
    expect((await project.plan()).changes[0].notes).toContainEqual(expect.stringContaining('only this limit'));
    expect((await valuesAfter(project)).pdb).toEqual({ minAvailable: 2 });
    expect(await project.plan()).toMatchObject({ changes: [{ status: 'pending', fields: [{ to: 2 }] }], held: [] });
    expect(await project.sync().plan()).toMatchObject({ changes: [], held: [], findings: [] });
  });

  it('that only sets minAvailable is held for a policy that insists on the other key', async () => {
    const swap = { set: { 'spec.maxUnavailable': 1 }, remove: ['spec.minAvailable'] };
    const project = charted({ primary: { pdb: { minAvailable: 3 } } }, ONLY_MINIMUM);
    project.policies({ name: 'swap', rule: 'fields', match: { kinds: ['PodDisruptionBudget'] }, ...swap });
    expect((await project.plan()).held).toMatchObject([{ reason: 'unmapped-value' }]);
  });

  it('spreads the pods', async () => {
    const values = await valuesAfter(charted({ team: 'shop' }).policies(SPREAD));
    expect(values.topologySpreadConstraints).toEqual(expect.arrayContaining(SPREAD_OUT));
  });

  it('sizes them, and keeps the rest of a preset', async () => {
    expect((await valuesAfter(charted({ team: 'shop' }).policies(SIZE))).resources).toEqual(SIZED);
  });
});

describe('a missing budget', () => {
  const OFF = { primary: { pdb: { create: false } } };
  const template = (from, to) => ({ [BUDGET]: CHART[BUDGET].replace(from, to) });
  const createdBy = (project) => Object.keys(project.manifests()).filter((file) => file.includes('/created/'));

  it.each([
    ['its switch', OFF, {}, 1, { create: true }],
    ['its switch and its limit', OFF, {}, 2, { create: true, maxUnavailable: 2 }],
    ['a switch, under another name', OFF, template('name: db', 'name: db-pdb'), 1, { create: true }],
    [
      'a section that is empty by default',
      { primary: { replicaCount: 3 } },
      {
        'values.yaml': CHART['values.yaml'].replace(/pdb:[\s\S]*/, 'pdb: {}\n'),
        ...template('.pdb.create', '.pdb'),
      },
      1,
      { maxUnavailable: 1 },
    ],
  ])('is made by the chart, through %s', async (_, values, files, maxUnavailable, pdb) => {
    const project = charted(values, files).policies({ ...REPAIR, maxUnavailable });
    project.staysEdited = true;
    expect((await project.plan()).changes).toMatchObject([{ route: 'source', status: 'new', file: VALUES }]);
    expect((await valuesAfter(project)).pdb).toEqual(pdb);
    expect([limitsOf(project.built()), createdBy(project)]).toEqual([{ maxUnavailable }, []]);
    expect(await project.plan()).toMatchObject({ changes: [{ route: 'source', status: 'pending' }], held: [] });
    expect(await project.sync().plan()).toMatchObject({ changes: [], held: [], findings: [] });
  });

  it.each([true, false])("leaves the chart's default limit alone (shared: %s)", async (isShared) => {
    const files = {
      'values.yaml': CHART['values.yaml']
        .replace('minAvailable: ""', 'minAvailable: 1')
        .replace('create: true', 'create: false'),
    };
    const project = charted({ team: 'shop' }, files, { isShared }).policies(REPAIR);
    project.staysEdited = true;
    expect((await valuesAfter(project)).pdb).toEqual({ create: true, minAvailable: null, maxUnavailable: 1 });
  });

  it.each([
    ['db', false],
    ['db', true],
    ['db-pdb', false],
    ['db-pdb', true],
  ])('stays in an undo, which says so (name: %s, synced: %s)', async (name, isSynced) => {
    const project = charted(OFF, template('name: db', `name: ${name}`)).policies(REPAIR);
    await project.synth();
    const [values, output] = [project.read(VALUES), project.files()];
    if (isSynced) project.sync();
    await project.synth();
    expect(project.files()).toEqual(output);
    const { stdout } = await project.write({ policies: null }).succeed('undo', REPAIR.name);
    expect(stdout.match(/stays/g)).toHaveLength(1);
    expect(stdout).toMatch(new RegExp(`PodDisruptionBudget/shop/${name} .*\\n.*switch it off by hand in ${VALUES}`));
    expect(project.read(VALUES)).toBe(values);
  });

  it.each([
    ['has no budget', { [BUDGET]: '' }],
    ['has only the other limit', ONLY_MINIMUM],
    ['selects more pods', template('{ matchLabels: { app: db } }', '{ matchLabels: {} }')],
    [
      'makes more with that switch',
      template(/apiVersion/, 'apiVersion: v1\nkind: Service\nmetadata: { name: x }\n---\n$&'),
    ],
  ])('gets a manifest if the chart %s', async (_, files) => {
    const project = charted(OFF, files).policies(REPAIR);
    expect(await editsBy(project)).toEqual({});
    expect(createdBy(project)).toHaveLength(1);
  });

  it("is made through a release's inline values, and the plan names it", async () => {
    const chart = { spec: { chart: 'chart', sourceRef: { kind: 'GitRepository', name: 'flux-system' } } };
    const release = {
      apiVersion: 'helm.toolkit.fluxcd.io/v2',
      kind: 'HelmRelease',
      metadata: { name: 'db', namespace: 'flux-system' },
      spec: { chart, releaseName: 'db', targetNamespace: 'shop', values: OFF },
    };
    const parent = kustomization('releases', { path: 'releases' });
    const files = inFolder('chart', { ...CHART, ...template('name: db', 'name: db-pdb') });
    const project = gitOpsProject({ ...files, 'releases/db.yaml': release }).policies(REPAIR);
    const built = helmTemplate(project, 'db', 'chart', ['--set=primary.pdb.create=false']);
    project.state(gitRepository(), parent, appliedBy(parent, [release]), appliedBy(release, built), NO_BUDGETS);
    expect((await project.succeed('synth')).stdout).toContain('under the name db-pdb');
    expect(parse(project.read('releases/db.yaml')).spec.values.primary.pdb).toEqual({ create: true });
    expect(createdBy(project)).toEqual([]);
  });

  it('gets no twin while the app has one that is not synced yet', async () => {
    const project = charted(OFF).policies(REPAIR);
    project.write({ [VALUES]: { primary: { pdb: { minAvailable: 2 } } } });
    expect(await project.plan()).toMatchObject({ changes: [], held: [{ reason: 'blocks-drains' }] });
  });

  it('is held if the sync that brings it would do harm', async () => {
    const project = charted(OFF).policies(REPAIR);
    const claims = '  volumeClaimTemplates: [{ metadata: { name: data } }]\n';
    project.write({ 'chart/templates/statefulset.yaml': CHART['templates/statefulset.yaml'] + claims }).sync();
    project.write({ [VALUES]: { primary: { ...OFF.primary, replicaCount: 1 } } });
    expect(await project.plan()).toMatchObject({ changes: [], held: [{ reason: 'sync-differs' }] });
  });
});

it('a patch does all three, and stays as it is while the advice wanders', async () => {
  const app = application('db', { path: 'apps/prod' });
  const built = charted({ primary: { pdb: { minAvailable: 3 } } })
    .built()
    .filter(Boolean);
  const project = gitOpsProject({
    'argocd/db.yaml': app,
    'apps/base/kustomization.yaml': { resources: built.map(({ kind }) => `${kind}.yaml`) },
    ...Object.fromEntries(built.map((object) => [`apps/base/${object.kind}.yaml`, object])),
    'apps/prod/kustomization.yaml': { resources: ['../base'] },
    'apps/test/kustomization.yaml': { resources: ['../base'] },
  });
  await editsBy(project.state(app, appliedBy(app, built), ADVICE).policies(REPAIR, SPREAD, SIZE));
  const patched = kustomizeBuild(project, 'apps/prod');
  expect(limitsOf(patched)).toEqual({ maxUnavailable: 1 });
  expect(patched.find(({ kind }) => kind === 'StatefulSet').spec.template.spec).toMatchObject({
    containers: [{ resources: SIZED }],
    topologySpreadConstraints: expect.arrayContaining(SPREAD_OUT),
  });

  const later = verticalAutoscaler({ cpu: '520m', memory: '950Mi' }, { namespace: 'shop' });
  await project.state(app, appliedBy(app, patched), later).synth();
  expect(kustomizeBuild(project, 'apps/prod')).toEqual(patched);
});
