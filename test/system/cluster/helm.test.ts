import { readdirSync, readFileSync } from 'node:fs';
import { describe, expect, it, onTestFinished } from 'vitest';
import { parse, stringify } from 'yaml';
import {
  application,
  appliedBy,
  databaseYaml,
  editsBy,
  gitOpsProject,
  REPO,
  scripted,
  TAG_LINES,
  tolerationLines,
} from '../../support/gitops.ts';
import { GUARDED } from '../../support/guard-cases.ts';
import { agent, DEDICATED, MAINTENANCE, podSpecOf, reasonsOf, SPOT, tolerate } from '../../support/policies.ts';
import { helmTemplate } from './lab/builds.ts';
import { inFolder, serveCharts } from './lab/chart-servers.ts';
import { databaseChart } from './lab/estate.ts';

const CHART = databaseChart();
const [TEMPLATE, DEFAULTS, VALUES, APP] = [
  'chart/templates/statefulset.yaml',
  'chart/values.yaml',
  'env/values.yaml',
  'argocd/db.yaml',
];
const template = CHART['templates/statefulset.yaml'];
const PRIMARY_LINES = ['+primary:', ...tolerationLines(2)];
const tagLines = (indent, quote = '"') =>
  ['1.0', '2.0'].map((tag, i) => `${'-+'[i]}${' '.repeat(indent)}tag: ${quote}${tag}${quote}`);
const AGENT_VALUES = 'agent:\n  image:\n    tag: "1.0"\n';

/** An app of the chart with one values file, and the state that helm gives for that. */
function charted(files = {}, { helm = {}, flags = [], settings } = {}) {
  const app = application('db', { path: 'chart', helm: { valueFiles: ['../env/values.yaml'], ...helm } });
  const project = gitOpsProject(
    { ...inFolder('chart', CHART), [VALUES]: 'database: orders\n', [APP]: app, ...files },
    settings,
  );
  project.built = () => helmTemplate(project, 'db', 'chart', [`--values=${VALUES}`, ...flags]);
  return project.state(
    app,
    appliedBy(
      app,
      project.built().filter(({ kind }) => kind !== 'Secret'),
    ),
  );
}

describe('a value', () => {
  it("is found by probing, and goes to the app's own file", async () => {
    const project = charted(scripted('high', "pod.priorityClassName = 'high';")).policies(agent(), tolerate());
    expect(await editsBy(project)).toEqual({
      [VALUES]: [
        '+agent:',
        '+  image:',
        '+    tag: "2.0"',
        '+primary:',
        '+  priorityClassName: high',
        ...tolerationLines(2),
      ],
    });
  });

  it.each([
    [
      'a later values file',
      { 'env/prod.yaml': AGENT_VALUES },
      { valueFiles: ['../env/values.yaml', '../env/prod.yaml'] },
      { 'env/prod.yaml': tagLines(4) },
    ],
    ['an inline map', {}, { valuesObject: parse(AGENT_VALUES) }, { [APP]: tagLines(12) }],
    ['inline text', {}, { values: AGENT_VALUES }, { [APP]: tagLines(12) }],
    [
      'a parameter',
      {},
      { parameters: [{ name: 'agent.image.tag', value: '1.0' }] },
      { [APP]: ['-          value: "1.0"', '+          value: "2.0"'] },
    ],
    [
      'an .argocd-source file',
      { 'chart/.argocd-source.yaml': { helm: { parameters: [{ name: 'agent.image.tag', value: '1.0' }] } } },
      {},
      { 'chart/.argocd-source.yaml': ['-      value: "1.0"', '+      value: "2.0"'] },
    ],
  ])('goes to %s, if that wins', async (_, files, helm, edits) => {
    expect(await editsBy(charted({ [VALUES]: AGENT_VALUES, ...files }, { helm }).policies(agent()))).toEqual(edits);
  });

  it('stays after an undo, with a note, if the layer under it has changed', async () => {
    const project = charted().policies(agent());
    await project.synth();
    project.write({ policies: null, [DEFAULTS]: CHART['values.yaml'].replace('"1.0"', '"2.0"') });
    expect((await project.succeed('undo', 'agent')).stdout).toContain(`stays in ${VALUES}`);
    expect(parse(project.read(VALUES)).agent.image.tag).toBe('1.0');
  });

  it('joins a list that parameters spell out', async () => {
    const parameters = Object.entries(SPOT).map(([key, value]) => ({ name: `primary.tolerations[0].${key}`, value }));
    const project = charted(
      {},
      { helm: { parameters }, flags: parameters.map(({ name, value }) => `--set=${name}=${value}`) },
    );
    await editsBy(project.policies(tolerate()));
    const flags = parse(project.read(APP)).spec.source.helm.parameters.map(
      ({ name, value }) => `--set=${name}=${value}`,
    );
    expect(podSpecOf(helmTemplate(project, 'db', 'chart', flags)[0]).tolerations).toEqual([SPOT, MAINTENANCE]);
  });

  const DIGESTS = ['a', 'b'].map((digit) => `sha256:${digit.repeat(64)}`);
  it.each([
    [
      'a tag that has a digest',
      { [VALUES]: `agent:\n  image:\n    tag: 1.0@${DIGESTS[0]}\n` },
      agent(`2.0@${DIGESTS[1]}`),
      [`-    tag: 1.0@${DIGESTS[0]}`, `+    tag: 2.0@${DIGESTS[1]}`],
    ],
    [
      'a file with a quoted template',
      { [VALUES]: `database: "{{ .Release.Name }}"\n${AGENT_VALUES}` },
      agent(),
      tagLines(4),
    ],
    [
      'an empty tag, for which the chart has a default',
      {
        [DEFAULTS]: CHART['values.yaml'].replace('"1.0"', '""'),
        [TEMPLATE]: template.replace('.Values.agent.image.tag', '.Values.agent.image.tag | default "1.0"'),
      },
      agent(),
      ['+agent:', '+  image:', '+    tag: "2.0"'],
    ],
    [
      'a key that only a template names',
      { [DEFAULTS]: CHART['values.yaml'].replace('  tolerations: []\n', '') },
      tolerate(),
      PRIMARY_LINES,
    ],
  ])('is set in %s', async (_, files, policy, lines) => {
    expect(await editsBy(charted(files).policies(policy))).toEqual({ [VALUES]: lines });
  });

  it('fills a field whose default is an empty text', async () => {
    const project = charted(scripted('high', "pod.priorityClassName ??= 'high';"));
    expect(await editsBy(project)).toEqual({ [VALUES]: ['+primary:', '+  priorityClassName: high'] });
  });

  it('overrides a key that is inherited through a merge key, in one line', async () => {
    const values = 'pinned: &pinned\n  tag: "1.0"\nagent:\n  image:\n    <<: *pinned\n';
    expect(await editsBy(charted({ [VALUES]: values }).policies(agent()))).toEqual({ [VALUES]: ['+    tag: "2.0"'] });
  });

  describe('that is to be removed', () => {
    const limited = (defaults, values) =>
      charted({
        [TEMPLATE]: `${template}          resources: {{ toJson .Values.resources }}\n`,
        [DEFAULTS]: `${CHART['values.yaml']}resources: ${defaults}\n`,
        'twin/db.yaml': application('twin', { path: 'chart' }),
        [VALUES]: `resources:\n  limits:\n    memory: 1Gi\n${values}`,
      }).policies({
        name: 'burst',
        rule: 'fields',
        remove: ['spec.template.spec.containers[agent].resources.limits.cpu'],
      });

    it.each([
      ['is set to null over a default', '{ limits: { cpu: 200m } }', '', ['+    cpu: null']],
      [
        'is replaced by null over a default',
        '{ limits: { cpu: 200m } }',
        '    cpu: 300m\n',
        ['-    cpu: 300m', '+    cpu: null'],
      ],
      ['only loses its line if there is no default', '{}', '    cpu: 300m\n', ['-    cpu: 300m']],
    ])('%s', async (_, defaults, values, lines) => {
      expect(await editsBy(limited(defaults, values))).toEqual({ [VALUES]: lines });
    });
  });

  it('keeps the type that a schema demands', async () => {
    const schema = { properties: { terminationGracePeriod: { type: 'string' } } };
    const project = charted({
      'chart/values.schema.json': schema,
      [DEFAULTS]: `${CHART['values.yaml']}terminationGracePeriod: "30"\n`,
      [TEMPLATE]: `${template}      terminationGracePeriodSeconds: {{ .Values.terminationGracePeriod }}\n`,
      ...scripted('grace', 'pod.terminationGracePeriodSeconds = 120;'),
    });
    expect(await editsBy(project)).toEqual({ [VALUES]: ['+terminationGracePeriod: "120"'] });
  });

  it('is found under a name of the user, where a schema allows any', async () => {
    const pod = { properties: { pod: { properties: { tolerations: { type: 'array' } } } } };
    const project = charted({
      'chart/values.schema.json': {
        properties: { controllers: { additionalProperties: { $ref: '#/definitions/one' } } },
        definitions: { one: pod },
      },
      [TEMPLATE]: template.replace(
        '.Values.primary.tolerations',
        'dig "main" "pod" "tolerations" nil .Values.controllers',
      ),
      [VALUES]: 'controllers:\n  main:\n    enabled: true\n',
    });
    expect(await editsBy(project.policies(tolerate()))).toEqual({ [VALUES]: ['+    pod:', ...tolerationLines(6)] });
  });

  it('is a whole list for topologySpreadConstraints', async () => {
    const constraint = { maxSkew: 1, topologyKey: 'zone', whenUnsatisfiable: 'DoNotSchedule' };
    const project = charted({
      [TEMPLATE]: `${template}      topologySpreadConstraints: {{ toJson .Values.topologySpreadConstraints }}\n`,
      ...scripted('spread', `pod.topologySpreadConstraints = [${JSON.stringify(constraint)}];`),
    });
    await editsBy(project);
    expect(parse(project.read(VALUES)).topologySpreadConstraints).toEqual([constraint]);
  });

  it.each([
    [
      "repeats the chart's default list, which it replaces",
      { [DEFAULTS]: CHART['values.yaml'].replace('tolerations: []', `tolerations: [${JSON.stringify(SPOT)}]`) },
      [SPOT, MAINTENANCE],
    ],
    [
      'leaves out what the chart joins it with',
      {
        [TEMPLATE]: template.replace(
          '.Values.primary.tolerations',
          `concat .Values.primary.tolerations (list (fromJson \`${JSON.stringify(SPOT)}\`))`,
        ),
      },
      [MAINTENANCE],
    ],
  ])('%s', async (_, files, written) => {
    const project = charted(files).policies(tolerate());
    await editsBy(project);
    expect(parse(project.read(VALUES)).primary.tolerations).toEqual(written);
  });

  it('is taken from a mapping under sources, whatever its name', async () => {
    const sources = [{ owner: 'db', path: VALUES, values: { tolerations: 'placement.allowed' } }];
    const files = { [TEMPLATE]: template.replace('.Values.primary.tolerations', '(.Values.placement).allowed') };
    expect(reasonsOf(await charted(files).policies(tolerate()).plan())).toEqual({ db: 'unmapped-value' });
    const project = charted(files, { settings: { sources } }).policies(tolerate());
    await editsBy(project);
    expect(parse(project.read(VALUES)).placement).toEqual({ allowed: [MAINTENANCE] });
  });

  it.each(GUARDED)('is held as %s', async (reason, body) => {
    const project = charted(scripted('bad', body));
    expect(await editsBy(project)).toEqual({});
    expect(reasonsOf(await project.plan())).toEqual({ db: reason });
  });
});

describe('a value that feeds more than the field', () => {
  const replica = template.replaceAll('{{ .Release.Name }}', 'replica');
  const ONLY_DB = { match: { names: ['db'] } };

  it('gives way to a narrower one', async () => {
    const either = (text, key) =>
      text.replace('.Values.primary.tolerations', `.Values.${key}.tolerations | default .Values.tolerations`);
    const project = charted({
      [DEFAULTS]: `${CHART['values.yaml']}tolerations: []\nreplica: {}\n`,
      [TEMPLATE]: either(template, 'primary'),
      'chart/templates/replica.yaml': either(replica, 'replica'),
    });
    expect(await editsBy(project.policies(tolerate(MAINTENANCE, ONLY_DB)))).toEqual({ [VALUES]: PRIMARY_LINES });
  });

  it('is set only if every workload that it feeds wants it', async () => {
    const project = charted({ 'chart/templates/replica.yaml': replica });
    expect(reasonsOf(await project.policies(tolerate(MAINTENANCE, ONLY_DB)).plan())).toEqual({ db: 'shared-source' });
    expect(await editsBy(project.policies(tolerate()))).toEqual({ [VALUES]: PRIMARY_LINES });
  });

  it('is held if it changes another field, but not for a version label or a checksum', async () => {
    const labelled = template
      .replace('tier: database', 'app.kubernetes.io/version: {{ quote .Values.agent.image.tag }}')
      .replace('    spec:\n', '      annotations: { checksum/values: {{ toJson .Values | sha256sum }} }\n    spec:\n');
    expect(Object.keys(await editsBy(charted({ [TEMPLATE]: labelled }).policies(agent())))).toEqual([VALUES]);
    const project = charted({ [TEMPLATE]: template.replace('.Values.database', '.Values.agent.image.tag') }).policies(
      agent(),
    );
    expect((await project.plan()).held).toMatchObject([
      { reason: 'unmapped-value', message: expect.stringContaining('containers[db].env[POSTGRES_DB].value') },
    ]);
  });

  it('is held if it changes an annotation whose key only sounds like a checksum', async () => {
    const role = '      annotations: { vault.hashicorp.com/role: "agent-{{ .Values.agent.image.tag }}" }\n    spec:\n';
    const project = charted({ [TEMPLATE]: template.replace('    spec:\n', role) }).policies(agent());
    expect((await project.plan()).held).toMatchObject([
      { reason: 'unmapped-value', message: expect.stringContaining('vault.hashicorp.com/role') },
    ]);
  });

  it.each([
    ['too long', 'quote .Values.agent.image.tag', `2.0@sha256:${'a'.repeat(64)}`],
    ['a number', '.Values.agent.image.tag', '2.0'],
  ])('is held if a version label would be %s', async (_, expression, tag) => {
    const labelled = template.replace('tier: database', `app.kubernetes.io/version: {{ ${expression} }}`);
    const project = charted({ [TEMPLATE]: labelled, [VALUES]: AGENT_VALUES.replace('1.0', 'v1') });
    expect((await project.policies(agent(tag)).plan()).held).toMatchObject([
      { reason: 'invalid', message: expect.stringContaining('app.kubernetes.io/version') },
    ]);
  });

  it.each(['eq', 'ne'])('is held if an object comes or goes with it (%s)', async (comparison) => {
    const extra = `{{ if ${comparison} .Values.agent.image.tag "2.0" }}{ apiVersion: v1, kind: Service, metadata: { name: extra } }{{ end }}`;
    const project = charted({ 'chart/templates/extra.yaml': extra }).policies(agent());
    expect(reasonsOf(await project.plan())).toEqual({ db: 'shared-source' });
  });

  it('is held if a checksum would restart pods that the change itself does not', async () => {
    const summed = template
      .replace('tier: database', 'tier: database\n    {{- with .Values.labels }}{{ toYaml . | nindent 4 }}{{ end }}')
      .replace('    spec:\n', '      annotations: { checksum/values: {{ toJson .Values | sha256sum }} }\n    spec:\n');
    const project = charted({ [TEMPLATE]: summed, [DEFAULTS]: `${CHART['values.yaml']}labels: {}\n` });
    const { held } = await project
      .policies({ name: 'team', rule: 'fields', set: { 'metadata.labels.team': 'data' } })
      .plan();
    expect(held).toMatchObject([{ message: expect.stringContaining('checksum/values') }]);
  });

  it.each([
    ['would break with it', 'eq .Values.agent.image.tag "2.0"'],
    ['is broken already', 'true'],
  ])('stays out of a values file that another app reads which %s', async (_, condition) => {
    const twin = application('twin', { path: 'twin', helm: { valueFiles: ['../env/values.yaml'] } });
    const project = charted({
      [VALUES]: AGENT_VALUES,
      'twin/Chart.yaml': CHART['Chart.yaml'],
      'twin/templates/check.yaml': `{{ if ${condition} }}{{ fail "not with this agent" }}{{ end }}`,
    });
    const app = parse(project.read(APP));
    project.state(app, twin, appliedBy(app, project.built())).policies(agent());
    expect(Object.keys(await editsBy(project))).toEqual([APP]);
  });

  it("goes to the app's own declaration if another app reads its values file", async () => {
    const twin = application('twin', { path: 'chart', helm: { valueFiles: ['../env/values.yaml'] } });
    const project = charted();
    const app = parse(project.read(APP));
    project
      .state(app, twin, appliedBy(app, project.built()), appliedBy(twin, helmTemplate(project, 'twin', 'chart')))
      .policies(tolerate(MAINTENANCE, ONLY_DB));
    expect(await editsBy(project)).toEqual({
      [APP]: ['+      valuesObject:', '+        primary:', ...tolerationLines(10)],
    });
  });
});

describe('a chart', () => {
  const refusing = `{{ if and (ne .Values.agent.image.repository "registry.example.com/agent") (not .Values.allowOtherImages) }}{{ fail (print "foreign image, for " .Values.database) }}{{ end }}\n${template}`;
  const mirror = (more) => agent(undefined, { tag: undefined, image: 'mirror.example.com/agent:1.0', ...more });

  it("that refuses the value holds it with helm's message, which shows none of the user's values", async () => {
    const { held } = await charted({ [TEMPLATE]: refusing, [VALUES]: 'database: confidential\n' })
      .policies(mirror())
      .plan();
    expect(held).toMatchObject([
      { reason: 'not-rendered', message: expect.stringContaining('foreign image, for <a value>') },
    ]);
  });

  it('gets the helmValues of the policy, if it needs them', async () => {
    const policy = mirror({ helmValues: { allowOtherImages: true } });
    expect((await editsBy(charted({ [TEMPLATE]: refusing }).policies(policy)))[VALUES]).toContain(
      '+allowOtherImages: true',
    );
    expect((await editsBy(charted().policies(policy)))[VALUES]).not.toContain('+allowOtherImages: true');
  });

  it('that lacks a required value holds its app with that message', async () => {
    const project = charted()
      .write({ [TEMPLATE]: `{{ required "give a licence" .Values.licence }}${template}` })
      .policies(agent());
    expect((await project.plan()).held).toMatchObject([
      { reason: 'not-rendered', message: expect.stringContaining('give a licence') },
    ]);
  });

  it('with a random password is edited only if its app ignores that, and neither that nor a value reaches the cache', async () => {
    const secret =
      'apiVersion: v1\nkind: Secret\nmetadata: { name: db }\nstringData: { password: pass-{{ randAlphaNum 12 }} }\n';
    const checksum = template.replace('    spec:\n', '      annotations: { random: {{ randAlpha 8 }} }\n    spec:\n');
    const project = charted({
      'chart/templates/secret.yaml': secret,
      [TEMPLATE]: checksum,
      [VALUES]: 'database: confidential\n',
    }).policies(tolerate());
    expect((await project.plan()).held).toMatchObject([
      { reason: 'sync-differs', message: expect.stringContaining('stringData.password of Secret/shop/db') },
    ]);

    const { items } = JSON.parse(project.read('snapshots/prod.json'));
    Object.assign(items.find(({ kind }) => kind === 'Application').spec, {
      syncPolicy: { syncOptions: ['RespectIgnoreDifferences=true'] },
      ignoreDifferences: [{ kind: 'Secret', jsonPointers: ['/data/password'] }],
    });
    expect((await project.state(items).plan()).syncChanges).toMatchObject([
      { fields: [{ path: 'spec.template.metadata.annotations.random' }] },
    ]);
    expect(await editsBy(project)).toEqual({ [VALUES]: PRIMARY_LINES });
    const cached = readdirSync(project.path('.cache/trueup')).map((name) =>
      readFileSync(project.path(`.cache/trueup/${name}`), 'latin1'),
    );
    expect(cached.length).toBeGreaterThan(0);
    expect(cached.join()).not.toMatch(/confidential|pass-/);
  });

  it('beside plain files in one app is built by helm, and they are not', async () => {
    const app = application('db', [
      { path: 'chart', helm: { valueFiles: ['$values/env/values.yaml'] } },
      { ref: 'values', path: 'extra' },
    ]);
    const project = charted({ [APP]: app, 'extra/side.yaml': databaseYaml('side'), [VALUES]: AGENT_VALUES });
    project.state(app, appliedBy(app, [...project.built(), parse(databaseYaml('side'))])).policies(agent());
    expect(await editsBy(project)).toEqual({ [VALUES]: tagLines(4), 'extra/side.yaml': TAG_LINES });
  });

  it('that is pinned to a tag is read from there, and its values are edited here', async () => {
    const app = application('db', [
      { path: 'chart', targetRevision: 'v1', helm: { valueFiles: ['$values/env/values.yaml'] } },
      { ref: 'values' },
    ]);
    const project = charted({ [APP]: app });
    project.state(app, appliedBy(app, project.built())).policies(tolerate()).commit();
    project.git('tag', 'v1');
    expect(await editsBy(project.write({ chart: null }))).toEqual({ [VALUES]: PRIMARY_LINES });
  });

  it('in a repository is pulled once, at the version that is deployed', async () => {
    const renamed = Object.fromEntries(
      Object.entries(databaseChart('database', '1.3.0')).map(([file, text]) => [
        file,
        text.replaceAll('primary', 'main'),
      ]),
    );
    const charts = await serveCharts([CHART, renamed]);
    onTestFinished(charts.stop);
    const source = {
      repoURL: charts.repoURL,
      chart: 'database',
      targetRevision: '1.x',
      helm: { valueFiles: ['$values/env/values.yaml'] },
    };
    const app = application('db', [source, { ref: 'values' }]);
    const project = charted({ [APP]: app });
    project
      .state({ ...app, status: { history: [{ revisions: ['1.2.0', 'main'] }] } }, appliedBy(app, project.built()))
      .write({ chart: null });
    expect(await editsBy(project.policies(tolerate()))).toEqual({ [VALUES]: PRIMARY_LINES });
    expect(charts.requests().filter((request) => request.endsWith('.tgz'))).toEqual([
      expect.stringContaining('database-1.2.0.tgz'),
    ]);

    const lost = application('db', [{ ...source, targetRevision: '9.0.0' }, { ref: 'values' }]);
    expect((await project.write({ [APP]: lost }).plan()).held).toMatchObject([
      { reason: 'not-rendered', message: expect.stringMatching(/cannot be pulled.*helm says: .*9\.0\.0/) },
    ]);
  });

  it('is taken from charts in the settings, also as a dependency under an alias', async () => {
    const dependencies = [
      { name: 'database', alias: 'orders', version: '7.0.0', repository: 'oci://registry.invalid/charts' },
    ];
    const app = application('db', { path: 'umbrella' });
    const project = charted(
      {
        [APP]: app,
        'umbrella/Chart.yaml': { apiVersion: 'v2', name: 'umbrella', version: '1.0.0', dependencies },
        'umbrella/values.yaml': 'orders:\n  database: orders\n',
      },
      { settings: { charts: [{ name: 'database', path: 'chart' }] } },
    );
    project.state(app, appliedBy(app, project.built())).policies(tolerate());
    expect(await editsBy(project)).toEqual({ 'umbrella/values.yaml': ['+  primary:', ...tolerationLines(4)] });
  });
});

describe('an ApplicationSet', () => {
  function generated(helm, files = {}) {
    const { spec } = application('{{name}}', { path: 'chart', helm });
    const set = {
      apiVersion: 'argoproj.io/v1alpha1',
      kind: 'ApplicationSet',
      metadata: { name: 'all', namespace: 'argocd' },
      spec: {
        generators: [{ list: { elements: [{ name: 'db' }, { name: 'twin' }] } }],
        template: { metadata: { name: '{{name}}' }, spec },
      },
    };
    const ownerReferences = [{ apiVersion: set.apiVersion, kind: set.kind, name: 'all', uid: '1', controller: true }];
    const project = charted({ [APP]: set, ...files });
    return project.state(
      ['db', 'twin'].map((name) => {
        const app = application(name, parse(stringify(spec.source).replaceAll('{{name}}', name)), {
          metadata: { ownerReferences },
        });
        return [app, appliedBy(app, helmTemplate(project, name, 'chart'))];
      }),
    );
  }

  it('has its template edited only if all its apps want that', async () => {
    const project = generated({ values: 'database: {{name}}\n' });
    expect(reasonsOf(await project.policies(tolerate(DEDICATED, { match: { names: ['db'] } })).plan())).toEqual({
      db: 'shared-source',
    });
    expect(await editsBy(project.policies(tolerate()))).toEqual({
      [APP]: ['+            primary:', ...tolerationLines(14)],
    });
  });

  it("has one app's own values file edited", async () => {
    const project = generated({ valueFiles: ['../env/{{name}}.yaml'] }, { 'env/db.yaml': '', 'env/twin.yaml': '' });
    expect(await editsBy(project.policies(tolerate(MAINTENANCE, { match: { names: ['db'] } })))).toEqual({
      'env/db.yaml': PRIMARY_LINES,
    });
  });
});

it('edits the right source of an Application for a key that the settings give with an index', async () => {
  const app = application('db', [{ ref: 'values' }, { path: 'chart', helm: { valuesObject: parse(AGENT_VALUES) } }]);
  const sources = [
    {
      owner: 'db',
      path: APP,
      values: { 'containers[agent].image': { tag: 'spec.sources.1.helm.valuesObject.agent.image.tag' } },
    },
  ];
  const project = charted({ [APP]: app }, { settings: { gitops: { repoURL: REPO }, sources } });
  expect(await editsBy(project.state(app, appliedBy(app, project.built())).policies(agent()))).toEqual({
    [APP]: tagLines(14),
  });
});

it('lets a hook follow its workload, and says so', async () => {
  const job = `apiVersion: batch/v1
kind: Job
metadata: { name: migrate, annotations: { helm.sh/hook: pre-upgrade } }
spec:
  template:
    spec:
      containers: [{ name: migrate, image: postgres:16 }]
      tolerations: {{ toJson .Values.primary.tolerations }}
`;
  const project = charted({ 'chart/templates/job.yaml': job }, { flags: ['--no-hooks'] }).policies(tolerate());
  expect((await project.plan()).changes).toMatchObject([{ notes: [expect.stringContaining('Job/shop/migrate')] }]);
  expect(await editsBy(project)).toEqual({ [VALUES]: PRIMARY_LINES });
});

it.each([
  ['names a hook that stays on the old registry', 'registry.example.com/kubectl:1', 1],
  ['does not name one that follows', '{{ .Values.agent.image.repository }}:1.0', 0],
  ['does not name one from elsewhere', 'other.example.com/kubectl:1', 0],
])('a move of images %s', async (_, image, count) => {
  const job = `apiVersion: batch/v1
kind: Job
metadata: { name: check, annotations: { helm.sh/hook: pre-upgrade } }
spec: { template: { spec: { containers: [{ name: check, image: "${image}" }] } } }
`;
  const move = { name: 'move', rule: 'imageRegistry', from: 'registry.example.com', to: 'mirror.example.com/all' };
  const project = charted({ 'chart/templates/job.yaml': job }, { flags: ['--no-hooks'] }).policies(move);
  const [{ risks }] = (await project.plan()).changes;
  expect(risks.filter((risk) => risk.includes(`Job/shop/check as a hook, which still pulls`))).toHaveLength(count);
});

it.each([
  ['a map', 'valuesObject: {{ toJson .Values.db.values }}'],
  ['a text', 'values: {{ toYaml .Values.db.values | quote }}'],
])('edits the values of an app-of-apps chart that hands them on as %s', async (_, line) => {
  const root = application('root', { path: 'root' }, { namespace: 'argocd' });
  const child = stringify(application('db', { path: 'chart', helm: { VALUES: 0 } })).replace('VALUES: 0', line);
  const project = gitOpsProject({
    ...inFolder('chart', CHART),
    ...inFolder('root', {
      'Chart.yaml': CHART['Chart.yaml'],
      'templates/db.yaml': child,
      'values.yaml': { db: { values: { database: 'orders' } } },
    }),
  });
  const [app] = appliedBy(root, helmTemplate(project, 'root', 'root'));
  project.state(root, app, appliedBy(app, helmTemplate(project, 'db', 'chart', [], { database: 'orders' })));
  expect(await editsBy(project.policies(tolerate()))).toEqual({
    'root/values.yaml': ['+    primary:', ...tolerationLines(6)],
  });
});

describe('a file that a declaration of no known cluster reads', () => {
  const withFiles = (name, ...files) =>
    application(name, { path: 'chart', helm: { valueFiles: files.map((file) => `../env/${file}.yaml`) } });
  const set = (app) => ({
    apiVersion: 'argoproj.io/v1alpha1',
    kind: 'ApplicationSet',
    metadata: { name: 'staging' },
    spec: {
      generators: [{ list: { elements: [{ env: 'staging' }] } }],
      template: { metadata: app.metadata, spec: app.spec },
    },
  });

  it.each([
    ['an Application of the same name', withFiles('db', 'values', 'staging')],
    ['an ApplicationSet', set(withFiles('db-{{env}}', 'values', '{{env}}'))],
  ])('is left alone for %s', async (_, stranger) => {
    const files = {
      [VALUES]: AGENT_VALUES,
      'env/prod.yaml': 'database: a\n',
      'env/staging.yaml': 'database: b\n',
      'staging/db.yaml': stranger,
    };
    const project = charted(files, { helm: withFiles('db', 'values', 'prod').spec.source.helm });
    expect(Object.keys(await editsBy(project.policies(agent())))).toEqual(['env/prod.yaml']);
  });
});

it("masks a value of the chart's own file in helm's complaint", async () => {
  const project = charted().write({
    [DEFAULTS]: `${CHART['values.yaml']}admin: hunter2-hunter2\n`,
    'chart/templates/check.yaml': '{{ fail (printf "%s is too weak" .Values.admin) }}',
  });
  expect((await project.policies(agent()).plan()).held[0].message).toContain('<a value> is too weak');
});
