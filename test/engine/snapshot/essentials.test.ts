import { createHash } from 'node:crypto';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { fleet } from '../../../bench/fleet.js';
import { boundClaim, configMap, database, pod, resource, statefulSet } from '../../../src/engine/testing/index.js';
import { runs } from '../../support/arbitraries.ts';
import { writtenInFormat1 } from '../../support/format-1.ts';
import { application, appliedBy, databaseYaml, gitOpsProject, scripted } from '../../support/gitops.ts';
import { mounting } from '../../support/operators.ts';
import { agent, CONTAINERS, podSpecOf, reasonsOf, retain, tolerate } from '../../support/policies.ts';
import { listOf, newProject, TestProject } from '../../support/project.ts';
import { appliedByKubectl, edited, synced } from '../../support/sync.ts';

/** No pattern would take this for a password. */
const WORD = 'marmalade';
const FROM_EXPORT = ['--state=raw.json', '--cluster=prod'];
const CONFIG = { name: 'config', rule: 'configRollout' };

async function snapshot(project, ...objects) {
  await project.write({ 'raw.json': listOf(objects) }).succeed('snapshot', ...FROM_EXPORT);
  return JSON.stringify(project.files('snapshots'));
}

const withContainer = (fields, options) =>
  edited(statefulSet('db', { containers: CONTAINERS, ...options }), (copy) =>
    Object.assign(podSpecOf(copy).containers[0], fields),
  );
const withEnv = (env, options) =>
  withContainer({ env: Object.entries(env).map(([name, value]) => ({ name, value })) }, options);
const withVolume = (spec) => edited(boundClaim('data'), ([, volume]) => Object.assign(volume.spec, spec));
const custom = (spec) => resource('example.com/v1', 'Database', 'db', { spec });
const forCustom = (body) => ({
  'policies/custom.ts': `export default { name: 'custom', match: { kinds: ['Database.example.com'] }, correct({ spec }, _, context) { ${body} } };`,
});

describe('free text', () => {
  it.each([
    ['an env value', withEnv({ COLOUR: WORD })],
    ['a command and its args', withContainer({ command: ['login', '-x'], args: [WORD] })],
    [
      'a probe',
      withContainer({
        livenessProbe: { exec: { command: [WORD] } },
        startupProbe: { httpGet: { path: WORD, httpHeaders: [{ name: 'X', value: WORD }] } },
      }),
    ],
    ['a hook', withContainer({ lifecycle: { preStop: { exec: { command: [WORD] } } } })],
    ['a field of the future', withContainer({ greeting: WORD, greetings: [WORD] })],
    ['an annotation', withEnv({}, { annotations: { name: WORD } })],
    [
      "a template's annotation",
      edited(withEnv({}), ({ spec }) => Object.assign(spec.template.metadata, { annotations: { image: WORD } })),
    ],
    [
      'a message in a status',
      edited(withEnv({}), ({ status }) => Object.assign(status, { conditions: [{ type: 'Odd', message: WORD }] })),
    ],
    [
      'a ConfigMap that rolls a workload',
      [statefulSet('db', { podSpec: mounting('settings') }), configMap('settings', { name: WORD })],
    ],
    ["a volume's handle", withVolume({ csi: { driver: 'disk', volumeHandle: `smb://app:${WORD}@nas` } })],
    ['a copy of last-applied inside it', appliedByKubectl(withEnv({ COLOUR: WORD }))],
    ["a custom resource's pod template", custom({ template: { spec: { containers: [], secret: { name: WORD } } } })],
    [
      "an operator's managed fields",
      edited(custom({}), ({ metadata }) =>
        Object.assign(metadata, {
          managedFields: [{ manager: 'db-operator', fieldsV1: { 'f:spec': { 'f:flags': { [`v:"${WORD}"`]: {} } } } }],
        }),
      ),
    ],
    ['a mount option', withVolume({ mountOptions: [WORD] })],
    ['a volume attribute', withVolume({ csi: { driver: 'disk', volumeAttributes: { name: WORD } } })],
    ['the body of a custom resource', custom({ size: 1, name: WORD, users: [{ name: WORD }], admins: { name: WORD } })],
  ])('in %s is left out, of last-applied too', async (_, state) => {
    const project = newProject(forCustom('spec.size = 2;')).policies(agent(), tolerate(), retain(), CONFIG);
    const objects = [state, withEnv({}, { namespace: 'other' }), configMap('unused', {})].flat().map(appliedByKubectl);
    expect(await snapshot(project, objects)).not.toContain(WORD);
    expect(await project.plan()).toEqual(await project.plan(...FROM_EXPORT));
  });

  it('is kept where a policy reads it, and then still redacted', async () => {
    const project = newProject(
      scripted(
        'reader',
        "for (const one of pod.containers[0].env) if (one.name !== 'OTHER') context.report(one.value);",
      ),
    );
    const saved = await snapshot(project, withEnv({ COLOUR: 'teal', DB_PASSWORD: 'hunter2', OTHER: WORD }));
    expect(saved).not.toMatch(new RegExp(`${WORD}|hunter2`));
    expect((await project.plan()).findings.map(({ message }) => message)).toEqual(['<redacted by trueup>', 'teal']);
  });

  it('is kept where an adoption repeats it, and an adoption is held until it is', async () => {
    const project = newProject().policies(agent());
    const db = appliedByKubectl(withEnv({ COLOUR: 'teal' }));
    await snapshot(project, db);
    expect(reasonsOf(await project.write({ 'trueup.yaml': { takeOver: [{}] } }).plan())).toEqual({
      db: 'not-in-snapshot',
    });
    await snapshot(project, db);
    await project.synth();
    expect(podSpecOf(project.manifest('db')).containers[0].env).toEqual([{ name: 'COLOUR', value: 'teal' }]);
  });

  it("is left out of an Application's addresses", async () => {
    const source = {
      repoURL: `app:${WORD}@registry.example.com`,
      kustomize: { components: [`https://${WORD}@example.com/a`] },
      helm: { fileParameters: [{ name: 'a', path: `https://example.com/a?sig=${WORD}` }] },
    };
    const app = resource('argoproj.io/v1alpha1', 'Application', 'shop', {
      spec: { source, destination: { server: `https://example.com?token=${WORD}` } },
    });
    const saved = await snapshot(newProject().policies(agent()), withEnv({}), app);
    expect(saved).not.toContain(WORD);
    expect(saved).toContain('Application');
  });

  it('is left out of an Application that a policy reads, and its locations are not', async () => {
    const spec = { project: 'default', source: { path: 'apps/shop', helm: { valuesObject: { colour: WORD } } } };
    const project = newProject({
      'policies/apps.ts':
        "export default { name: 'apps', match: { kinds: ['Application.argoproj.io'] }, check({ spec }, _, context) { context.report(spec.project); } };",
    });
    const saved = await snapshot(project, resource('argoproj.io/v1alpha1', 'Application', 'shop', { spec }));
    expect([saved.includes('apps/shop'), saved.includes(WORD)]).toEqual([true, false]);
  });
});

describe('a later policy', () => {
  const state = [
    withEnv({ COLOUR: 'teal' }, { labels: { tier: 'database' } }),
    statefulSet('other', { containers: CONTAINERS }),
    configMap('settings', { size: '1' }),
    configMap('unused', { size: '2' }),
    resource('argoproj.io/v1alpha1', 'Application', 'shop', { spec: { project: 'default' } }),
  ];
  const later = (body, match = "labels: 'tier=database'") => ({
    'policies/later.ts': `export default { name: 'later', match: { kinds: ['StatefulSet'], ${match} }, reads: ['ConfigMap', 'Application.argoproj.io'],
      correct(object, cluster, context) { const [db] = object.spec.template.spec.containers; object.spec.minReadySeconds = 5; ${body} } };`,
  });
  const afterSnapshot = async (files) => {
    const project = newProject(
      later("cluster.get('ConfigMap', 'settings', 'default'); cluster.get('ConfigMap', 'none', 'default');"),
    );
    await snapshot(project, state);
    await project.synth();
    return project.write(files);
  };

  it.each([
    ['reads a value', later("if (db.env[0].value === 'red') context.report('Red.');")],
    ['catches the error', later('try { db.env[0].value; } catch {}')],
    ['copies the object', later('structuredClone(object);')],
    ['sets a value', later("db.env[0].value = 'teal';")],
    ['removes one', later('db.env = [];')],
    ['reads one of another object', later("cluster.get('ConfigMap', 'settings', 'default').data.size;")],
    ['looks up another object', later("cluster.get('ConfigMap', 'unused', 'default');")],
    ['lists a kind', later("cluster.list('ConfigMap');")],
    [
      'looks up an app, of which only the locations are kept',
      later("cluster.get('Application.argoproj.io', 'shop', 'default');"),
    ],
    ['selects more', later('', '')],
  ])('is not evaluated if it %s, and its output stays', async (_, files) => {
    const project = await afterSnapshot(files);
    expect(await project.plan()).toMatchObject({
      findings: [],
      withdrawn: [],
      notEvaluated: [{ policy: 'later', message: expect.stringContaining('take a new snapshot') }],
    });
    await project.succeed('synth', '--check');
    await snapshot(project, state);
    expect(await project.plan()).toEqual({ ...(await project.plan(...FROM_EXPORT)), notEvaluated: [] });
  });

  it.each([
    ['reads only names and numbers', later('context.report(db.env[0].name + object.spec.replicas);')],
    ['selects less', later('', "labels: 'tier=database', names: ['db']")],
    ['asks for what was absent', later("context.report(String(cluster.get('ConfigMap', 'none', 'default')));")],
  ])('is evaluated if it %s', async (_, files) => {
    const project = await afterSnapshot(files);
    expect(await project.plan()).toEqual({ ...(await project.plan(...FROM_EXPORT)), notEvaluated: [] });
  });
});

it('a snapshot has what a policy asks for only on what Git builds', async () => {
  const app = application('shop', { path: 'apps' }, { namespace: 'default' });
  const source = (name) => databaseYaml('db', `      volumes: [{ name: config, configMap: { name: ${name} } }]\n`);
  const body =
    "pod.terminationGracePeriodSeconds = Number(cluster.get('ConfigMap', pod.volumes[0].configMap.name, 'default').data.grace);";
  const project = gitOpsProject({ 'apps/db.yaml': source('new'), ...scripted('grace', body, "reads: ['ConfigMap'],") });
  await snapshot(
    project,
    app,
    appliedBy(app, [parse(source('old'))]),
    configMap('old', { grace: '90' }),
    configMap('new', { grace: '120' }),
  );
  expect(await project.plan()).toMatchObject({ held: [], changes: [{ fields: [{ to: 120 }] }] });
});

it('a snapshot has an object that a policy edits without looking it up', async () => {
  const project = newProject(
    scripted(
      'edit',
      "context.edit({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'settings', namespace: 'default' } }).data.size = '1';",
      "reads: ['ConfigMap'],",
    ),
  );
  await snapshot(project, withEnv({}), configMap('settings', { size: '1' }), configMap('unused', {}));
  expect(await project.plan()).toMatchObject({ changes: [], notEvaluated: [] });
});

it('an object that a snapshot leaves out does not count as gone, and one that is gone does', async () => {
  const [a, b, unused] = ['a', 'b', 'unused'].map((name) => statefulSet(name, { containers: CONTAINERS }));
  const project = newProject();
  for (const names of [['a'], ['a', 'b']]) {
    await snapshot(project.policies(agent('2.0', { match: { names } })), a, b, unused);
    await project.synth();
    project.commit();
  }
  project.git('revert', '--no-edit', 'HEAD');
  expect((await project.trueup('synth', '--check', '--base=HEAD~1')).code).toBe(1);
  await snapshot(project, b, unused);
  expect((await project.plan()).withdrawn).toMatchObject([{ object: { name: 'a' } }]);
});

it('a snapshot has no object that nothing uses', async () => {
  const project = newProject().policies(
    ...[agent(), tolerate(), CONFIG].map((policy) => ({ ...policy, match: { labels: 'tier=database' } })),
  );
  const db = database('db', { labels: { tier: 'database' }, podSpec: mounting('settings') });
  const strangers = [
    pod('stranger'),
    statefulSet('stranger'),
    configMap('stranger', {}),
    resource('v1', 'Node', 'stranger', {}, { namespace: '' }),
  ];
  await snapshot(project, db, configMap('settings', {}), strangers);
  const saved = JSON.stringify(
    Object.entries(project.files('snapshots')).filter(([file]) => !file.includes('sketches')),
  );
  expect(saved).not.toMatch(/stranger|db-0/);
  expect(saved).toContain('ConfigMap');
});

it("a snapshot of the benchmark's fleet takes at most 12 kB a database", async () => {
  const project = newProject().policies(retain(), agent(), tolerate());
  await snapshot(project, [...fleet(50)]);
  expect(Object.values(project.files('snapshots')).join('').length / 50).toBeLessThan(12_000);
});

it(
  'a snapshot gives the plan and the output that its cluster gives, run after run',
  async () => {
    const text = fc.constantFrom('teal', 'red', '', 'password=hunter2');
    const workload = fc.record({
      env: fc.dictionary(fc.constantFrom('COLOUR', 'MODE', 'TOKEN'), text),
      args: fc.array(text, { maxLength: 2 }),
      note: text,
      tier: fc.constantFrom('database', 'web'),
      ready: fc.constantFrom(1, 2),
      isApplied: fc.boolean(),
    });
    const objectsOf = ({ env, args, note, tier, ready, isApplied }, i) => {
      const podSpec = mounting(`settings-${i}`);
      const variables = Object.entries(env).map(([name, value]) => ({ name, value }));
      podSpec.containers = [
        { ...podSpec.containers[0], args, env: variables },
        { name: 'agent', image: CONTAINERS.agent },
      ];
      const [own, ...others] = database(`db-${i}`, {
        replicas: 2,
        ready,
        labels: { tier },
        annotations: { note },
        podSpec,
      });
      const spec = { size: args.length, colours: { main: note, others: args } };
      const made = [own, resource('example.com/v1', 'Database', `db-${i}`, { spec })];
      return [isApplied ? made.map(appliedByKubectl) : made, others, configMap(`settings-${i}`, { note, ...env })];
    };
    const reading = "reads: ['ConfigMap'],";
    const policies = [
      { 'policies/a.yaml': [retain({ match: { labels: 'tier=database' } }), agent()] },
      { 'policies/b.yaml': [tolerate(undefined, { runningPods: true, match: { labels: 'tier=web' } })] },
      { 'policies/c.yaml': [CONFIG, { name: 'risks', rule: 'storageRisks' }] },
      scripted(
        'colour',
        "const one = pod.containers[0].env.find(({ name }) => name === 'COLOUR'); if (one?.value === 'red') one.value = 'teal';",
      ),
      scripted('mode', "for (const one of pod.containers[0].env) if (one.name === 'MODE') one.value = 'red';"),
      scripted('flag', "if (!pod.containers[0].args.includes('--fast')) pod.containers[0].args.push('--fast');"),
      scripted(
        'copy',
        "object.metadata.annotations = { ...object.metadata.annotations, copy: cluster.list('ConfigMap')[0].data.note };",
        reading,
      ),
      scripted(
        'editor',
        "const map = cluster.get('ConfigMap', 'settings-1', 'default'); if (map) context.edit(map).data.added = 'yes';",
        reading,
      ),
      forCustom(
        "if (spec.colours.main === 'red') spec.colours.others = [...spec.colours.others.filter((one) => one !== 'x'), 'x'];",
      ),
      { 'trueup.yaml': { takeOver: [{}], rollout: { maxWorkloads: 1 } } },
    ];

    const property = fc.asyncProperty(
      fc.array(workload, { minLength: 1, maxLength: 3 }),
      fc.subarray(policies),
      async (workloads, files) => {
        const project = new TestProject(Object.assign({ 'policies/none.yaml': [] }, ...files));
        let state = workloads.flatMap(objectsOf).flat();
        for (const _ of ['first', 'synced']) {
          await snapshot(project, state);
          expect(await project.plan()).toEqual(await project.plan(...FROM_EXPORT));
          await project.synth();
          await project.succeed('synth', '--check');
          await project.succeed('synth', '--check', ...FROM_EXPORT);
          state = synced(project, state);
        }
        project.remove();
      },
    );
    await fc.assert(property, runs(30));
  },
  30 * 60_000,
);

describe('the digests of a ConfigMap', () => {
  const root = configMap('kube-root-ca.crt', {});
  const user = statefulSet('db', { podSpec: mounting('settings') });
  const settings = (password, uid) =>
    edited(configMap('settings', { login: password }), ({ metadata }) => Object.assign(metadata, uid && { uid }));
  const restartsOf = async (project) => (await project.plan()).changes.reduce((sum, { restarts }) => sum + restarts, 0);

  it.each([
    ['the hash key', 'key', []],
    ["the uid of its namespace's own ConfigMap", undefined, [root]],
    ['its own uid', undefined, []],
  ])('are keyed by %s, which is stored nowhere, and still tell a change', async (_, key, more) => {
    const project = newProject().policies(CONFIG);
    project.env.TRUEUP_HASH_KEY = key;
    const saved = await snapshot(project, user, settings(WORD), more);
    await project.synth();
    const plain = createHash('sha256').update(WORD).digest('hex').slice(0, 16);
    for (const secret of [WORD, plain, root.metadata.uid, settings(WORD).metadata.uid])
      expect(saved + JSON.stringify(project.files())).not.toContain(secret);
    expect(saved).toMatch(/fnv32\\": \\"<left out/);

    const running = synced(project, user);
    await snapshot(project, running, settings(WORD), more);
    expect(await restartsOf(project)).toBe(0);
    await snapshot(project, running, settings('other', 'made-anew'), more);
    expect(await restartsOf(project)).toBe(3);
  });

  it('do not have their key beside them, even if a policy copies all metadata', async () => {
    const copying =
      "export default { name: 'copy', match: { kinds: ['ConfigMap'] }, check({ metadata }) { structuredClone(metadata); } };";
    const project = newProject({ 'policies/copy.ts': copying }).policies(CONFIG);
    expect(await snapshot(project, user, settings(WORD), root)).not.toContain(root.metadata.uid);
  });

  it('of 0.1.0 are replaced, and nothing rolls', async () => {
    const project = writtenInFormat1('config');
    expect((await project.plan()).changes).toMatchObject([{ restarts: 0 }, { restarts: 0 }]);
    await project.synth();
    await project.succeed('synth', '--check', ...FROM_EXPORT);
    await project.succeed('snapshot', ...FROM_EXPORT);
    await project.succeed('synth', '--check');
  });
});

it('is taken before a StatefulSet that a policy creates exists', async () => {
  const made = {
    apiVersion: 'apps/v1',
    kind: 'StatefulSet',
    metadata: { name: 'made', namespace: 'default' },
    spec: statefulSet('made').spec,
  };
  const project = newProject({
    'policies/make.js': `export default { name: 'make', reads: ['StatefulSet'], create: () => [${JSON.stringify(made)}] };`,
    'export.json': listOf(statefulSet('db')),
  });
  await project.succeed('snapshot', '--state', 'export.json', '--cluster', 'prod');
  expect((await project.plan()).changes).toMatchObject([{ route: 'create' }]);
});
