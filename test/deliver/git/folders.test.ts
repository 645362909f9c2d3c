import { chmodSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { readKubernetesYaml } from '../../../src/core/kube/read-yaml.js';
import {
  application,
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
import { GUARDED } from '../../support/guard-cases.ts';
import { agent, MAINTENANCE, namesOf, podSpecOf, reasonsOf, retain, SPOT, tolerate } from '../../support/policies.ts';
import { withoutPrograms } from '../../support/programs.ts';
import { listOf, newProject } from '../../support/project.ts';
import { appliedByKubectl, edited } from '../../support/sync.ts';

const FILE = 'apps/shop/db.yaml';
const SHOP = application('shop', { path: 'apps/shop' });
const liveOf = (text = databaseYaml(), app = SHOP) => appliedBy(app, readKubernetesYaml(text));
const [DB] = liveOf();
const shop = (files = {}, settings = {}) =>
  gitOpsProject({ [FILE]: databaseYaml(), ...files }, settings)
    .state(SHOP, DB)
    .policies(agent());
const FLUX = { gitops: { controller: 'flux', repoURL: REPO } };
const APPS = kustomization('apps', { path: './apps/shop' });
const namespaced = (name) => databaseYaml(name).replace('spec:', '  namespace: shop\nspec:');
const underFlux = (files = {}, app = APPS, source = gitRepository()) =>
  gitOpsProject({ [FILE]: namespaced('db'), ...files }, FLUX)
    .state(source, app, liveOf(namespaced('db'), app))
    .policies(agent());

describe('a folder of plain files', () => {
  const asIs = (text) => text;
  const broken = (text) => `${text}[`;
  it.each([
    ['its policy is deleted', [], asIs],
    ['its policy is held', [agent('2.0'), agent('3.0', { name: 'rival' })], asIs],
    ['its app cannot be built', [agent()], broken],
    ['its policy is deleted and its app cannot be built', [], broken],
    ['its owner has changed the same fields', [], (text) => text.replace(':2.0', ':2.1').replace('NoS', 'PreferNoS')],
  ])('keeps its place in the wave until it is synced, although %s', async (_, others, edit) => {
    const next = { 'apps/next/db.yaml': databaseYaml('next') };
    const NEXT = application('next', { path: 'apps/next' });
    const project = shop(next, { rollout: { maxWorkloads: 1 } }).policies(agent(), tolerate());
    await project.synth();
    project
      .write({ [FILE]: edit(project.read(FILE)) })
      .state(SHOP, NEXT, DB, liveOf(databaseYaml('next'), NEXT))
      .policies(
        ...others.map((policy) => ({ ...policy, match: { names: ['db'] } })),
        tolerate(SPOT, { match: { names: ['next'] } }),
      );
    expect((await project.plan()).waiting).toMatchObject([{ object: { name: 'next' }, waitsFor: 'wave' }]);

    project.policies(tolerate(SPOT, { match: { names: ['next'] } }));
    for (const withoutEdit of [databaseYaml(), databaseYaml('another')])
      expect((await project.write({ [FILE]: withoutEdit }).plan()).waiting).toEqual([]);
  });

  it('has a removal pending until it is synced, and then nothing to do', async () => {
    const urgent = databaseYaml('db', '      priorityClassName: urgent\n');
    const project = shop({ [FILE]: urgent })
      .state(SHOP, liveOf(urgent))
      .policies({ name: 'plain', rule: 'fields', remove: ['spec.template.spec.priorityClassName'] });
    expect(await editsBy(project)).toEqual({ [FILE]: ['-      priorityClassName: urgent'] });
    expect(await project.plan()).toMatchObject({ changes: [{ status: 'pending', restarts: 1 }], held: [] });
    expect(await project.state(SHOP, DB).plan()).toMatchObject({ changes: [], held: [] });
  });

  it("takes it for a restart to set back an owner's edit that is not synced yet", async () => {
    const project = shop().policies(agent('1.0'), tolerate());
    await project.synth();
    project.state(SHOP, liveOf(project.read(FILE))).write({ [FILE]: project.read(FILE).replace(':1.0', ':0.9') });
    project.policies(agent('1.0'), tolerate(), {
      name: 'team',
      rule: 'fields',
      match: { kinds: ['StatefulSet'] },
      set: { 'metadata.labels.team': 'data' },
    });
    await project.synth('--no-restarts');
    expect(project.read(FILE)).toContain('agent:0.9');
    await project.synth();
    expect(project.read(FILE)).toContain('agent:1.0');
  });

  it("names a policy whose pending toleration arrives with another's", async () => {
    const project = shop().policies(tolerate());
    await project.synth();
    const { changes } = await project.policies(tolerate(), tolerate(SPOT)).plan('--only=tolerate-spot');
    expect(changes[0].fields).toMatchObject([{ policies: ['tolerate-maintenance', 'tolerate-spot'] }]);
  });

  it.each([
    ['Argo CD', shop],
    ['Flux', underFlux],
  ])('is found and edited under %s, with no settings', async (_, make) => {
    expect(await editsBy(make().policies(agent(), tolerate()))).toEqual({
      [FILE]: [...TAG_LINES, ...tolerationLines(6)],
    });
  });

  it('gives the same edit from a snapshot as from the export', async () => {
    const project = shop({ 'export.json': listOf(SHOP, DB) }).write({ snapshots: null });
    await project.succeed('snapshot', '--state=export.json', '--cluster=prod');
    expect(await editsBy(project)).toEqual({ [FILE]: TAG_LINES });
  });

  it('gets a field that it omits, although the live object has the default', async () => {
    const project = shop(
      scripted('grace', 'if (pod.terminationGracePeriodSeconds < 120) pod.terminationGracePeriodSeconds = 120;'),
    ).policies();
    expect((await project.trueup('plan', '--fail-on=changes')).code).toBe(1);
    expect(await editsBy(project)).toEqual({ [FILE]: ['+      terminationGracePeriodSeconds: 120'] });
  });

  it.each([
    ['an empty env', databaseYaml().replace('postgres:16\n', 'postgres:16\n          env:\n')],
    ['a quoted name', databaseYaml().replace('name: db\nspec', 'name: "db" # the orders\nspec')],
    [
      'a repeated env name',
      databaseYaml().replace(
        'postgres:16\n',
        'postgres:16\n          env: [{ name: A, value: a }, { name: A, value: b }]\n',
      ),
    ],
    [
      'a quoted template in an annotation',
      databaseYaml().replace('spec:', '  annotations: { alert: "{{ $value }}" }\nspec:'),
    ],
  ])('is edited although it has %s', async (_, text) => {
    expect(await editsBy(shop({ [FILE]: text }))).toEqual({ [FILE]: TAG_LINES });
  });

  it.each(['List', 'StatefulSetList'])('has every item of a %s edited', async (kind) => {
    const items = Array.from({ length: 100 }, (_, i) => readKubernetesYaml(databaseYaml(`db-${i}`))[0]);
    const project = shop({ [FILE]: { apiVersion: 'v1', kind, items } }).state(SHOP, appliedBy(SHOP, items));
    expect((await editsBy(project))[FILE]).toHaveLength(200);
  });

  it.each([
    [{ recurse: true }, true],
    [{}, false],
    [{ recurse: true, exclude: '{*.json,inner/*}' }, false],
    [{ recurse: true, include: '*db.yaml' }, true],
  ])('is read with the directory options %j', async (directory, isBuilt) => {
    const project = shop({ [FILE]: null, 'apps/shop/inner/db.yaml': databaseYaml() }).state(
      application('shop', { path: 'apps/shop', directory }),
      DB,
    );
    expect(reasonsOf(await project.plan())).toEqual(isBuilt ? {} : { db: 'not-rendered' });
  });

  it('gets a key of a ConfigMap that is called tolerations', async () => {
    const text = 'apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: db\ndata:\n  tolerations: none\n';
    const policy =
      "export default { name: 'text', match: { kinds: ['ConfigMap'] }, correct({ data }) { data.tolerations = 'all'; } };";
    const project = shop({ [FILE]: text, 'policies/text.ts': policy })
      .state(SHOP, liveOf(text))
      .policies();
    expect(await editsBy(project)).toEqual({ [FILE]: ['-  tolerations: none', '+  tolerations: all'] });
  });

  it('keeps a line that an image automation owns', async () => {
    const project = underFlux({
      [FILE]: namespaced('db').replace('agent:1.0', 'agent:1.0 # {"$imagepolicy": "flux-system:agent"}'),
    });
    expect(await editsBy(project.policies(agent(), tolerate()))).toEqual({ [FILE]: tolerationLines(6) });
    expect(reasonsOf(await project.plan())).toEqual({ db: 'automated' });
  });

  it("keeps an image that Argo CD's updater watches", async () => {
    const annotations = { 'argocd-image-updater.argoproj.io/image-list': 'sidecar=registry.example.com/agent:1.x' };
    const project = shop().state(application('shop', { path: 'apps/shop' }, { metadata: { annotations } }), DB);
    expect(reasonsOf(await project.plan())).toEqual({ db: 'automated' });
  });
});

describe('the guards', () => {
  it.each(GUARDED)('hold an edit as %s', async (reason, body) => {
    const project = shop(scripted('bad', body));
    expect(await editsBy(project)).toEqual({ [FILE]: TAG_LINES });
    expect((await project.plan()).held).toMatchObject([{ reason, policies: ['bad'] }]);
  });

  it("hold a volume's change to Delete, which cannot be pinned", async () => {
    const text =
      'apiVersion: v1\nkind: PersistentVolume\nmetadata:\n  name: data\nspec:\n  persistentVolumeReclaimPolicy: Retain\n';
    const [volume] = liveOf(text);
    const project = shop({ [FILE]: text }).state(SHOP, { ...volume, status: { phase: 'Bound' } });
    project.policies(retain({ policy: 'Delete', allowDelete: true, match: { kinds: ['PersistentVolume'] } }));
    expect(await editsBy(project)).toEqual({});
    expect(reasonsOf(await project.plan())).toEqual({ data: 'cannot-pin' });
  });
});

describe('a file that two apps read', () => {
  const TWIN = application('twin', { path: 'apps/shop' }, { namespace: 'sandbox' });
  const both = (settings) => shop({}, settings).state(SHOP, TWIN, DB, liveOf(databaseYaml(), TWIN));

  it('is edited once if a policy selects both, and the plan shows both', async () => {
    const project = both();
    expect((await project.plan()).changes).toMatchObject([
      { object: { namespace: 'sandbox' } },
      { object: { namespace: 'shop' } },
    ]);
    expect(await editsBy(project)).toEqual({ [FILE]: TAG_LINES });
  });

  it('is left alone if a policy selects one', async () => {
    const project = both().policies(agent('2.0', { match: { namespaces: ['shop'] } }));
    expect(await editsBy(project)).toEqual({});
    expect((await project.plan()).held).toMatchObject([
      {
        reason: 'shared-source',
        message: expect.stringContaining('StatefulSet/sandbox/db, which Argo CD Application twin deploys'),
      },
    ]);
  });

  it('is left alone if the other is only declared in Git, as for a cluster without a snapshot', async () => {
    const project = shop({ 'clusters/eu/twin.yaml': TWIN });
    expect(await editsBy(project)).toEqual({});
    expect((await project.plan()).held).toMatchObject([
      { reason: 'shared-source', message: expect.stringContaining('clusters/eu/twin.yaml') },
    ]);
  });

  it('is left alone if the other is in a cluster that is not in the run', async () => {
    const project = shop({ 'snapshots/staging.json': listOf(SHOP, DB) });
    expect(await editsBy(project, '--cluster=staging')).toEqual({});
  });

  it('takes two places in a wave, or waits', async () => {
    const FIRST = application('first', { path: 'apps/first' }, { namespace: 'a' });
    const project = both({ rollout: { maxWorkloads: 2 } }).write({ 'apps/first/db.yaml': databaseYaml() });
    project.state(SHOP, TWIN, FIRST, DB, liveOf(databaseYaml(), TWIN), liveOf(databaseYaml(), FIRST));
    expect(await editsBy(project)).toEqual({ 'apps/first/db.yaml': TAG_LINES });
    expect(await project.plan()).toMatchObject({
      held: [],
      waiting: [{ object: { namespace: 'sandbox' } }, { object: { namespace: 'shop' } }],
    });
  });

  it('holds an overlaid object that moves into it in one of two clusters', async () => {
    const unowned = edited(DB, ({ metadata }) => delete metadata.annotations);
    const project = shop(scripted('grace', 'pod.minReady = undefined; object.spec.minReadySeconds = 5;'))
      .state(unowned)
      .policies();
    await project.synth();
    project
      .write({
        'snapshots/staging.json': listOf(SHOP, DB),
        ...scripted('grace', 'if (cluster.name === "prod") object.spec.minReadySeconds = 5;'),
      })
      .state(SHOP, DB);
    expect(reasonsOf(await project.plan())).toEqual({ db: 'shared-source' });
  });
});

describe('an app', () => {
  it.each([
    'https://git.example.com/team/platform',
    'https://ci:token-token@Git.Example.com/team/platform.git/',
    'git@git.example.com:team/platform.git',
    'ssh://git@git.example.com:2222/team/platform',
  ])('from %s is in the repository that has it as a remote', async (repoURL) => {
    const project = shop({ 'trueup.yaml': null }).state(application('shop', { repoURL, path: 'apps/shop' }), DB);
    project.commit();
    project.git('remote', 'add', 'upstream', 'https://git.example.com/team/platform.git');
    expect(await editsBy(project)).toEqual({ [FILE]: TAG_LINES });
  });

  it('in another repository is held with the line to add, and edited there once that is added', async () => {
    const url = 'https://git.example.com/warehouse.git';
    const warehouse = newProject({ [FILE]: databaseYaml() });
    const project = shop().state(application('shop', { repoURL: url, path: 'apps/shop' }), DB);
    expect((await project.plan()).held).toMatchObject([
      {
        reason: 'other-repository',
        message: expect.stringContaining(`repositories:\n  - { url: "${url}", path: ../warehouse }`),
      },
    ]);
    project.write({ 'trueup.yaml': { gitops: { repoURL: REPO }, repositories: [{ url, path: warehouse.directory }] } });
    expect(await editsBy(project)).toEqual({});
    expect(warehouse.read(FILE)).toBe(databaseYaml().replace('agent:1.0', 'agent:2.0'));
  });

  it.each([
    ['a tag under Argo CD', () => shop().state(application('shop', { path: 'apps/shop', targetRevision: 'v1.2' }), DB)],
    ['a branch under Flux', () => underFlux({}, APPS, gitRepository({ ref: { branch: 'stable' } }))],
  ])('that is pinned to %s is held', async (_, make) => {
    expect((await make().plan()).held).toMatchObject([
      { reason: 'other-app', message: expect.stringContaining('is pinned to') },
    ]);
  });

  it('is found in the cluster whose Argo CD serves others too', async () => {
    const remote = edited(SHOP, ({ spec }) => Object.assign(spec.destination, { server: 'https://eu.example.com' }));
    expect(await editsBy(shop({ 'snapshots/hub.json': listOf(remote) }).state(DB))).toEqual({ [FILE]: TAG_LINES });
  });

  it('that the state lacks is found by its declaration', async () => {
    expect(await editsBy(shop({ 'argocd/shop.yaml': SHOP }).state(DB))).toEqual({ [FILE]: TAG_LINES });
  });

  it('that nothing declares is held with the entry to add', async () => {
    expect((await shop().state(DB).plan()).held).toMatchObject([
      { reason: 'not-rendered', message: expect.stringContaining('sources:') },
    ]);
  });

  it('that a plugin builds is held', async () => {
    const project = shop().state(application('shop', { path: 'apps/shop', plugin: { name: 'vault' } }), DB);
    expect((await project.plan()).held).toMatchObject([
      { reason: 'not-rendered', message: expect.stringContaining('plugin') },
    ]);
  });

  it('under Flux is not edited in a file that .sourceignore leaves out', async () => {
    const project = underFlux({ 'apps/shop/draft/db.yaml': namespaced('db'), '.sourceignore': 'draft/\n' });
    expect(await editsBy(project)).toEqual({ [FILE]: TAG_LINES });
  });

  it.each([
    ['.sourceignore', { '.sourceignore': '/manifests/\n' }, {}],
    ['ignore', {}, { ignore: '/*\n!/apps\n' }],
  ])("is an error if Flux's %s leaves out our own output", async (_, files, spec) => {
    expect(await underFlux(files, APPS, gitRepository(spec)).trueup('synth')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('manifests/prod: is left out of the artifact'),
    });
  });
});

describe('what Git has and the live object lacks', () => {
  const bumped = databaseYaml().replace('agent:1.0', 'agent:2.0');
  const withStatus = (status) => ({ ...SHOP, status });

  it('is pending until the app has synced that commit, and drifted after', async () => {
    const project = shop();
    const before = project.commit();
    const after = project.write({ [FILE]: bumped }).commit();
    const syncedAt = (revision) => project.state(withStatus({ history: [{ revision }] }), DB).plan();
    expect(await syncedAt(before)).toMatchObject({ changes: [{ status: 'pending' }], held: [] });
    expect(await syncedAt(after)).toMatchObject({
      changes: [],
      held: [{ reason: 'drifted', fields: [{ to: 'registry.example.com/agent:2.0' }] }],
    });
  });

  it.each([
    ['2001-01-01T00:00:00Z', {}],
    ['2101-01-01T00:00:00Z', { db: 'drifted' }],
  ])('is judged by the time of the last sync, %s, where a snapshot has no commit', async (firstReconciled, reasons) => {
    const project = underFlux(
      { [FILE]: namespaced('db').replace('agent:1.0', 'agent:2.0') },
      { ...APPS, status: { history: [{ firstReconciled }] } },
    );
    project.commit();
    expect(reasonsOf(await project.plan())).toEqual(reasons);
  });

  it('is drifted if the controller has sent that very value', async () => {
    const live = edited(appliedByKubectl(liveOf(bumped)[0]), (object) =>
      Object.assign(podSpecOf(object).containers[1], { image: 'registry.example.com/agent:1.0' }),
    );
    expect(
      reasonsOf(
        await shop({ [FILE]: bumped })
          .state(SHOP, live)
          .plan(),
      ),
    ).toEqual({ db: 'drifted' });
  });

  it('is drifted for a sidecar that only the live object has', async () => {
    const project = shop({ [FILE]: databaseYaml().replace(/ +- name: agent\n.*\n/, '') }).policies(agent(), tolerate());
    expect(await editsBy(project)).toEqual({ [FILE]: tolerationLines(6) });
    expect((await project.plan()).held).toMatchObject([
      { reason: 'drifted', policies: ['agent'], message: expect.stringContaining('do not have that part') },
    ]);
  });

  it('does not get a toleration that a webhook has added', async () => {
    const live = edited(DB, (object) => Object.assign(podSpecOf(object), { tolerations: [SPOT] }));
    expect(await editsBy(shop().state(SHOP, live).policies(tolerate(MAINTENANCE)))).toEqual({
      [FILE]: tolerationLines(6),
    });
  });
});

it.each([
  ['a suspended owner', { suspend: true }, '', /is suspended/],
  ['ssa: IfNotPresent', {}, '  annotations: { kustomize.toolkit.fluxcd.io/ssa: IfNotPresent }\n', /ssa: IfNotPresent/],
  [
    'reconcile: disabled',
    {},
    '  annotations: { kustomize.toolkit.fluxcd.io/reconcile: disabled }\n',
    /reconcile: disabled/,
  ],
])('an edit under %s promises no restart, and takes no place in a wave', async (_, spec, annotation, note) => {
  const [idle, text] = [
    kustomization('apps', { path: 'apps/shop', ...spec }),
    namespaced('db').replace('spec:', `${annotation}spec:`),
  ];
  const other = kustomization('other', { path: 'apps/other' });
  const project = gitOpsProject(
    { [FILE]: text, 'apps/other/db.yaml': namespaced('later') },
    { ...FLUX, rollout: { maxWorkloads: 1 } },
  );
  project.state(gitRepository(), idle, other, liveOf(text, idle), liveOf(namespaced('later'), other)).policies(agent());
  expect(await project.plan()).toMatchObject({
    changes: [{ restarts: 0, notes: [expect.stringMatching(note)] }, { restarts: 1 }],
    waiting: [],
  });
});

it('lets a ConfigMap wait with the StatefulSet that it goes with', async () => {
  const text = `${databaseYaml()}---\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: db\ndata:\n  mode: old\n`;
  const body =
    "pod.priorityClassName = 'high'; const map = cluster.get('ConfigMap', object.metadata.name, 'shop'); if (map) context.edit(map).data.mode = 'new';";
  const project = shop(
    { [FILE]: text, 'apps/shop/a.yaml': databaseYaml('a'), ...scripted('pair', body, "reads: ['ConfigMap'],") },
    { rollout: { maxWorkloads: 1 } },
  );
  project.state(SHOP, liveOf(text), liveOf(databaseYaml('a'))).policies();
  expect(Object.keys(await editsBy(project))).toEqual(['apps/shop/a.yaml']);
  expect((await project.plan()).waiting).toMatchObject([
    { object: { kind: 'ConfigMap' } },
    { object: { kind: 'StatefulSet', name: 'db' } },
  ]);
});

describe('an app that needs a program', () => {
  const CHART = application('charted', { path: 'chart' });
  const BUILT = application('built', { path: 'built' });
  function withPrograms(programs) {
    const files = {
      'chart/Chart.yaml': { name: 'db' },
      'built/kustomization.yaml': { resources: ['db.yaml'] },
      'built/db.yaml': databaseYaml('built'),
      ...programs,
    };
    const project = shop(files).state(
      SHOP,
      CHART,
      BUILT,
      DB,
      liveOf(databaseYaml('charted'), CHART),
      liveOf(databaseYaml('built'), BUILT),
    );
    for (const file of Object.keys(programs)) chmodSync(project.path(file), 0o755);
    return withoutPrograms(project);
  }

  it('is held if that is missing, and the others go on', async () => {
    const project = withPrograms({});
    expect(await editsBy(project)).toEqual({ [FILE]: TAG_LINES });
    expect((await project.plan()).held).toMatchObject([
      { reason: 'not-rendered', message: expect.stringContaining('neither kustomize nor kubectl is on the PATH') },
      { reason: 'not-rendered', message: expect.stringContaining('helm is not on the PATH') },
    ]);
  });

  it('is held if that hangs', async () => {
    const hanging = `#!${process.execPath}\nif (process.argv[2] === 'version') console.log('v4'); else setInterval(() => {}, 1000);`;
    const plan = await withPrograms({ 'bin/helm': hanging }).plan('--build-timeout=3s');
    expect(plan.held[1].message).toContain('helm did not finish within 3 seconds');
    expect(namesOf(plan.changes)).toEqual(['db']);
  });
});
