import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { describe, expect, it, onTestFinished } from 'vitest';
import { parse, stringify } from 'yaml';
import {
  application,
  appliedBy,
  databaseYaml,
  editsBy,
  gitOpsProject,
  gitRepository,
  kustomization,
  REPO,
  TAG_LINES,
  tolerationLines,
} from '../../support/gitops.ts';
import { agent, agentImageOf, MAINTENANCE, podSpecOf, reasonsOf, tolerate } from '../../support/policies.ts';
import { listOf, newProject } from '../../support/project.ts';
import { helmTemplate } from './lab/builds.ts';
import { inFolder, serveCharts } from './lab/chart-servers.ts';
import { databaseChart } from './lab/estate.ts';
import { ourBuilds } from './lab/judge.ts';

// Builds as the controllers make them. The estate tests have the real controllers judge these rules.

const CHART = databaseChart();
const [APP, VALUES] = ['argocd/db.yaml', 'env/values.yaml'];
const AGENT_VALUES = { agent: { image: { tag: '1.0' } } };
const PRIMARY_LINES = ['+primary:', ...tolerationLines(2)];
const ONLY_DB = { match: { names: ['db'] } };
const COMMIT = '3f9c2ab1'.repeat(5);
const MIRROR = { name: 'mirror', rule: 'imageRegistry', from: 'registry.example.com', to: 'mirror.example.com' };
const tagLines = (indent) => ['1.0', '2.0'].map((tag, i) => `${'-+'[i]}${' '.repeat(indent)}tag: "${tag}"`);
const charted = (files, settings) => gitOpsProject({ ...inFolder('chart', CHART), ...files }, settings);
const deployed = (project, app, values) => [
  app,
  appliedBy(app, helmTemplate(project, app.metadata.name, 'chart', [], values)),
];
const builtDatabase = async (project) => (await ourBuilds(project)).find(({ kind }) => kind === 'StatefulSet');
const databaseNameIn = (built) => podSpecOf(built).containers[0].env[0].value;

const release = (spec = {}, name = 'db') => ({
  apiVersion: 'helm.toolkit.fluxcd.io/v2',
  kind: 'HelmRelease',
  metadata: { name, namespace: 'flux-system' },
  spec: {
    chart: {
      spec: {
        chart: 'chart',
        reconcileStrategy: 'Revision',
        sourceRef: { kind: 'GitRepository', name: 'flux-system' },
      },
    },
    ...spec,
  },
});
const configMap = (data) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name: 'values', namespace: 'flux-system' },
  data,
});

function fluxProgram(name, version, args) {
  const template = { spec: { containers: [{ name: 'manager', image: `ghcr.io/fluxcd/${name}:v${version}`, args }] } };
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name, namespace: 'flux-system' },
    spec: { template },
  };
}

describe('a chart that asks about the cluster', () => {
  const asking = (expression) => ({
    'chart/templates/statefulset.yaml': CHART['templates/statefulset.yaml'].replace('.Values.database', expression),
  });
  const monitors = {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: 'monitors.example.com' },
    spec: { group: 'example.com', names: { kind: 'Monitor' }, versions: [{ name: 'v1', served: true }] },
  };
  const QUESTION =
    'print .Capabilities.KubeVersion.Version "," (.Capabilities.APIVersions.Has "example.com/v1/Monitor")';

  it.each([
    ['Argo CD', application('db', { path: 'chart' }), 'v1.29.3,true'],
    [
      'its own settings',
      application('db', { path: 'chart', helm: { kubeVersion: '1.30.0', apiVersions: ['a/v1'] } }),
      'v1.30.0,false',
    ],
    ['Flux', release(), 'v1.29.3-gke.7,true'],
  ])('is answered from an export and from its snapshot, under %s', async (_, app, answer) => {
    const version = { serverVersion: { gitVersion: 'v1.29.3-gke.7' } };
    const exported = [listOf(app, gitRepository(), monitors), version].map((one) => JSON.stringify(one)).join('\n');
    const project = charted({ ...asking(QUESTION), [APP]: app, 'export.json': exported });
    await project.succeed('snapshot', '--state=export.json', '--cluster=prod');
    expect(databaseNameIn(await builtDatabase(project))).toBe(answer);
  });

  it('is told under Flux of no version that the cluster has dropped', async () => {
    const project = charted({ ...asking('.Capabilities.APIVersions.Has "policy/v1beta1"'), [APP]: release() });
    await project
      .write({ 'export.json': listOf(release(), gitRepository()) })
      .succeed('snapshot', '--state=export.json', '--cluster=prod');
    const index = JSON.parse(project.read('snapshots/prod/snapshot.json'));
    const answerWith = async (apis) =>
      databaseNameIn(
        await builtDatabase(
          project.write({ 'snapshots/prod/snapshot.json': { ...index, capabilities: { apis, hasAllApis: true } } }),
        ),
      );
    expect(await answerWith({ 'policy/v1': [] })).toBe('false');
    expect(await answerWith({ 'policy/v1beta1': [] })).toBe('true');
  });

  it("in a kustomization is told Argo CD's version too", async () => {
    const app = application('db', { path: '.', kustomize: { kubeVersion: '1.30.0' } });
    const project = charted({
      ...asking(QUESTION),
      'kustomization.yaml': { helmGlobals: { chartHome: '.' }, helmCharts: [{ name: 'chart', releaseName: 'db' }] },
    });
    expect(databaseNameIn(await builtDatabase(project.state(app)))).toBe('v1.30.0,false');
  });

  it("has the APIs of the app's own objects if the state lacks the list, and is otherwise held with that advice", async () => {
    const check = '{{ if not (.Capabilities.APIVersions.Has "example.com/v1") }}{{ fail "no monitors" }}{{ end }}';
    const project = charted({ [APP]: release() }).policies(tolerate());
    const state = [gitRepository(), deployed(project, release())[1]];
    project.write({ 'chart/templates/check.yaml': check });
    expect((await project.state(release(), state).plan()).held).toMatchObject([
      { reason: 'not-rendered', message: expect.stringMatching(/snapshot on the live cluster.*no monitors/) },
    ]);
    const status = { inventory: { entries: [{ id: 'flux-system_db_example.com_Monitor', v: 'v1' }] } };
    expect((await project.state({ ...release(), status }, state).plan()).held).toEqual([]);
  });
});

describe("Argo CD's build variables", () => {
  const status = { history: [{ revision: COMMIT }] };
  const parameters = [{ name: 'agent.image.tag', value: '$ARGOCD_APP_REVISION_SHORT' }];
  const app = application('db', { path: 'chart', helm: { parameters } });
  const running = (project) => deployed(project, app, { agent: { image: { tag: '3f9c2ab' } } })[1];

  it('stay in a parameter when the image moves, and are not overwritten by a tag', async () => {
    const project = charted({ [APP]: app });
    project.state({ ...app, status }, running(project));
    expect((await project.policies(agent()).plan()).held).toMatchObject([
      { message: expect.stringContaining('from a variable') },
    ]);
    await editsBy(project.policies(MIRROR));
    expect(parse(project.read(APP)).spec.source.helm.parameters).toEqual(parameters);
    expect(agentImageOf(await builtDatabase(project))).toBe('mirror.example.com/agent:3f9c2ab');
  });

  it('make any merge restart the pods, and the plan says so', async () => {
    const labelled = CHART['templates/statefulset.yaml'].replace('tier: database', 'team: {{ .Values.team }}');
    const project = charted({
      [APP]: app,
      'chart/templates/statefulset.yaml': labelled,
      'chart/values.yaml': `${CHART['values.yaml']}team: shop\n`,
    });
    project
      .state({ ...app, status }, running(project))
      .policies({ name: 'team', rule: 'fields', set: { 'metadata.labels.team': 'data' } });
    expect(await project.plan()).toMatchObject({
      held: [],
      changes: [{ restarts: 0 }],
      syncChanges: [{ restarts: 1, fields: [{ to: 'registry.example.com/agent:<the merge commit>' }] }],
    });
  });

  it("hold an image's change if the state lacks the synced commit", async () => {
    const project = charted({ [APP]: app }).policies(MIRROR);
    expect((await project.state(app, running(project)).plan()).held).toMatchObject([
      { reason: 'not-rendered', message: expect.stringContaining('ARGOCD_APP_REVISION_SHORT') },
    ]);
  });
});

it("builds an Application's image with a star, and without its missing component", async () => {
  const kustomize = { images: ['postgres=*:17'], components: ['../absent'], ignoreMissingComponents: true };
  const project = gitOpsProject({
    'app/db.yaml': databaseYaml(),
    'app/kustomization.yaml': {
      resources: ['db.yaml'],
      images: [{ name: 'postgres', newName: 'mirror.example.com/postgres' }],
    },
  });
  const built = await builtDatabase(project.state(application('db', { path: 'app', kustomize })));
  expect(podSpecOf(built).containers[0].image).toBe('mirror.example.com/postgres:17');
});

describe('values files', () => {
  const withFiles = (valueFiles, files, more) => {
    const app = application('db', { path: 'chart', helm: { valueFiles, ...more } });
    const project = charted({ [APP]: app, ...files });
    return project.state(deployed(project, app));
  };

  it.each([
    ['a named file counts where it is named', ['../env/*.yaml', '../env/a.yaml'], 'env/a.yaml'],
    ['a pattern does not repeat a named file', ['../env/z.yaml', '../env/*.yaml'], 'env/a.yaml'],
    ['inner folders come last', ['../env/**/*.yaml'], 'env/b/c.yaml'],
  ])('are edited where they win: %s', async (_, valueFiles, winner) => {
    const files = { 'env/a.yaml': AGENT_VALUES, 'env/b/c.yaml': AGENT_VALUES, 'env/z.yaml': AGENT_VALUES };
    expect(await editsBy(withFiles(valueFiles, files).policies(agent()))).toEqual({ [winner]: tagLines(4) });
  });

  it.each([
    ['beneath one that SOPS has encrypted, if that leaves the key alone', { password: 'ENC[x]' }, VALUES],
    ['above it otherwise', { agent: { image: { tag: 'ENC[x]' } } }, APP],
  ])('are edited %s', async (_, secret, edited) => {
    const files = { [VALUES]: AGENT_VALUES, 'env/secret.yaml': { ...secret, sops: { version: '3' } } };
    const project = withFiles(['../env/values.yaml', 'secrets://../env/secret.yaml'], files).policies(agent());
    await project.synth();
    expect([VALUES, APP].filter((file) => project.read(file).includes('2.0'))).toEqual([edited]);
  });

  it('are created if the app names them as optional, unless Git ignores them', async () => {
    const optional = (files) =>
      withFiles(['../env/new/db.yaml'], files, {
        ignoreMissingValueFiles: true,
        parameters: [{ name: 'a', value: 'b' }],
      }).policies(tolerate());
    const project = optional({});
    await project.synth();
    expect(project.read('env/new/db.yaml')).toBe(`${PRIMARY_LINES.map((line) => line.slice(1)).join('\n')}\n`);
    await project.synth('--check');
    await project.write({ policies: null }).succeed('undo', 'tolerate-maintenance');
    expect(existsSync(project.path('env/new/db.yaml'))).toBe(false);
    await project.synth('--check');

    const ignoring = optional({ '.gitignore': 'env/\n' });
    await ignoring.synth();
    expect(existsSync(ignoring.path('env'))).toBe(false);
  });

  it.each([
    ['someone has committed one empty', true, true],
    ['the app needs it', false, false],
  ])('stay after an undo has emptied them, if %s', async (_, ignoreMissingValueFiles, isCommitted) => {
    const project = withFiles(['../env/empty.yaml'], { 'env/empty.yaml': '' }, { ignoreMissingValueFiles }).policies(
      tolerate(),
    );
    if (isCommitted) project.commit();
    await project.synth();
    expect(project.read('env/empty.yaml')).toContain('tolerations');
    await project.write({ policies: null }).succeed('undo', 'tolerate-maintenance');
    expect(project.read('env/empty.yaml')).toBe('');
  });
});

it.each([
  ['values', { values: stringify({ ...AGENT_VALUES, password: 'hunter2' }) }],
  [
    'parameters',
    {
      parameters: [
        { name: 'agent.image.tag', value: '1.0' },
        { name: 'password', value: 'hunter2' },
      ],
    },
  ],
])('edits nothing beneath the %s of an app that Git lacks, unless they leave the key alone', async (_, helm) => {
  const app = application('db', { path: 'chart', helm });
  const project = charted({}).policies(agent(), tolerate());
  await project
    .write({ 'export.json': listOf(deployed(project, app)) })
    .succeed('snapshot', '--state=export.json', '--cluster=prod');
  expect(JSON.stringify(project.files('snapshots'))).not.toContain('hunter2');
  expect(await project.plan()).toMatchObject({
    held: [{ policies: ['agent'], message: expect.stringContaining('Commit its manifest') }],
    changes: [{ file: 'chart/values.yaml' }],
  });
});

describe('a patch of an app that Git lacks', () => {
  const image = 'registry.example.com/agent:1.0';
  const operation = { op: 'replace', path: '/spec/template/spec/containers/1/image', value: image };
  const containers = [{ name: 'agent', image, env: [{ name: 'PASSWORD', value: 'hunter2' }] }];
  const merge = (name) => ({ kind: 'StatefulSet', metadata: { name }, spec: { template: { spec: { containers } } } });
  const underArgo = (patch) => application('db', { path: 'app', kustomize: { patches: [patch] } });

  it.each([
    ['an operation', underArgo({ target: { kind: 'StatefulSet' }, patch: stringify([operation]) }), ['agent']],
    ['a merge', kustomization('db', { path: 'app', patches: [{ patch: stringify(merge('db')) }] }), ['agent']],
    ['one for another object', underArgo({ patch: stringify(merge('other')) }), []],
  ])('holds only the fields that it may overwrite: %s', async (_, app, held) => {
    const text = databaseYaml().replace('metadata:\n', 'metadata:\n  namespace: shop\n');
    const project = gitOpsProject({
      'app/db.yaml': text,
      'app/kustomization.yaml': { resources: ['db.yaml'] },
      'export.json': listOf(app, gitRepository(), appliedBy(app, [parse(text)])),
    });
    await project.policies(agent(), tolerate()).succeed('snapshot', '--state=export.json', '--cluster=prod');
    expect(JSON.stringify(project.files('snapshots'))).not.toContain('hunter2');
    const plan = await project.plan();
    expect(plan.held.flatMap(({ policies }) => policies)).toEqual(held);
    expect(plan.changes).toMatchObject([{ file: 'app/db.yaml' }]);
  });
});

describe("an ApplicationSet's generator", () => {
  /** `made` has what the controller gives each app as `helm`. */
  function generated(generator, helm, made, files = {}, name = '{{ .name }}') {
    const set = {
      apiVersion: 'argoproj.io/v1alpha1',
      kind: 'ApplicationSet',
      metadata: { name: 'all', namespace: 'argocd' },
      spec: {
        goTemplate: true,
        generators: [generator],
        template: { metadata: { name }, spec: application('', { path: 'chart', helm }).spec },
      },
    };
    const ownerReferences = [{ apiVersion: set.apiVersion, kind: set.kind, name: 'all', uid: '1', controller: true }];
    const project = charted({ [APP]: set, ...files });
    return project.state(
      ['db', 'twin'].map((one) =>
        deployed(project, application(one, { path: 'chart', helm: made }, { metadata: { ownerReferences } })),
      ),
    );
  }
  const MADE = { values: stringify(AGENT_VALUES) };
  const WHOLE = { values: '{{- .values | toYaml | nindent 4 }}\n' };
  const inFiles = { git: { repoURL: REPO, revision: 'main', files: [{ path: 'tenants/*.yaml' }] } };
  const tenants = (more) =>
    Object.fromEntries(['db', 'twin'].map((name) => [`tenants/${name}.yaml`, { name, ...more }]));

  it('has its file edited, where a map of it becomes the values', async () => {
    const project = generated(inFiles, WHOLE, MADE, tenants({ values: AGENT_VALUES }));
    expect(await editsBy(project.policies(agent('2.0', ONLY_DB), tolerate(undefined, ONLY_DB)))).toEqual({
      'tenants/db.yaml': [...tagLines(6), '+  primary:', ...tolerationLines(4)],
    });
  });

  it.each([
    [
      'a parameter',
      { parameters: [{ name: 'agent.image.tag', value: '{{ .tag }}' }] },
      { parameters: [{ name: 'agent.image.tag', value: '1.0' }] },
    ],
    ['a line of values', { values: 'agent:\n  image:\n    tag: {{ .tag | quote }}\n' }, MADE],
  ])("has a list's element edited, where it fills %s", async (_, helm, made) => {
    const list = { list: { elements: ['db', 'twin'].map((name) => ({ name, tag: '1.0' })) } };
    const project = generated(
      { matrix: { generators: [{ clusters: {} }, list] } },
      helm,
      made,
      {},
      '{{ .name }}{{ .suffix }}',
    );
    expect(await editsBy(project.policies(agent('2.0', ONLY_DB)))).toEqual({ [APP]: tagLines(18) });
    expect(
      parse(project.read(APP)).spec.generators[0].matrix.generators[1].list.elements.map(({ tag }) => tag),
    ).toEqual(['2.0', '1.0']);
  });

  it('that Git does not show holds only the keys that it sets', async () => {
    const project = generated({ plugin: {} }, WHOLE, MADE).policies(agent(), tolerate());
    await project.synth();
    expect(parse(project.read('chart/values.yaml'))).toMatchObject({
      ...AGENT_VALUES,
      primary: { tolerations: [MAINTENANCE] },
    });
    expect(reasonsOf(await project.plan())).toEqual({ db: 'other-app', twin: 'other-app' });
  });
});

describe('a hydrated app', () => {
  const hydrated = (name, path) => {
    const { spec, ...app } = application(name, { path });
    const sourceHydrator = { drySource: spec.source, syncSource: { targetBranch: 'environments/prod', path: name } };
    return { ...app, spec: { destination: spec.destination, sourceHydrator } };
  };

  it('is edited in its dry source', async () => {
    const app = hydrated('db', 'dry');
    const project = gitOpsProject({ [APP]: app, 'dry/db.yaml': databaseYaml() });
    project.state(app, appliedBy(app, [parse(databaseYaml())])).policies(agent());
    expect(await editsBy(project)).toEqual({ 'dry/db.yaml': TAG_LINES });
  });

  it("keeps another app's edit out of the chart that they share", async () => {
    const project = charted({});
    project.state(
      deployed(project, application('db', { path: 'chart' })),
      deployed(project, hydrated('twin', 'chart')),
    );
    expect(reasonsOf(await project.policies(agent('2.0', ONLY_DB)).plan())).toEqual({ db: 'shared-source' });
  });
});

it.each([
  ['Argo CD', [application('db', { path: 'app', targetRevision: 'prod' })]],
  ['Flux', [kustomization('db', { path: 'app' }), gitRepository({ ref: { branch: 'prod' } })]],
])("edits an environment's branch in its checkout, under %s", async (_, [app, ...sources]) => {
  const text = databaseYaml().replace('metadata:\n', 'metadata:\n  namespace: shop\n');
  const files = { 'app/db.yaml': text, [APP]: app };
  const [project, branch] = [gitOpsProject(files), newProject(files)];
  project.state(app, sources, appliedBy(app, [parse(text)])).policies(agent());
  expect((await project.plan()).held).toMatchObject([
    { reason: 'other-app', message: expect.stringContaining('revision: prod') },
  ]);
  const repositories = [{ url: REPO, revision: 'prod', path: branch.directory }];
  await project.write({ 'trueup.yaml': { gitops: { repoURL: REPO }, repositories } }).synth();
  expect([project, branch].map((one) => agentImageOf(parse(one.read('app/db.yaml'))).slice(-3))).toEqual([
    '1.0',
    '2.0',
  ]);
});

it("takes the other branch's copy of a deployed declaration for no app of its own", async () => {
  const root = application('root', { path: 'argocd', targetRevision: 'prod' }, { namespace: 'argocd' });
  const app = application('db', { path: 'app', targetRevision: 'prod' });
  const files = { 'app/db.yaml': databaseYaml(), [APP]: app };
  const branch = newProject(files);
  const project = gitOpsProject(files, { repositories: [{ url: REPO, revision: 'prod', path: branch.directory }] });
  await project
    .state(root, appliedBy(root, [app]), appliedBy(app, [parse(databaseYaml())]))
    .policies(agent())
    .synth();
  expect(branch.read('app/db.yaml')).toContain('agent:2.0');
});

describe('a remote chart', () => {
  const NEWER = { ...CHART, 'values.yaml': CHART['values.yaml'].replace('"16"', '"17"') };
  const remote = (repoURL, targetRevision = '1.2.0') =>
    application('db', { repoURL, chart: 'database', targetRevision });

  it.each(['repoURL', 'registry'])(
    'that is published again under its version is pulled again from its %s',
    async (address) => {
      const charts = await serveCharts([CHART]);
      onTestFinished(charts.stop);
      const project = gitOpsProject({}).state(remote(charts[address]));
      Object.assign(project.env, charts.env);
      const image = async () => podSpecOf(await builtDatabase(project)).containers[0].image;
      expect(await image()).toBe('postgres:16');
      await charts.publish([NEWER]);
      expect(await image()).toBe('postgres:17');
    },
  );

  it('is built from a copy of another version only if that has the images that run', async () => {
    const app = remote('oci://registry.invalid/charts/database', '2.0.0');
    const right = { ...NEWER, 'Chart.yaml': databaseChart('database', '2.0.0')['Chart.yaml'] };
    const withCopies = (...paths) => ({
      'trueup.yaml': { gitops: { repoURL: REPO }, charts: paths.map((path) => ({ name: 'database', path })) },
    });
    const project = charted({ ...inFolder('right', right), [APP]: app, ...withCopies('chart') }).policies(tolerate());
    project.state(app, appliedBy(app, helmTemplate(project, 'db', 'right')));
    expect((await project.plan()).held).toMatchObject([
      { reason: 'not-rendered', message: expect.stringContaining('runs postgres:17, and the copy gives postgres:16') },
    ]);
    expect((await project.write(withCopies('chart', 'right')).plan()).held).toEqual([]);
  });
});

describe('Flux', () => {
  it.each([
    ['1.8.5', 'mirror.example.com/postgres:16'],
    ['1.10.0', 'mirror.example.com/postgres:17'],
  ])('%s builds an image that both `spec.images` and the kustomization name as %s', async (version, image) => {
    const images = [{ name: 'postgres', newName: 'mirror.example.com/postgres' }];
    const app = kustomization('db', { path: 'app', images, components: ['../absent'], ignoreMissingComponents: true });
    const project = gitOpsProject({
      'app/db.yaml': databaseYaml(),
      'app/kustomization.yaml': { resources: ['db.yaml'], images: [{ name: 'postgres', newTag: '17' }] },
    });
    project.state(app, gitRepository(), fluxProgram('kustomize-controller', version));
    expect(podSpecOf(await builtDatabase(project)).containers[0].image).toBe(image);
  });

  it.each([
    ['1.5.5', undefined, [], undefined],
    ['1.6.0', undefined, [], 'high'],
    ['1.6.0', 'nohooks', [], undefined],
    ['1.6.0', undefined, ['--feature-gates=UseHelm3Defaults=true'], undefined],
  ])(
    '%s with the strategy %s and %j post-renders a hook to the priority %s',
    async (version, postRenderStrategy, args, priority) => {
      const patch = '- { op: add, path: /spec/template/spec/priorityClassName, value: high }';
      const app = release({
        postRenderStrategy,
        postRenderers: [{ kustomize: { patches: [{ target: { kind: 'StatefulSet' }, patch }] } }],
      });
      const hook = databaseYaml().replace('metadata:\n', 'metadata:\n  annotations: { helm.sh/hook: pre-upgrade }\n');
      const project = charted({ [APP]: app, 'chart/templates/statefulset.yaml': hook });
      project.state(app, gitRepository(), fluxProgram('helm-controller', version, args));
      expect(podSpecOf(await builtDatabase(project)).priorityClassName).toBe(priority);
    },
  );

  it('shortens a long name of a release', async () => {
    const name = 'orders-'.repeat(8).concat('db');
    const project = charted({ [APP]: release({}, name) }).state(release({}, name), gitRepository());
    const digest = createHash('sha256').update(name).digest('hex');
    expect((await builtDatabase(project)).metadata.name).toBe(`${name.slice(0, 40)}-${digest.slice(0, 12)}`);
  });

  it('lets a targetPath win only through a map that the inline values alone have', async () => {
    const from = (valuesKey, targetPath) => ({ kind: 'ConfigMap', name: 'values', valuesKey, targetPath });
    const app = release({
      valuesFrom: [from('tag', 'image.tag'), from('name', 'database')],
      values: { database: 'inline', image: { tag: '15' } },
    });
    const project = charted({ [APP]: app, [VALUES]: configMap({ tag: '"16.10"', name: 'targeted' }) });
    const built = await builtDatabase(project.state(app, gitRepository()));
    expect([podSpecOf(built).containers[0].image, databaseNameIn(built)]).toEqual(['postgres:16.10', 'inline']);
  });

  it.each([
    ['above a Secret, which may set any key', {}, APP],
    ['beneath a Secret that sets another key', { targetPath: 'password' }, VALUES],
  ])('gets a value %s', async (_, secret, edited) => {
    const app = release({
      valuesFrom: [
        { kind: 'ConfigMap', name: 'values' },
        { kind: 'Secret', name: 'more', ...secret },
      ],
    });
    const project = charted({ [APP]: app, [VALUES]: configMap({ 'values.yaml': stringify(AGENT_VALUES) }) });
    await project.state(deployed(project, app), gitRepository()).policies(agent()).synth();
    expect([VALUES, APP].filter((file) => project.read(file).includes('2.0'))).toEqual([edited]);
  });
});
