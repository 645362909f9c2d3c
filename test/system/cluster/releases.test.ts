import { describe, expect, it } from 'vitest';
import { stringify } from 'yaml';
import {
  appliedBy,
  databaseYaml,
  editsBy,
  gitOpsProject,
  gitRepository,
  kustomization,
  REPO,
  scripted,
  TAG_LINES,
  tolerationLines,
} from '../../support/gitops.ts';
import { agent, agentImageOf, MAINTENANCE, podSpecOf, reasonsOf, SPOT, tolerate } from '../../support/policies.ts';
import { listOf } from '../../support/project.ts';
import { edited } from '../../support/sync.ts';
import { build, renderRelease } from './lab/builds.ts';
import { databaseChart } from './lab/estate.ts';
import { inFolder, useLab } from './lab/index.ts';

// Flux's command line wants a kubeconfig, although a dry run asks the server nothing.
const { cluster } = useLab({ gitops: false, controllers: false });

const CHART = databaseChart();
const RELEASE = 'apps/base/release.yaml';
const AGENT_VALUES = { agent: { image: { tag: '1.0' } } };
const GRACE = scripted('grace', 'pod.terminationGracePeriodSeconds = 120;');
const IN_PROD = { match: { clusters: ['prod'] } };
const SOURCE = {
  apiVersion: 'source.toolkit.fluxcd.io/v1',
  kind: 'OCIRepository',
  metadata: { name: 'database', namespace: 'shop' },
  spec: { url: 'oci://registry.invalid/charts/database', ref: { tag: '1.2.0' } },
};
const release = (spec = {}) => ({
  apiVersion: 'helm.toolkit.fluxcd.io/v2',
  kind: 'HelmRelease',
  metadata: { name: 'db', namespace: 'shop' },
  spec: { chartRef: { kind: 'OCIRepository', name: 'database' }, ...spec },
});
const releaseFile = (spec) => `${stringify(SOURCE)}---\n${stringify(release(spec))}`;
const tagLines = (indent) => ['1.0', '2.0'].map((tag, i) => `${'-+'[i]}${' '.repeat(indent)}tag: "${tag}"`);

/** The state of a cluster whose Kustomization is declared in `clusters/<name>/apps.yaml`, as Flux and Helm build it. */
function stateOf(project, name = 'prod') {
  const file = `clusters/${name}/apps.yaml`;
  const [app] = build(project, 'cat', [file]);
  const built = build(project, 'flux', [
    'build',
    'kustomization',
    'apps',
    `--path=${app.spec.path}`,
    `--kustomization-file=${file}`,
    '--dry-run',
  ]);
  const root = kustomization('flux-system', { path: `clusters/${name}` });
  const releases = built.filter(({ kind }) => kind === 'HelmRelease');
  return [
    ...releases.flatMap((one) => appliedBy(one, renderRelease(project, one, 'vendor/database', built))),
    ...appliedBy(app, built),
    ...appliedBy(root, [app, root, gitRepository()]),
  ];
}

function underFlux(files, { spec = {}, settings = {} } = {}) {
  const project = gitOpsProject(
    {
      ...inFolder('vendor/database', CHART),
      'clusters/prod/apps.yaml': kustomization('apps', { path: 'apps/base', ...spec }),
      ...files,
    },
    {
      gitops: { controller: 'flux', repoURL: REPO },
      charts: [{ name: 'database', path: 'vendor/database' }],
      ...settings,
    },
  );
  project.env.KUBECONFIG = cluster.kubeconfig;
  return project.state(stateOf(project));
}
const podIn = (project, name) => podSpecOf(stateOf(project, name).find(({ kind }) => kind === 'StatefulSet'));

describe('a HelmRelease', () => {
  it.each([
    ['with no settings', []],
    [
      'under a mapping that starts at its top',
      [{ owner: 'db', path: RELEASE, values: { tolerations: 'spec.values.primary.tolerations' } }],
    ],
    [
      'under a mapping that starts at its values',
      [{ owner: 'db', path: RELEASE, chart: 'vendor/database', values: { tolerations: 'primary.tolerations' } }],
    ],
  ])('that is second in its file gets inline values %s', async (_, sources) => {
    const project = underFlux({ [RELEASE]: releaseFile({ values: AGENT_VALUES }) }, { settings: { sources } }).policies(
      agent(),
      tolerate(),
    );
    expect(await editsBy(project)).toEqual({ [RELEASE]: [...tagLines(8), '+    primary:', ...tolerationLines(6)] });
    expect(await project.state(stateOf(project)).plan()).toMatchObject({ changes: [], held: [] });
  });

  it('gets its values in the file that its ConfigMap is generated from', async () => {
    const project = underFlux({
      [RELEASE]: releaseFile({ valuesFrom: [{ kind: 'ConfigMap', name: 'values' }] }),
      'apps/base/values.yaml': AGENT_VALUES,
      'apps/base/names.yaml': {
        nameReference: [
          { kind: 'ConfigMap', version: 'v1', fieldSpecs: [{ path: 'spec/valuesFrom/name', kind: 'HelmRelease' }] },
        ],
      },
      'apps/base/kustomization.yaml': {
        namespace: 'shop',
        resources: ['release.yaml'],
        configMapGenerator: [{ name: 'values', files: ['values.yaml'] }],
        configurations: ['names.yaml'],
      },
    });
    expect(await editsBy(project.policies(agent(), tolerate()))).toEqual({
      'apps/base/values.yaml': [...tagLines(4), '+primary:', ...tolerationLines(2)],
    });
    expect(podIn(project).tolerations).toEqual([MAINTENANCE]);
  });

  it('is corrected without its Secret as long as the build agrees with the cluster', async () => {
    const project = underFlux({
      [RELEASE]: releaseFile({ valuesFrom: [{ kind: 'Secret', name: 'passwords' }] }),
    }).policies(tolerate());
    const state = stateOf(project);
    expect(await project.plan()).toMatchObject({ changes: [{ route: 'source' }], held: [] });
    project.state(edited(state, ([db]) => Object.assign(podSpecOf(db), { tolerations: [SPOT] })));
    expect((await project.plan()).held).toMatchObject([
      { reason: 'not-rendered', message: expect.stringContaining('without Secret passwords') },
    ]);
  });

  it('is undone without its Secret, before the state shows the correction', async () => {
    const project = underFlux({
      [RELEASE]: releaseFile({ valuesFrom: [{ kind: 'Secret', name: 'passwords' }] }),
      ...GRACE,
    });
    const original = project.read(RELEASE);
    await project.policies(agent(), tolerate()).synth();
    expect(project.read(RELEASE)).not.toBe(original);
    await project.write({ policies: null }).succeed('undo', 'agent', 'grace', tolerate().name);
    expect(project.read(RELEASE)).toBe(original);
  });

  it('gets a post-renderer for a field that its chart has no value for, and keeps it', async () => {
    const project = underFlux({ [RELEASE]: releaseFile(), ...GRACE });
    expect(await editsBy(project)).toEqual({
      [RELEASE]: [
        '+  postRenderers:',
        '+    - kustomize:',
        '+        patches:',
        '+          - target: { kind: StatefulSet, name: db }',
        '+            patch: |',
        '+              - { op: add, path: /spec/template/spec/terminationGracePeriodSeconds, value: 120 } # trueup keeps this patch up to date.',
      ],
    });
    expect(podIn(project).terminationGracePeriodSeconds).toBe(120);
    expect(await editsBy(project.state(stateOf(project)).write({ 'policies/grace.ts': null }))).toEqual({});
  });

  it('gets no post-renderer to get around a chart that refuses the value', async () => {
    const refusal = '{{ if eq .Values.agent.image.tag "2.0" }}{{ fail "not with this agent" }}{{ end }}';
    const project = underFlux({ [RELEASE]: releaseFile(), 'vendor/database/templates/check.yaml': refusal });
    expect(reasonsOf(await project.policies(agent()).plan())).toEqual({ db: 'not-rendered' });
  });

  it('gets a post-renderer that works although a webhook has added a toleration', async () => {
    const project = underFlux({
      [RELEASE]: releaseFile(),
      'vendor/database/templates/statefulset.yaml': databaseYaml(),
    });
    project
      .state(edited(stateOf(project), ([db]) => Object.assign(podSpecOf(db), { tolerations: [SPOT] })))
      .policies(tolerate());
    await editsBy(project);
    expect(podIn(project).tolerations).toEqual([MAINTENANCE]);
  });

  it('gets no post-renderer for a hook, and promises no restart for its values', async () => {
    const hook = CHART['templates/statefulset.yaml'].replace(
      '  labels:',
      '  annotations: { helm.sh/hook: pre-install }\n  labels:',
    );
    const plan = await underFlux({
      [RELEASE]: releaseFile(),
      'vendor/database/templates/statefulset.yaml': hook,
      ...GRACE,
    })
      .policies(tolerate())
      .plan();
    expect(plan).toMatchObject({
      changes: [{ restarts: 0, notes: [expect.stringContaining('Helm hook')] }],
      held: [{ policies: ['grace'], message: expect.stringContaining('Helm hook') }],
    });
  });

  it('of a chart in Git has its values edited, and not the chart, which Flux would not pack again', async () => {
    const chart = {
      spec: {
        chart: './vendor/database',
        sourceRef: { kind: 'GitRepository', name: 'flux-system', namespace: 'flux-system' },
      },
    };
    const project = underFlux(
      { [RELEASE]: release({ chartRef: undefined, chart }) },
      { settings: { charts: [] } },
    ).policies(tolerate());
    expect(await editsBy(project)).toEqual({ [RELEASE]: ['+  values:', '+    primary:', ...tolerationLines(6)] });
  });
});

describe('a HelmRelease that two environments share', () => {
  const patchOf = (values) => ({
    apiVersion: 'helm.toolkit.fluxcd.io/v2',
    kind: 'HelmRelease',
    metadata: { name: 'db', namespace: 'shop' },
    spec: { values },
  });
  function environments(hasPatches, files = {}) {
    const overlays = ['prod', 'staging'].map((name) => ({
      [`clusters/${name}/apps.yaml`]: kustomization('apps', { path: `apps/${name}` }),
      [`apps/${name}/kustomization.yaml`]: {
        resources: ['../base'],
        patches: hasPatches ? [{ path: 'values.yaml' }] : undefined,
      },
      [`apps/${name}/values.yaml`]: hasPatches ? patchOf({ database: name }) : null,
    }));
    const project = underFlux(
      Object.assign(
        {
          [RELEASE]: releaseFile({ values: AGENT_VALUES }),
          'apps/base/kustomization.yaml': { resources: ['release.yaml'] },
        },
        ...overlays,
        files,
      ),
    );
    return project.write({ 'snapshots/staging.json': listOf(stateOf(project, 'staging')) });
  }

  it('is edited in the base if both want the change', async () => {
    expect(await editsBy(environments(true).policies(agent()))).toEqual({ [RELEASE]: tagLines(8) });
  });

  it.each([
    ['its own patch', true, 'apps/prod/values.yaml'],
    ['a patch of ours, if it has none', false, 'apps/prod/kustomization.yaml'],
  ])('is edited for one in %s', async (_, hasPatches, file) => {
    const project = environments(
      hasPatches,
      scripted('grace', "if (cluster.name === 'prod') pod.terminationGracePeriodSeconds = 120;"),
    );
    const staging = podIn(project, 'staging');
    expect(Object.keys(await editsBy(project.policies(agent('2.0', IN_PROD), tolerate(MAINTENANCE, IN_PROD))))).toEqual(
      [file],
    );
    expect(podIn(project)).toMatchObject({
      containers: [{}, { image: 'registry.example.com/agent:2.0' }],
      tolerations: [MAINTENANCE],
      terminationGracePeriodSeconds: 120,
    });
    expect(podIn(project, 'staging')).toEqual(staging);
    expect(await editsBy(project.state(stateOf(project)).policies().write({ 'policies/grace.ts': null }))).toEqual({});
  });

  it('settles at once if a wider policy moves a patch into the base', async () => {
    const file = 'apps/base/other.yaml';
    const other = edited(release(), ({ metadata }) => Object.assign(metadata, { name: 'cache' }));
    const project = environments(false, {
      [file]: other,
      'apps/base/kustomization.yaml': { resources: ['release.yaml', 'other.yaml'] },
    });
    const set = { 'spec.template.spec.terminationGracePeriodSeconds': 120 };
    const grace = (name, match) => ({ name, rule: 'fields', set, match: { kinds: ['StatefulSet'], ...match } });
    const inStaging = grace('staging', { clusters: ['staging'] });
    await project.policies(inStaging).synth();
    expect(
      await editsBy(project.policies(inStaging, grace('prod', { clusters: ['prod'], names: ['db'] }))),
    ).toHaveProperty([RELEASE]);
    for (const cluster of ['prod', 'staging'])
      expect(JSON.parse(project.read(`manifests/${cluster}/record/shop/statefulset_db.json`)).patchedIn).toBe(RELEASE);
  });

  it('has the values in its own patch follow the base', async () => {
    const project = environments(true).policies(tolerate(MAINTENANCE, IN_PROD));
    await project.synth();
    project.state(stateOf(project));
    project.write({ [RELEASE]: releaseFile({ values: { ...AGENT_VALUES, primary: { tolerations: [SPOT] } } }) });
    expect((await project.trueup('synth', '--check')).code).toBe(1);
    expect(Object.keys(await editsBy(project))).toEqual(['apps/prod/values.yaml']);
    expect(podIn(project).tolerations).toEqual([SPOT, MAINTENANCE]);
  });

  it('keeps a variable in a list that its own patch has to repeat', async () => {
    const pool = { key: 'pool', operator: 'Equal', value: `\${POOL}`, effect: 'NoSchedule' };
    const project = environments(true, {
      [RELEASE]: releaseFile({ values: { primary: { tolerations: [pool] } } }),
      'clusters/prod/apps.yaml': kustomization('apps', {
        path: 'apps/prod',
        postBuild: { substitute: { POOL: 'fast' } },
      }),
    });
    // An undo leaves the repeated entry, since no edit may lose a variable.
    project.staysEdited = true;
    await editsBy(project.policies(tolerate(MAINTENANCE, IN_PROD)));
    expect(build(project, 'cat', ['apps/prod/values.yaml'])[0].spec.values.primary.tolerations).toEqual([
      pool,
      MAINTENANCE,
    ]);
  });

  it('is not edited in the base for a cluster that has no snapshot', async () => {
    const project = environments(true).write({ 'snapshots/staging.json': null }).policies(agent());
    expect(Object.keys(await editsBy(project))).toEqual(['apps/prod/values.yaml']);
  });
});

describe('an input that cannot be read', () => {
  const template = CHART['templates/statefulset.yaml'];
  const TEMPLATE = 'vendor/database/templates/statefulset.yaml';
  /** The state is that of the release with the Secret's values. */
  function withSecret(files, values) {
    const spec = { valuesFrom: [{ kind: 'Secret', name: 'values' }] };
    const project = underFlux({ ...files, [RELEASE]: releaseFile({ ...spec, values }) });
    return project.write({ [RELEASE]: releaseFile(spec) });
  }

  it('keeps a list that it may set from being replaced', async () => {
    const files = {
      [TEMPLATE]: `${template}          env: {{ toJson .Values.agentEnv }}\n`,
      ...scripted(
        'zone',
        "pod.containers[1].env = [...pod.containers[1].env ?? [], { name: 'TZ', value: 'UTC' }].filter((one, i, all) => all.findIndex(({ name }) => name === one.name) === i);",
      ),
    };
    const project = withSecret(files, { agentEnv: [{ name: 'TARGET', value: 'backups' }] });
    expect(await editsBy(project)).toEqual({});
    expect(reasonsOf(await project.plan())).toEqual({ db: 'not-rendered' });
  });

  it('holds a value that may reach a workload which only it switches on', async () => {
    const replica = `{{ if .Values.replica }}\n${template.replace('name: {{ .Release.Name }}', 'name: replica')}{{ end }}`;
    const project = withSecret({ 'vendor/database/templates/replica.yaml': replica }, { replica: true });
    expect(await editsBy(project.policies(tolerate(MAINTENANCE, { match: { names: ['db'] } })))).toEqual({});
    expect((await project.plan()).held).toMatchObject([
      { message: expect.stringContaining('lacks StatefulSet/shop/replica') },
    ]);
  });
});

it("does not edit a ConfigMap that another Kustomization's release takes values from", async () => {
  const valuesFrom = [{ kind: 'ConfigMap', name: 'values' }];
  const values = {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: 'values', namespace: 'shop' },
    data: { 'values.yaml': stringify(AGENT_VALUES) },
  };
  const other = edited(release({ valuesFrom }), ({ metadata }) => Object.assign(metadata, { name: 'other' }));
  const app = kustomization('other', { path: 'apps/other' });
  const project = underFlux({
    [RELEASE]: releaseFile({ valuesFrom }),
    'apps/base/values.yaml': values,
    'apps/other/release.yaml': other,
  });
  project.state(stateOf(project), app, appliedBy(app, [other])).policies(agent());
  expect(Object.keys(await editsBy(project))).toEqual([RELEASE]);
});

describe('a Kustomization', () => {
  const DB = 'apps/base/db.yaml';

  it('without a kustomization of its own patches a generated file from the one beside it', async () => {
    const files = {
      'apps/base/system/db.yaml': `# This was generated. DO NOT EDIT.\n${databaseYaml()}`,
      'apps/base/system/kustomization.yaml': { resources: ['db.yaml'] },
    };
    const project = underFlux(files, { spec: { targetNamespace: 'shop' } }).policies(tolerate());
    expect(Object.keys(await editsBy(project))).toEqual(['apps/base/system/kustomization.yaml']);
  });

  it('has its own images edited', async () => {
    const project = underFlux(
      { [DB]: databaseYaml() },
      { spec: { targetNamespace: 'shop', images: [{ name: 'registry.example.com/agent', newTag: '1.0' }] } },
    );
    expect(await editsBy(project.policies(agent()))).toEqual({
      'clusters/prod/apps.yaml': ['-      newTag: "1.0"', '+      newTag: "2.0"'],
    });
  });

  it('shares no edit with one that applies the same folder to another cluster', async () => {
    const project = underFlux({ [DB]: databaseYaml() }, { spec: { targetNamespace: 'shop' } });
    const remote = kustomization('edge', {
      path: 'apps/base',
      targetNamespace: 'shop',
      kubeConfig: { secretRef: { name: 'edge' } },
    });
    expect(Object.keys(await editsBy(project.state(stateOf(project), remote).policies(agent())))).toEqual([
      'clusters/prod/apps.yaml',
    ]);
  });

  it('is built with its variables, and keeps them', async () => {
    const spec = { targetNamespace: 'shop', postBuild: { substitute: { NAME: 'db', COPIES: '2' } } };
    const source = databaseYaml().replace('name: db\nspec:', `name: \${NAME}\nspec:\n  replicas: \${COPIES}`);
    const project = underFlux({ [DB]: source }, { spec }).policies(agent());
    expect((await project.plan()).changes).toMatchObject([{ restarts: 2 }]);
    expect(await editsBy(project)).toEqual({ [DB]: TAG_LINES });
  });

  it('gets no value that Flux would take for a variable', async () => {
    const spec = { targetNamespace: 'shop', postBuild: { substitute: { HOME: 'x' } } };
    const project = underFlux(
      { [DB]: databaseYaml(), ...scripted('home', `pod.containers[0].workingDir = '/$' + '{HOME}';`) },
      { spec },
    );
    expect(await editsBy(project)).toEqual({});
    expect(reasonsOf(await project.plan())).toEqual({ db: 'other-app' });
  });

  it('that builds from a part of the repository is edited inside that part', async () => {
    const generator = {
      apiVersion: 'source.extensions.fluxcd.io/v1beta1',
      kind: 'ArtifactGenerator',
      metadata: { name: 'parts', namespace: 'flux-system' },
      spec: {
        sources: [{ alias: 'repo', kind: 'GitRepository', name: 'flux-system' }],
        artifacts: [{ name: 'apps', copy: [{ from: '@repo/apps/base/**', to: '@artifact/shop/' }] }],
      },
    };
    const project = underFlux({ [DB]: databaseYaml() }, { spec: { targetNamespace: 'shop' } });
    const app = kustomization('apps', {
      path: 'shop',
      targetNamespace: 'shop',
      sourceRef: { kind: 'ExternalArtifact', name: 'apps' },
    });
    const [db] = stateOf(project);
    await editsBy(
      project.write({ 'clusters/prod/apps.yaml': app }).state(db, app, generator, gitRepository()).policies(agent()),
    );
    expect(agentImageOf(build(project, 'cat', [DB])[0])).toBe('registry.example.com/agent:2.0');
  });
});

it("edits the last of a release's valuesFiles, and not the chart's own values that start the list", async () => {
  const sourceRef = { kind: 'GitRepository', name: 'flux-system', namespace: 'flux-system' };
  const valuesFiles = ['chart/values.yaml', 'values/prod.yaml'];
  const chart = { spec: { chart: 'chart', sourceRef, reconcileStrategy: 'Revision', valuesFiles } };
  const declared = release({ chartRef: undefined, chart });
  const project = gitOpsProject({
    ...inFolder('chart', CHART),
    [RELEASE]: declared,
    'values/prod.yaml': 'database: prod\n',
  });
  const objects = renderRelease(project, declared, 'chart', [], ['--values=values/prod.yaml']);
  project.state(gitRepository(), declared, appliedBy(declared, objects)).policies(tolerate());
  expect(Object.keys(await editsBy(project))).toEqual(['values/prod.yaml']);
});
