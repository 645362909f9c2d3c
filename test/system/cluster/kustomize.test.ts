import { execFileSync } from 'node:child_process';
import { describe, expect, it } from 'vitest';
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
import {
  agent,
  agentImageOf,
  DEDICATED,
  MAINTENANCE,
  podSpecOf,
  reasonsOf,
  retain,
  SPOT,
  tolerate,
} from '../../support/policies.ts';
import { withoutPrograms } from '../../support/programs.ts';
import { kustomizeBuild } from './lab/builds.ts';
import { inFolder } from './lab/chart-servers.ts';
import { databaseChart } from './lab/estate.ts';

const [BASE, PROD] = ['base/db.yaml', 'prod/kustomization.yaml'];
const APPS = ['prod', 'sandbox'].map((name) => application(name, { path: name }, { namespace: name }));
const IN_PROD = { match: { namespaces: ['prod'] } };
const PRIORITY = 'spec.template.spec.priorityClassName';
const OVERLAY = 'resources:\n  - ../base\n';
const PATCH_HEAD = ['+patches:', '+  - target: { kind: StatefulSet, name: db }', '+    patch: |'];
const TOLERATION_OPERATION = [
  '+      - op: add # trueup keeps this patch up to date.',
  '+        path: /spec/template/spec/tolerations',
  '+        value:',
  ...tolerationLines(8).slice(1),
];

const sync = (project, apps = APPS) =>
  project.state(
    apps,
    apps.map((app) => appliedBy(app, kustomizeBuild(project, app.spec.source.path))),
  );
const overlays = (files = {}, settings = {}) =>
  sync(
    gitOpsProject(
      {
        [BASE]: databaseYaml(),
        'base/kustomization.yaml': 'resources:\n  - db.yaml\n',
        [PROD]: OVERLAY,
        'sandbox/kustomization.yaml': OVERLAY,
        ...files,
      },
      settings,
    ),
  );
const inProd = (project) => kustomizeBuild(project, 'prod')[0];

describe('an edit', () => {
  it('goes to the base if every overlay wants it', async () => {
    expect(await editsBy(overlays().policies(agent(), tolerate()))).toEqual({
      [BASE]: [...TAG_LINES, ...tolerationLines(6)],
    });
  });

  it.each([
    [1, [PROD]],
    [2, [BASE]],
  ])('in a wave of %i goes to %j', async (maxWorkloads, files) => {
    expect(Object.keys(await editsBy(overlays({}, { rollout: { maxWorkloads } }).policies(agent())))).toEqual(files);
  });

  it("goes to the app's images entry, and changes only the tag", async () => {
    const project = overlays({
      [PROD]: `${OVERLAY}images:\n  - name: registry.example.com/agent\n    newName: mirror.example.com/agent\n    newTag: "1.1"\n`,
    });
    expect(await editsBy(project.policies(agent('2.0', IN_PROD)))).toEqual({
      [PROD]: ['-    newTag: "1.1"', '+    newTag: "2.0"'],
    });
  });

  it("goes to the Application's own images, which win over the kustomization's", async () => {
    const prod = application(
      'prod',
      { path: 'prod', kustomize: { images: ['registry.example.com/agent:1.0'] } },
      { namespace: 'prod' },
    );
    const project = sync(overlays({ 'argocd/prod.yaml': prod }), [prod, APPS[1]]).policies(agent('2.0', IN_PROD));
    expect(await editsBy(project)).toEqual({
      'argocd/prod.yaml': ['-        - registry.example.com/agent:1.0', '+        - registry.example.com/agent:2.0'],
    });
  });

  const MERGE =
    'apiVersion: apps/v1\nkind: StatefulSet\nmetadata:\n  name: db\nspec:\n  template:\n    spec:\n      priorityClassName: low\n';
  const OPERATION = '- op: add\n  path: /spec/template/spec/priorityClassName\n  value: low\n';
  const inline = (text) =>
    `${OVERLAY}patches:\n  - target: { kind: StatefulSet }\n    patch: |-\n${text.replace(/^(?=.)/gm, '      ')}`;
  it.each([
    [
      'a merge patch in a file',
      { [PROD]: `${OVERLAY}patches:\n  - path: low.yaml\n`, 'prod/low.yaml': MERGE },
      'prod/low.yaml',
    ],
    ['an inline merge patch', { [PROD]: inline(MERGE) }, PROD],
    ['an inline JSON patch', { [PROD]: inline(OPERATION) }, PROD],
    [
      'a component',
      {
        [PROD]: `${OVERLAY}components:\n  - ../low\n`,
        'low/low.yaml': MERGE,
        'low/kustomization.yaml': {
          apiVersion: 'kustomize.config.k8s.io/v1alpha1',
          kind: 'Component',
          patches: [{ path: 'low.yaml' }],
        },
      },
      'low/low.yaml',
    ],
  ])('goes to %s that sets the field', async (_, files, file) => {
    const project = overlays({
      ...files,
      ...scripted('high', "if (pod.priorityClassName) pod.priorityClassName = 'high';"),
    });
    expect(await editsBy(project)).toEqual({
      [file]: [expect.stringMatching(/^-.* low$/), expect.stringMatching(/^\+.* high$/)],
    });
  });

  it('goes to commonAnnotations where those win', async () => {
    const body =
      "for (const { annotations } of [object.metadata, object.spec.template.metadata]) if (annotations?.team) annotations.team = 'data';";
    const project = overlays({ [PROD]: `${OVERLAY}commonAnnotations:\n  team: web\n`, ...scripted('team', body) });
    expect(await editsBy(project)).toEqual({ [PROD]: ['-  team: web', '+  team: data'] });
  });

  it('stays out of a base that an overlay of an unknown cluster builds on', async () => {
    const project = sync(overlays(), [APPS[0]]).policies(tolerate());
    expect(Object.keys(await editsBy(project))).toEqual([PROD]);
  });

  it('is proved with kubectl where there is no kustomize', async () => {
    const project = withoutPrograms(overlays().policies(agent()), 'kubectl');
    expect(await editsBy(project)).toEqual({ [BASE]: TAG_LINES });
  });

  it("is held with Kustomize's words if the app does not build", async () => {
    const project = overlays()
      .write({ [PROD]: `${OVERLAY}  - lost.yaml\n` })
      .policies(agent('2.0', IN_PROD));
    expect((await project.plan()).held).toMatchObject([
      { reason: 'not-rendered', message: expect.stringMatching(/kustomize says: .*lost\.yaml/) },
    ]);
  });
});

describe('a patch', () => {
  it('is a few lines in the overlay that wants the change', async () => {
    const project = overlays().policies(tolerate(MAINTENANCE, IN_PROD));
    expect((await project.plan()).changes).toMatchObject([{ route: 'patch', file: PROD, status: 'new' }]);
    expect(await editsBy(project)).toEqual({ [PROD]: [...PATCH_HEAD, ...TOLERATION_OPERATION] });
    expect((await project.plan()).changes).toMatchObject([{ route: 'patch', status: 'pending' }]);
    expect(await sync(project).plan()).toMatchObject({ changes: [], held: [], findings: [], steps: [] });
    await project.succeed('synth', '--check');
  });

  it.each(GUARDED)('is held as %s', async (reason, body) => {
    const project = overlays(scripted('bad', `if (object.metadata.namespace === 'prod') { ${body} }`));
    expect(await editsBy(project)).toEqual({});
    expect(reasonsOf(await project.plan())).toEqual({ db: reason });
  });

  const copy = (name, more) => ({ [`${name}/kustomization.yaml`]: `${OVERLAY}${more}\n` });
  it.each([
    [
      'a prefixed copy',
      { ...copy('copy', 'namePrefix: old-'), [PROD]: `${OVERLAY}  - ../copy\n` },
      { names: ['db'], namespaces: ['prod'] },
    ],
    [
      'a namesake in another namespace',
      { ...copy('a', 'namespace: prod'), ...copy('b', 'namespace: other'), [PROD]: 'resources: [../a, ../b]\n' },
      IN_PROD.match,
    ],
    [
      'a workload that shares its images entry',
      {
        'prod/twin.yaml': databaseYaml('twin'),
        [PROD]: `${OVERLAY}  - twin.yaml\nimages:\n  - { name: registry.example.com/agent, newTag: "1.0" }\n`,
      },
      { names: ['db'], namespaces: ['prod'] },
    ],
  ])('does not reach %s', async (_, files, match) => {
    const project = overlays(files).policies(agent('2.0', { match }));
    await editsBy(project);
    const bumped = kustomizeBuild(project, 'prod').filter((object) => agentImageOf(object).endsWith(':2.0'));
    expect(bumped.map(({ metadata }) => `${metadata.namespace ?? 'prod'}/${metadata.name}`)).toEqual(['prod/db']);
    expect(agentImageOf(kustomizeBuild(project, 'sandbox')[0])).toBe('registry.example.com/agent:1.0');
  });

  it('does not get around an image automation', async () => {
    const marked = databaseYaml().replace('agent:1.0', 'agent:1.0 # {"$imagepolicy": "flux-system:agent"}');
    expect(
      reasonsOf(
        await overlays({ [BASE]: marked })
          .policies(agent('2.0', IN_PROD))
          .plan(),
      ),
    ).toEqual({ db: 'automated' });
  });

  it('works under a prefix, and keeps repeated env names and ports', async () => {
    const repeats =
      'postgres:16\n          env: [{ name: A, value: a }, { name: A, value: b }]\n          ports: [{ containerPort: 53 }, { containerPort: 53, protocol: UDP }]\n';
    const project = overlays({
      [BASE]: databaseYaml().replace('postgres:16\n', repeats),
      [PROD]: `${OVERLAY}namePrefix: eu-\n`,
    });
    const [before] = podSpecOf(inProd(project)).containers;
    await editsBy(project.policies(agent('2.0', IN_PROD)));
    expect(podSpecOf(inProd(project)).containers).toEqual([
      before,
      { name: 'agent', image: 'registry.example.com/agent:2.0' },
    ]);
  });

  it('goes to the Application if two of them build one kustomization', async () => {
    const apps = ['prod', 'sandbox'].map((name) => application(name, { path: 'base' }, { namespace: name }));
    const project = sync(
      overlays({ 'argocd/prod.yaml': apps[0], 'argocd/sandbox.yaml': apps[1] }).write({ prod: null, sandbox: null }),
      apps,
    );
    expect(Object.keys(await editsBy(project.policies(tolerate(MAINTENANCE, IN_PROD))))).toEqual(['argocd/prod.yaml']);
  });

  it('corrects what an inflated chart builds', async () => {
    const project = overlays({
      ...inFolder('prod/charts/database', databaseChart()),
      [PROD]: 'helmCharts:\n  - { name: database, releaseName: db }\n',
    });
    expect(await editsBy(project.policies(tolerate(MAINTENANCE, IN_PROD)))).toEqual({
      [PROD]: [...PATCH_HEAD, ...TOLERATION_OPERATION],
    });
  });
});

describe('an undo', () => {
  const undo = (project, ...names) =>
    sync(project)
      .policies()
      .succeed('undo', ...names);

  it("keeps a toleration of the owner's that our patch had hidden", async () => {
    const project = overlays().policies(tolerate(MAINTENANCE, IN_PROD));
    await project.synth();
    await sync(project)
      .write({ [BASE]: databaseYaml('db', `      tolerations: [${JSON.stringify(DEDICATED)}]\n`) })
      .synth();
    await undo(project, 'tolerate-maintenance');
    expect(podSpecOf(inProd(project)).tolerations).toEqual([DEDICATED]);
  });

  it('goes back to the tag that the owner has since set under our patch', async () => {
    const project = overlays().policies(agent('2.0', IN_PROD));
    await project.synth();
    await sync(project)
      .write({ [BASE]: databaseYaml().replace('agent:1.0', 'agent:1.5') })
      .synth();
    await undo(project, 'agent');
    expect(project.read(PROD)).toBe(OVERLAY);
  });

  it('leaves no empty list in a base that one overlay had added to', async () => {
    const project = overlays().policies(tolerate(), tolerate(SPOT, IN_PROD));
    await editsBy(project);
    await sync(project).policies().succeed('undo', 'tolerate-maintenance', 'tolerate-spot');
    expect(project.read(BASE)).toBe(databaseYaml());
  });

  it.each([
    ['a toleration', tolerate()],
    ['a field', { name: 'urgent', rule: 'fields', set: { [PRIORITY]: 'urgent' } }],
  ])('of %s leaves no patch behind once its last stage has reached the base', async (_, policy) => {
    const stages = [{ name: 'first', ...IN_PROD }];
    const project = overlays({}, { rollout: { stages } }).policies(policy);
    for (const _ of APPS) await sync(project).synth();
    await undo(project, policy.name);
    await sync(project).synth();
    expect([project.read(PROD), project.read(BASE)]).toEqual([OVERLAY, databaseYaml()]);
  });
});

describe('a patch that has been synced', () => {
  async function patched(settings) {
    const project = overlays({}, settings).policies(agent('2.0', IN_PROD), tolerate(MAINTENANCE, IN_PROD));
    await editsBy(project);
    return sync(project);
  }
  const mirrored = databaseYaml().replace('registry.example.com', 'mirror.example.com');

  it("lets the owner's new registry and tolerations through", async () => {
    const project = (await patched()).write({
      [BASE]: `${mirrored}      tolerations:\n        - { key: spot, operator: Exists, effect: NoSchedule }\n`,
    });
    expect((await project.trueup('synth', '--check')).code).toBe(1);
    await editsBy(project);
    expect(podSpecOf(inProd(project))).toMatchObject({
      containers: [{}, { image: 'mirror.example.com/agent:2.0' }],
      tolerations: [SPOT, MAINTENANCE],
    });
  });

  it("lets the owner's toleration and label through, although a run for another policy came first", async () => {
    const team = { name: 'team', rule: 'fields', ...IN_PROD, set: { 'metadata.labels.team': 'data' } };
    const project = overlays().policies(
      tolerate(MAINTENANCE, IN_PROD),
      team,
      agent('1.0', { match: { names: ['x'] } }),
    );
    await project.synth();
    const source = databaseYaml('db', `      tolerations: [${JSON.stringify(SPOT)}]\n`);
    sync(project).write({ [BASE]: source.replace('spec:', '  labels: { tier: gold }\nspec:') });
    await editsBy(project, '--only=agent');
    await editsBy(project);
    expect(podSpecOf(inProd(project)).tolerations).toEqual([SPOT, MAINTENANCE]);
    expect(inProd(project).metadata.labels).toEqual({ team: 'data', tier: 'gold' });
  });

  it("reports the owner's new tag, which it overrides", async () => {
    const project = (await patched()).write({ [BASE]: databaseYaml().replace('agent:1.0', 'agent:1.5') });
    expect((await project.plan()).findings).toMatchObject([
      { policies: ['agent'], message: expect.stringContaining('our patch overrides that') },
    ]);
  });

  it('shrinks, and then leaves, as the source complies by itself', async () => {
    const bumped = databaseYaml().replace('agent:1.0', 'agent:2.0');
    const project = (await patched()).write({ [BASE]: bumped });
    await editsBy(project);
    expect(project.read(PROD)).toBe(
      OVERLAY + [...PATCH_HEAD, ...TOLERATION_OPERATION].map((line) => `${line.slice(1)}\n`).join(''),
    );
    await editsBy(project.write({ [BASE]: `${bumped}      tolerations: [${JSON.stringify(MAINTENANCE)}]\n` }));
    expect(project.read(PROD)).toBe(OVERLAY);
  });

  it.each([
    ['its policies are deleted', (project) => project.policies()],
    ['their match has a typo', (project) => project.policies(agent('2.0', { match: { namespaces: ['prdo'] } }))],
    [
      'its object is excepted',
      (project) =>
        project.write({
          'trueup.yaml': { gitops: { repoURL: REPO }, exceptions: [{ policy: 'agent', reason: 'frozen' }] },
        }),
    ],
    ['the record is lost', (project) => project.policies().write({ manifests: null })],
    [
      'its app is renamed',
      (project) => sync(project, [application('renamed', { path: 'prod' }, { namespace: 'prod' }), APPS[1]]),
    ],
    [
      'one snapshot lacks its object',
      (project) => project.state(APPS, appliedBy(APPS[1], kustomizeBuild(project, 'sandbox'))),
    ],
    ['one snapshot lacks its app too', (project) => sync(project, [APPS[1]])],
  ])('stays although %s', async (_, change) => {
    expect(await editsBy(change(await patched()))).toEqual({});
  });

  it('gives way to the source once its policy is deleted and the source changes that field', async () => {
    const project = (await patched()).policies().write({ [BASE]: databaseYaml().replace('agent:1.0', 'agent:3.0') });
    expect((await project.plan()).changes).toMatchObject([
      { route: 'patch', file: PROD, restarts: 1, fields: [{ to: 'registry.example.com/agent:3.0' }] },
    ]);
    expect((await project.trueup('plan', '--fail-on=changes')).code).toBe(1);
    await editsBy(project);
    expect(podSpecOf(inProd(project))).toMatchObject({
      containers: [{}, { image: 'registry.example.com/agent:3.0' }],
      tolerations: [MAINTENANCE],
    });
  });

  it('goes on removing a field once its policy is deleted, until the source changes that field', async () => {
    const withPriority = (name) => ({ [BASE]: databaseYaml('db', `      priorityClassName: ${name}\n`) });
    const project = overlays(withPriority('urgent'));
    await editsBy(project.policies({ name: 'plain', rule: 'fields', ...IN_PROD, remove: [PRIORITY] }));
    expect(await editsBy(sync(project).policies())).toEqual({});
    await editsBy(project.write(withPriority('database')));
    expect(project.read(PROD)).toBe(OVERLAY);
  });

  it("moves behind the owner's later patch, and stays there", async () => {
    const project = await patched();
    const pod = '{ template: { spec: { containers: [{ name: first, image: busybox }] } } }';
    const own = `{ apiVersion: apps/v1, kind: StatefulSet, metadata: { name: db }, spec: ${pod} }`;
    project.write({ [PROD]: `${project.read(PROD).replace(/.*tolerations.*\n/, '')}  - patch: "${own}"\n` });
    await editsBy(project.policies(agent('2.0', IN_PROD)));
    expect(agentImageOf(inProd(project))).toBe('registry.example.com/agent:2.0');
  });

  it('keeps its place in the wave until the state shows that it has given way', async () => {
    const project = await patched({ rollout: { maxWorkloads: 1 } });
    await editsBy(project.policies().write({ [BASE]: databaseYaml().replace('agent:1.0', 'agent:3.0') }));
    project.policies(tolerate(SPOT, { match: { namespaces: ['sandbox'] } }));
    expect((await project.plan()).waiting).toMatchObject([{ object: { namespace: 'sandbox' }, waitsFor: 'wave' }]);
    expect((await sync(project).plan()).waiting).toEqual([]);
  });

  it('gives way only within a wave', async () => {
    const project = await patched({ rollout: { maxWorkloads: 1 } });
    sync(
      project.write({
        'prod/a.yaml': databaseYaml('a'),
        [PROD]: project.read(PROD).replace('../base\n', '../base\n  - a.yaml\n'),
      }),
    );
    project
      .policies(tolerate(DEDICATED, { match: { names: ['a'] } }))
      .write({ [BASE]: databaseYaml().replace('agent:1.0', 'agent:3.0') });
    expect(Object.keys(await editsBy(project))).toEqual(['prod/a.yaml']);
    expect((await project.plan()).waiting).toMatchObject([{ object: { name: 'db', namespace: 'prod' } }]);
  });

  it.each([
    [
      'moves the sidecar',
      databaseYaml().replace('containers:\n', 'containers:\n        - { name: first, image: busybox }\n'),
      'registry.example.com/agent:2.0',
    ],
    ['renames the sidecar', databaseYaml().replace('name: agent', 'name: helper'), undefined],
  ])(
    'fails the build rather than hit another container when the source %s, and is repaired',
    async (_, source, image) => {
      const project = (await patched()).write({ [BASE]: source });
      expect(() => inProd(project)).toThrow(/test/);
      await editsBy(project);
      expect([agentImageOf(inProd(project)), podSpecOf(inProd(project)).tolerations]).toEqual([image, [MAINTENANCE]]);
    },
  );

  it('lists what its repair lets through', async () => {
    const source = databaseYaml().replace('containers:\n', 'containers:\n        - { name: first, image: busybox }\n');
    const project = (await patched()).write({ [BASE]: source });
    expect(await project.plan()).toMatchObject({
      changes: [],
      syncChanges: [{ restarts: 1, fields: [{ path: 'spec.template.spec.containers[first]' }] }],
    });
  });

  it.each([
    ['its object', true],
    ['all workloads', false],
  ])('stays although it breaks the build, if the state lacks %s', async (_, hasOthers) => {
    const project = await patched();
    project.state(APPS, hasOthers ? appliedBy(APPS[1], kustomizeBuild(project, 'sandbox')) : []).write({
      [BASE]: databaseYaml().replace('containers:\n', 'containers:\n        - { name: first, image: busybox }\n'),
    });
    expect(await editsBy(project)).toEqual({});
    expect((await project.plan()).steps).toEqual([expect.stringContaining('the app does not build')]);
  });

  it('does not bring back a toleration that the owner has removed', async () => {
    const project = overlays({ [BASE]: databaseYaml('db', `      tolerations: [${JSON.stringify(SPOT)}]\n`) });
    await editsBy(project.policies(tolerate(MAINTENANCE, IN_PROD)));
    await editsBy(sync(project).write({ [BASE]: databaseYaml() }));
    expect(podSpecOf(inProd(project)).tolerations).toEqual([MAINTENANCE]);
  });

  it('shrinks in the run that edits the base, although its tolerations must keep their order', async () => {
    const project = overlays().policies(agent('2.0', IN_PROD), tolerate(SPOT, IN_PROD));
    await project.synth();
    await sync(project)
      .policies(agent('2.0', IN_PROD), tolerate(SPOT, IN_PROD), tolerate(MAINTENANCE, IN_PROD))
      .synth();
    await editsBy(sync(project).policies(agent(), tolerate(SPOT, IN_PROD), tolerate()));
    expect(project.read(PROD)).not.toContain('agent');
    expect(podSpecOf(inProd(project)).tolerations).toEqual([SPOT, MAINTENANCE]);
  });

  it('has only what the base does not get', async () => {
    const project = overlays().policies(tolerate(SPOT), tolerate(MAINTENANCE, IN_PROD));
    const edits = await editsBy(project);
    expect([edits[BASE].join(), edits[PROD].join()].map((text) => text.match(/spot|maintenance/g))).toEqual([
      ['spot'],
      ['maintenance'],
    ]);
  });

  it('never lets a volume go back to Delete', async () => {
    const volume = (policy) =>
      `apiVersion: v1\nkind: PersistentVolume\nmetadata:\n  name: data\nspec:\n  persistentVolumeReclaimPolicy: ${policy}\n`;
    const project = sync(overlays({ [BASE]: volume('Recycle') }), [APPS[0]]).policies(
      retain({ match: { kinds: ['PersistentVolume'] } }),
    );
    // An undo leaves a Retain.
    project.staysEdited = true;
    await editsBy(project);
    await editsBy(
      sync(project, [APPS[0]])
        .policies()
        .write({ [BASE]: volume('Delete') }),
    );
    expect(inProd(project).spec.persistentVolumeReclaimPolicy).toBe('Retain');
  });
});

it.each([
  ['a generator', { secretGenerator: [{ name: 'db', literals: ['ADMIN=hunter2-hunter2', 'broken'] }] }],
  ['a patch', { patches: [{ patch: 'apiVersion: v1\nkind: Secret\nstringData:\n  admin: hunter2-hunter2\n' }] }],
])("masks a secret of %s in kustomize's complaint", async (_, more) => {
  const project = overlays().write({ [PROD]: { resources: ['../base'], ...more } });
  const [{ message }] = (await project.policies(agent('2.0', IN_PROD)).plan()).held;
  expect(message).toContain('<a value>');
  expect(message).not.toContain('hunter2');
});

it.each([
  ['makes up', '{{ randAlphaNum 12 }}', { db: 'sync-differs' }],
  ['is given', 'chosen', {}],
])(
  'holds the edit only for a password that a chart under helmCharts makes up: this one it %s',
  async (_, password, reasons) => {
    const project = overlays({
      'prod/charts/login/Chart.yaml': { apiVersion: 'v2', name: 'login', version: '1.0.0' },
      'prod/charts/login/values.yaml': {},
      'prod/charts/login/templates/secret.yaml': `apiVersion: v1\nkind: Secret\nmetadata: { name: login }\nstringData: { password: pass-${password} }\n`,
    }).write({ [PROD]: { resources: ['../base'], helmCharts: [{ name: 'login', releaseName: 'login' }] } });
    expect(reasonsOf(await project.policies(tolerate(MAINTENANCE, IN_PROD)).plan())).toEqual(reasons);
  },
);

it('builds a folder that has a chart too with Kustomize, as Argo CD does', async () => {
  const project = overlays(inFolder('prod', databaseChart())).policies(tolerate(MAINTENANCE, IN_PROD));
  expect(Object.keys(await editsBy(project))).toEqual([PROD]);
});

it('keeps one comment in a patch that kustomize edit rewrites', async () => {
  const project = overlays().policies(tolerate(MAINTENANCE, IN_PROD));
  await editsBy(project);
  for (const tag of ['16.1', '16.2'])
    execFileSync('kustomize', ['edit', 'set', 'image', `postgres:${tag}`], {
      cwd: project.path('prod'),
      env: project.env,
    });
  expect(project.read(PROD).match(/# trueup/g)).toHaveLength(1);
  expect(await editsBy(project)).toEqual({});
});

it('builds a shared base as often for 16 databases as for 4', async () => {
  const buildsFor = async (amount) => {
    const databases = Array.from({ length: amount }, (_, i) => databaseYaml(`db-${i}`)).join('---\n');
    const project = overlays({ [BASE]: databases }).policies(tolerate(MAINTENANCE, IN_PROD));
    expect(Object.keys(await editsBy(project))).toEqual([PROD]);
    return Object.keys(project.files('.cache')).length;
  };
  expect(await buildsFor(16)).toBe(await buildsFor(4));
});
