import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { parse, stringify } from 'yaml';
import { canonical } from '../../../src/core/base/json.js';
import { boundClaim, configMap, resource, statefulSet } from '../../../src/engine/testing/index.js';
import { runs } from '../../support/arbitraries.ts';
import { application, appliedBy, databaseYaml, gitOpsProject, scripted } from '../../support/gitops.ts';
import { cloudNativePg } from '../../support/operated.ts';
import { kubeblocksComponent, mounting } from '../../support/operators.ts';
import { agent, CONTAINERS, podSpecOf, reasonsOf, tolerate } from '../../support/policies.ts';
import { listOf, newProject } from '../../support/project.ts';
import { edited, synced } from '../../support/sync.ts';

/** No pattern would take this for a password. */
const WORD = 'marmalade';
const LEFT_OUT = '<left out by trueup>';
const FROM_EXPORT = ['--state=raw.json', '--cluster=prod'];
const DB = 'spec.template.spec.containers[db]';
const KEY = 'the first of two keys';
const APP = application('shop', { path: 'apps' }, { namespace: 'default' });

async function snapshot(project, ...objects) {
  return project.write({ 'raw.json': listOf(objects) }).succeed('snapshot', ...FROM_EXPORT);
}

const withKey = (project, key) => Object.assign(project, { env: { ...project.env, TRUEUP_HASH_KEY: key } });
const written = (project) => JSON.stringify([project.files('snapshots'), project.files()]);
const withContainer = (fields, name = 'db') =>
  edited(statefulSet(name, { containers: CONTAINERS }), (copy) => Object.assign(podSpecOf(copy).containers[0], fields));
const withArgs = (...args) => withContainer({ args });
const setting = (set, more) => ({ name: 'text', rule: 'fields', match: { kinds: ['StatefulSet'] }, set, ...more });
const NEW_ARGS = ['--config=/etc/db.conf'];
const SET_ARGS = setting({ [`${DB}.args`]: NEW_ARGS });
const APPEND = scripted('tls', "if (!pod.containers[0].args.includes('--tls')) pod.containers[0].args.push('--tls');");

describe('a policy that replaces free text', () => {
  it('needs no key, settles, and notices a later change by hand', async () => {
    const project = newProject().policies(SET_ARGS);
    const db = withArgs('-a', WORD);
    expect((await snapshot(project, db)).stderr).toBe('');
    expect((await project.plan()).changes).toMatchObject([{ fields: [{ from: ['-a', LEFT_OUT], to: NEW_ARGS }] }]);
    await project.synth();
    expect(project.manifest('db').metadata.annotations['trueup/reviewed']).toMatch(/args\/0 =-a\n.*args\/1 \+\n/);
    expect(written(project)).not.toContain(WORD);

    const [running] = synced(project, db);
    await snapshot(project, running);
    expect(await project.plan()).toMatchObject({ changes: [], held: [], notEvaluated: [] });
    await project.succeed('synth', '--check');

    await snapshot(
      project,
      edited(running, (copy) => Object.assign(podSpecOf(copy).containers[0], { args: [WORD] })),
    );
    expect((await project.plan()).changes).toMatchObject([{ status: 'undone', fields: [{ from: [LEFT_OUT] }] }]);
    await project.synth();
    expect(written(project)).not.toContain(WORD);
  });

  it('writes the same bytes whatever the old text was, and however long', async () => {
    const outputs = [];
    for (const text of [WORD, 'another\u0007password', 'x'.repeat(5000)]) {
      const project = newProject().policies(SET_ARGS);
      await snapshot(project, withArgs(text));
      await project.synth(...FROM_EXPORT);
      outputs.push(written(project));
    }
    expect(new Set(outputs).size).toBe(1);
  });

  it('ties the manifest of an object without a generation to its version', async () => {
    const [, volume] = edited(boundClaim('data'), ([, { metadata, spec }]) => {
      metadata.resourceVersion = '7';
      spec.mountOptions = [`user=${WORD}`];
    });
    const reviewedFor = async (set) => {
      const project = newProject().policies(setting(set, { match: { kinds: ['PersistentVolume'] } }));
      await project.state(volume).synth();
      return project.manifest(volume.metadata.name).metadata.annotations['trueup/reviewed'];
    };
    expect(await reviewedFor({ 'spec.mountOptions': ['noatime'] })).toContain('/metadata/resourceVersion =7');
    expect(await reviewedFor({ 'metadata.labels.tier': 'database' })).not.toContain('resourceVersion');
  });

  it('leaves an object alone that has its computed value already', async () => {
    const project = newProject(scripted('host', "pod.containers[0].args = [object.metadata.name + '.example.org'];"));
    await snapshot(project, withArgs('db.example.org'));
    expect(await project.plan()).toMatchObject({ changes: [], notEvaluated: [] });
  });

  it('is not evaluated if it comes to write a value that the old text might be', async () => {
    const project = newProject().policies(SET_ARGS);
    await snapshot(project, withArgs(WORD));
    expect(await project.policies(setting({ [`${DB}.args`]: [WORD] })).plan()).toMatchObject({
      changes: [],
      notEvaluated: [{ message: expect.stringContaining('take a new snapshot') }],
    });
  });

  it.each([
    ['sets', setting({ [`${DB}.args[1]`]: 'from-a-file' }), ['-a', 'from-a-file']],
    ['removes', setting(undefined, { remove: [`${DB}.args[1]`] }), ['-a']],
  ])('does not read one entry of a list that it %s', async (_, policy, to) => {
    const project = newProject().policies(policy);
    await snapshot(project, withArgs('-a', WORD));
    expect((await project.plan()).changes).toMatchObject([{ fields: [{ to }] }]);
    expect(written(project)).not.toContain(WORD);
  });

  it.each(['5432', '512Mi', 'false', '16.4.1', '--max-connections=200', '$(POD_NAME)', '0 3 * * *'])(
    'shows the trivial value %s, and undoes to it',
    async (value) => {
      const project = newProject().policies(SET_ARGS);
      await snapshot(project, withArgs(value));
      expect((await project.plan()).changes[0].fields[0].from).toEqual([value]);
      await project.synth();
      await project.policies().succeed('undo', 'text');
      expect(podSpecOf(project.manifest('db')).containers[0].args).toEqual([value]);
    },
  );

  it('cannot be undone where no file in Git had the text, and says so', async () => {
    const project = newProject().policies(SET_ARGS);
    await snapshot(project, withArgs(WORD));
    await project.synth();
    await snapshot(project, synced(project, withArgs(WORD)));
    expect(await project.policies().plan('--undo=text')).toMatchObject({
      changes: [],
      held: [],
      findings: [{ message: expect.stringMatching(/args stays: .*no app's file in Git ever had it/) }],
    });
  });
});

describe('an undo that cannot have the old text', () => {
  const probe = (name, value) => ({ httpGet: { port: 80, httpHeaders: [{ name, value }] } });
  const FROM_SECRET = { secretKeyRef: { name: 'login', key: 'url' } };

  it('leaves the whole list, and undoes the rest', async () => {
    const project = newProject().policies(
      setting({
        [`${DB}.readinessProbe.httpGet.httpHeaders`]: [{ name: 'X-New', value: 'nothing' }],
        'spec.minReadySeconds': 9,
      }),
    );
    const db = edited(withContainer({ readinessProbe: probe('X-Old', WORD) }), ({ spec }) => {
      spec.minReadySeconds = 3;
    });
    await snapshot(project, db);
    await project.synth();
    await snapshot(project, synced(project, db));
    expect(await project.policies().plan('--undo=text')).toMatchObject({
      changes: [{ fields: [{ path: 'spec.minReadySeconds', to: 3 }] }],
      findings: [{ message: expect.stringContaining('httpHeaders stays') }],
    });
  });

  it("leaves the reference that has taken a value's place", async () => {
    const source = databaseYaml().replace(
      'postgres:16\n',
      `postgres:16\n          env: [{ name: URL, value: ${WORD} }]\n`,
    );
    const project = gitOpsProject({ 'apps/db.yaml': source }).policies(
      setting({ [`${DB}.env[URL].valueFrom`]: FROM_SECRET }, { remove: [`${DB}.env[URL].value`] }),
    );
    await project.state(APP, appliedBy(APP, [parse(source)])).synth();
    project.commit();
    const corrected = project.read('apps/db.yaml');
    project.state(APP, appliedBy(APP, [parse(corrected)])).policies();
    const { stdout } = await project.succeed('undo', 'text');
    expect(stdout).toMatch(/value stays: .*does not tell it for certain/s);
    expect(stdout).not.toContain('clone');
    expect(project.read('apps/db.yaml')).toBe(corrected);
  });
});

describe('without a key', () => {
  it("an annotation of an operator's pods is replaced, and neither it nor its neighbour is stored", async () => {
    const annotations = { note: WORD, remark: `see ${WORD}` };
    const state = cloudNativePg({ spec: { inheritedMetadata: { annotations } } });
    const project = newProject().policies(
      setting({ 'spec.template.metadata.annotations.note': 'reviewed' }),
      tolerate(),
    );
    await snapshot(project, state);
    const plan = await project.plan();
    expect(plan).toEqual({ ...(await project.plan(...FROM_EXPORT)), held: [] });
    await project.synth();
    expect(project.manifest('orders').spec.inheritedMetadata.annotations).toEqual({ note: 'reviewed' });
    expect(written(project) + JSON.stringify(plan)).not.toContain(WORD);
  });

  it('the built-in rules read the annotations of several words that programs keep', async () => {
    const annotations = {
      'config.kubeblocks.io/configuration-revision': '4',
      'config.kubeblocks.io/revision-reconcile-phase-4': '{"message":"phase: created"}',
    };
    const labels = { 'config.kubeblocks.io/config-hash': 'old' };
    const project = newProject().policies(
      { name: 'kubeblocks', rule: 'kubeblocksConfigRollout' },
      { name: 'config', rule: 'configRollout', match: { kinds: ['StatefulSet'] } },
    );
    const { stderr } = await snapshot(
      project,
      Object.values(kubeblocksComponent('0.9', { baseline: 'old', labels, annotations })),
      statefulSet('db', {
        podSpec: mounting('settings'),
        annotations: { 'configmap.reloader.stakater.com/reload': 'settings, others' },
      }),
    );
    expect(stderr).toBe('');
    expect(await project.plan()).toMatchObject({ notEvaluated: [], changes: [{ object: { name: 'ledger-main' } }] });
  });
});

describe('a policy that reads private text', () => {
  const READER = scripted('long', "if (pod.containers[0].args.at(-1).length > 8) context.report('It is long.');");
  const snapshotted = async (key, ...args) => {
    const project = withKey(newProject(READER), key);
    project.warnings = (await snapshot(project, withArgs(...args), withContainer({ args }, 'twin'))).stderr;
    return project;
  };
  const encryptedIn = (project) => written(project).match(/encrypted:[\w-]+/g);

  it('finds it encrypted, in the same bytes each time, which tell neither its length nor its twin', async () => {
    const [project, again, longer, other] = await Promise.all([
      snapshotted(KEY, WORD),
      snapshotted(KEY, WORD),
      snapshotted(KEY, `${WORD}-and-more`),
      snapshotted('another of two keys', WORD),
    ]);
    expect((await project.plan()).findings).toHaveLength(2);
    expect(written(project)).not.toContain(WORD);
    expect(written(again)).toBe(written(project));
    const all = [project, longer, other].flatMap(encryptedIn);
    expect([new Set(all).size, new Set(all.map(({ length }) => length)).size]).toEqual([6, 1]);
  });

  it.each([
    ['was taken without a key', undefined, KEY, /taken without a key; set TRUEUP_HASH_KEY .* or use --live/],
    ['was taken with a short key', 'x', 'x', /at least 16 random characters .openssl rand -hex 32/],
    ['is read without one', KEY, undefined, /has encrypted; set TRUEUP_HASH_KEY, or use --live/],
    ['is read with another', KEY, 'another of two keys', /does not decrypt.*--live/],
  ])('is not evaluated if the snapshot %s', async (_, first, second, message) => {
    const project = withKey(await snapshotted(first, WORD), second);
    expect(project.warnings).toMatch(first === KEY ? /^$/ : /policy long .*TRUEUP_HASH_KEY.*--live/);
    expect(written(project)).not.toContain(WORD);
    expect(await project.plan()).toMatchObject({ findings: [], notEvaluated: [{ policy: 'long' }] });
    expect((await project.plan()).notEvaluated[0].message).toMatch(message);
    expect((await project.plan(...FROM_EXPORT)).findings).toHaveLength(2);
  });

  it.each([
    ['edited', (own) => `${own.slice(0, 40)}${own[40] === 'A' ? 'B' : 'A'}${own.slice(41)}`],
    ['cut short', (own) => own.slice(0, 14)],
    ['taken from another object', (_, other) => other],
  ])('is not evaluated if the text is %s', async (_, change) => {
    const project = await snapshotted(KEY, WORD);
    const [file, [own, other]] = ['snapshots/prod/default/statefulset.snapshot.json', encryptedIn(project)];
    project.write({ [file]: project.read(file).replace(own, change(own, other)) });
    expect((await project.plan()).notEvaluated[0].message).toContain('does not decrypt');
  });

  it.each(['8080', 'It is long'])('needs no key for %s, which is trivial or in the policy', async (value) => {
    const project = await snapshotted(undefined, value);
    expect([project.warnings, (await project.plan()).notEvaluated]).toEqual(['', []]);
  });

  it('keeps its output in a check without the key, before the sync and after', async () => {
    const project = newProject(
      scripted('size', "pod.containers[0].command = ['--buffer=' + pod.containers[0].args[0].length + 'pages'];"),
    ).policies(agent());
    let state = [withArgs(WORD)];
    for (const _ of ['pending', 'synced']) {
      await snapshot(withKey(project, KEY), state);
      await project.synth();
      expect(podSpecOf(project.manifest('db')).containers[0].command).toEqual(['--buffer=9pages']);
      await withKey(project, undefined).succeed('synth', '--check');
      state = synced(project, state);
    }
  });

  it.each([
    ['all of it', "context.report('It has ' + text + '.')", `It has ${LEFT_OUT}.`],
    ['a part', "context.report('It has ' + text.split('/')[1].slice(0, 6) + '.')", `It has ${LEFT_OUT}.`],
    ['it in capitals', "context.report('It has ' + text.toUpperCase() + '.')", `It has ${LEFT_OUT}.`],
    [
      'a name in capitals',
      "context.report('It is ' + object.metadata.namespace.toUpperCase() + '.')",
      'It is DEFAULT.',
    ],
    ['only a name that is in it', "context.report('It is ' + object.metadata.namespace + '.')", 'It is default.'],
  ])('is kept from quoting %s', async (_, statement, message) => {
    const project = newProject(scripted('say', `const [text] = pod.containers[0].args; ${statement};`));
    expect((await project.state(withArgs(`sqlplus system/${WORD}@default`)).plan()).findings).toMatchObject([
      { message },
    ]);
  });

  it('does not show it in an error', async () => {
    const project = newProject(scripted('parse', 'JSON.parse(pod.containers[0].args[0]);')).state(withArgs(WORD));
    const { code, stderr } = await project.trueup('plan');
    expect([code, stderr.includes(LEFT_OUT), stderr.includes(WORD)]).toEqual([2, true, false]);
  });
});

describe('a manifest that would repeat private text', () => {
  it.each([
    ['an appended arg', APPEND],
    ['an edited one', scripted('edit', "const { args } = pod.containers[0]; args[1] = args[1].replace(/^m/, 'M');")],
    ['a label', scripted('label', 'object.metadata.labels.copy = pod.containers[0].args[1];')],
    ["a label's key", scripted('copy', "object.metadata.labels[pod.containers[0].args[1]] = 'x';")],
    ['a key inside a field', scripted('copy', "pod.nodeSelector = { [pod.containers[0].args[1]]: 'x' };")],
    [
      "a variable's name",
      scripted('copy', "pod.containers[0].env = [{ name: pod.containers[0].args[1], value: 'x' }];"),
    ],
    ['a copy in capitals', scripted('copy', 'object.metadata.labels.copy = pod.containers[0].args[1].toUpperCase();')],
    ['a list that is moved unread', scripted('move', 'pod.containers[1].args = pod.containers[0].args;')],
  ])('is held, for %s', async (_, files) => {
    const project = withKey(newProject(files), KEY);
    await snapshot(project, withArgs('-a', WORD));
    const plan = await project.plan();
    expect(reasonsOf(plan)).toEqual({ db: 'credential' });
    expect(plan).toEqual(await project.plan(...FROM_EXPORT));
    await project.synth();
    expect((written(project) + JSON.stringify(plan)).toLowerCase()).not.toContain(WORD.slice(1));
    expect(plan.held[0].message).toContain('Then take a new snapshot.');
  });

  it.each([
    ['trivial', '8080', {}],
    ['spelt out', WORD, { 'policies/note.yaml': `# ${WORD} is harmless.\n${stringify([agent('1.0')])}` }],
    ['taken over', WORD, { 'trueup.yaml': { takeOver: [{}] } }],
  ])('is written if that is %s', async (_, text, files) => {
    const project = withKey(newProject({ ...APPEND, ...files }), KEY);
    await snapshot(project, withArgs('-a', text));
    await project.synth();
    expect(podSpecOf(project.manifest('db')).containers[0].args).toEqual(['-a', text, '--tls']);
  });

  it("is held for a neighbour in a custom resource's list, and takeOver then needs no key", async () => {
    const members = (settings) => [{ name: 'main', size: 1, role: 'primary', settings }];
    const database = (name, settings) =>
      resource('example.com/v1', 'Database', name, { spec: { members: members(settings) } });
    const state = [database('plain', 'fast'), database('wordy', `login ${WORD}`)];
    const project = newProject().policies(
      setting({ 'spec.members[main].size': 3 }, { match: { kinds: ['Database.example.com'] } }),
    );
    await snapshot(project, state);
    expect(reasonsOf(await project.plan())).toEqual({ wordy: 'credential' });
    await project.synth();
    expect(project.manifest('plain').spec.members).toEqual([{ ...members('fast')[0], size: 3 }]);
    expect(written(project)).not.toContain(WORD);

    await snapshot(project.write({ 'trueup.yaml': { takeOver: [{}] } }), state);
    await project.synth();
    expect(project.manifest('wordy').spec.members[0].settings).toBe(`login ${WORD}`);
  });

  it('is held for a field of ours that someone has set since, and that no policy wants any more', async () => {
    const project = newProject().policies(SET_ARGS, agent());
    await snapshot(project, withArgs('-v'));
    await project.synth();
    const [running] = synced(project, withArgs('-v'));
    podSpecOf(running).containers[0].args = [WORD];
    await snapshot(project.policies(agent('3.0')), running);
    for (const flags of [[], FROM_EXPORT]) {
      expect(reasonsOf(await project.plan(...flags))).toEqual({ db: 'credential' });
      await project.synth(...flags);
      expect(written(project)).not.toContain(WORD);
    }
  });
});

describe("a custom resource's free text", () => {
  const PIN = 918273645;
  const database = (spec) => resource('example.com/v1', 'Database', 'db', { spec });
  const withUser = (fields) =>
    database({
      users: [
        { name: 'bob', role: 'read' },
        { name: 'ann', ...fields },
      ],
    });
  const custom = (set) => setting(set, { match: { kinds: ['Database.example.com'] } });
  const PROMOTE = custom({ 'spec.users[bob].role': 'writer' });
  const hasNo = (text, project, ...more) => expect(written(project) + JSON.stringify(more)).not.toContain(String(text));

  it.each([
    [WORD, { login: WORD }],
    [WORD, { config: { 's3.access': WORD } }],
    [PIN, { code: PIN }],
  ])('%s in another entry holds a manifest, until it is spelt out or taken over', async (text, fields) => {
    const project = newProject().policies(PROMOTE);
    await snapshot(project, withUser(fields));
    const plan = await project.plan();
    expect([reasonsOf(plan), plan]).toEqual([{ db: 'credential' }, await project.plan(...FROM_EXPORT)]);
    await project.synth();
    hasNo(text, project, plan);

    const consents = [
      { 'policies/policies.yaml': `# ${text}\n${stringify([PROMOTE])}` },
      { 'trueup.yaml': { takeOver: [{}] } },
    ];
    for (const consent of consents) {
      const other = newProject().policies(PROMOTE).write(consent);
      await snapshot(other, withUser(fields));
      await other.synth();
      expect(other.manifest('db').spec.users[1]).toEqual({ name: 'ann', ...fields });
    }
  });

  it('holds nothing for names, choices and amounts', async () => {
    const user = withUser({
      role: 'primary',
      config: { 'node.roles': ['master', 'ingest'], 'log.format': 'logfmt', retentionBytes: 1073741824 },
      passwordSecretRef: { name: 'logins', key: 'ann-login' },
      securityContext: { runAsUser: 1000660000 },
      storageClassName: 'standard',
    });
    const project = newProject().policies(PROMOTE);
    await snapshot(project, user);
    await project.synth();
    expect(project.manifest('db').spec.users[1]).toEqual(user.spec.users[1]);
  });

  it("stays in an app's file that is edited, which needs no key", async () => {
    const { spec } = withUser({ login: WORD, code: PIN });
    const source = { apiVersion: 'example.com/v1', kind: 'Database', metadata: { name: 'db' }, spec };
    const project = gitOpsProject({ 'apps/db.yaml': source }).policies(PROMOTE);
    for (const _ of ['first', 'synced']) {
      await snapshot(project, APP, appliedBy(APP, [parse(project.read('apps/db.yaml'))]));
      const plan = await project.plan();
      expect(plan).toMatchObject({ held: [], notEvaluated: [] });
      await project.synth();
      await project.succeed('synth', '--check');
      for (const text of [WORD, PIN]) hasNo(text, project, plan);
    }
    expect(parse(project.read('apps/db.yaml')).spec.users).toEqual([{ name: 'bob', role: 'writer' }, spec.users[1]]);
  });

  it.each([1, 123456789])('is not stored or shown if it is a long number that %i replaces', async (value) => {
    const db = database({ env: [{ name: 'PIN', value: PIN }], pin: PIN });
    const project = newProject().policies(custom({ 'spec.pin': value, 'spec.env[PIN].value': value }));
    await snapshot(project, db);
    const plan = await project.plan();
    expect(plan).toEqual(await project.plan(...FROM_EXPORT));
    await project.synth();
    expect(project.manifest('db').spec).toEqual({ pin: value, env: [{ name: 'PIN', value }] });
    hasNo(PIN, project, plan);
    await snapshot(project, synced(project, db));
    expect(await project.plan()).toMatchObject({ changes: [], held: [], notEvaluated: [] });
  });
});

describe("in an app's file", () => {
  const sourceWith = (text) =>
    databaseYaml().replace('postgres:16\n', `postgres:16\n          args:\n            - -a\n            - ${text}\n`);
  const sync = (project) => snapshot(project, APP, appliedBy(APP, [parse(project.read('apps/db.yaml'))]));
  const merge = async (project, ...command) => {
    const { stdout } = await project.succeed(...command);
    await project.succeed('synth', '--check');
    const before = written(project);
    project.commit();
    await sync(project);
    expect(await project.plan()).toMatchObject({ changes: [], held: [], notEvaluated: [] });
    expect(before + written(project) + stdout).not.toContain(WORD);
  };
  const corrected = async (files) => {
    const project = withKey(
      gitOpsProject({ 'apps/db.yaml': sourceWith(WORD), '.gitignore': 'raw.json\n', ...files }),
      KEY,
    );
    project.commit();
    await sync(project);
    await merge(project, 'synth');
    return project;
  };

  it("an undo finds replaced text in Git's history, behind later edits and the policy's earlier values", async () => {
    const project = await corrected({ 'policies/policies.yaml': [SET_ARGS] });
    await merge(project.policies(setting({ [`${DB}.args`]: ['--config=/etc/other.conf'] })), 'synth');
    project.write({ 'apps/db.yaml': `# Ours.\n${project.read('apps/db.yaml')}` }).commit();
    await merge(project.policies(), 'undo', 'text');
    expect(project.read('apps/db.yaml')).toMatch(/^# Ours/);
    expect(parse(project.read('apps/db.yaml'))).toEqual(parse(sourceWith(WORD)));
  });

  it('an undo says that it cannot in a clone without history, and a later one with history still can', async () => {
    const project = await corrected({ 'policies/policies.yaml': [SET_ARGS] });
    project.policies().write({ '.git/shallow': `${project.commit()}\n` });
    expect((await project.succeed('undo', 'text')).stdout).toMatch(/args stays: .*the whole history/s);
    expect(project.read('apps/db.yaml')).toContain(NEW_ARGS[0]);
    await merge(project.write({ '.git/shallow': null }), 'undo', 'text');
    expect(project.read('apps/db.yaml')).toBe(sourceWith(WORD));
  });

  it('an arg is appended and taken back, and only the file has the others', async () => {
    const project = await corrected(APPEND);
    expect(podSpecOf(parse(project.read('apps/db.yaml'))).containers[0].args).toEqual(['-a', WORD, '--tls']);
    await merge(project.write({ policies: null }), 'undo', 'tls');
    expect(project.read('apps/db.yaml')).toBe(sourceWith(WORD));
  });

  it.each([
    ['beside an appended arg', APPEND, 'tls', WORD],
    ['in the place of ours', { 'policies/policies.yaml': [SET_ARGS] }, 'text', NEW_ARGS[0]],
  ])('an undo leaves a password that its owner has set since, %s', async (_, files, name, old) => {
    const project = await corrected(files);
    const rotated = project.read('apps/db.yaml').replace(old, 'tangerine');
    project.write({ 'apps/db.yaml': rotated, policies: null }).commit();
    expect((await project.succeed('undo', name)).stdout).toContain('someone has changed it since');
    expect(project.read('apps/db.yaml')).toBe(rotated);
  });

  const extending = (suffix) =>
    scripted('more', `const { args } = pod.containers[0]; if (!args[1].includes('${suffix}')) args[1] += '${suffix}';`);

  it('what a policy has added to a text is taken back, in two steps too', async () => {
    const project = await corrected(extending(',safe'));
    await merge(project.write(extending(',sound')), 'synth');
    expect(project.read('apps/db.yaml')).toContain(`${WORD},safe,sound`);
    await merge(project.write({ policies: null }), 'undo', 'more');
    expect(project.read('apps/db.yaml')).toBe(sourceWith(WORD));
    expect((await project.plan()).findings).toEqual([]);
  });

  it.each([
    ['added to it since', `${WORD},safe,theirs`],
    ['changed the password since', 'tangerine,safe'],
  ])('such a text stays if its owner has %s', async (_, text) => {
    const project = await corrected(extending(',safe'));
    project.write({ 'apps/db.yaml': sourceWith(text), policies: null }).commit();
    expect((await project.succeed('undo', 'more')).stdout).toContain('args stays');
    expect(project.read('apps/db.yaml')).toBe(sourceWith(text));
  });

  it('a record with text that the policy spells out settles', async () => {
    const project = gitOpsProject({
      'apps/db.yaml': sourceWith(WORD),
      ...scripted('tls', `if (pod.containers[0].args.at(-1) === '${WORD}') pod.containers[0].args.push('--tls');`),
    });
    await project.state(APP, appliedBy(APP, [parse(sourceWith(WORD))])).synth();
    await project.succeed('synth', '--check');
    expect(project.read('apps/db.yaml')).toContain('--tls');
  });

  it.each([
    ['an appended arg', APPEND, 'tls'],
    ['a longer one', extending(',safe'), 'more'],
  ])('the text that 0.2.0 has recorded beside %s leaves, and the undo still works', async (_, files, name) => {
    const project = await corrected(files);
    const file = 'manifests/prod/record/default/statefulset_db.json';
    const record = JSON.parse(project.read(file));
    const [from, to] = [['-a', WORD], podSpecOf(parse(project.read('apps/db.yaml'))).containers[0].args];
    Object.assign(record.fields[0], { value: to, was: { value: from } });
    Object.assign(record.reversals[0], { from, to, file: undefined, added: undefined });
    await sync(project.write({ [file]: JSON.stringify(record) }));
    expect(JSON.stringify(project.files('snapshots'))).not.toContain(WORD);
    await merge(project, 'synth');
    await merge(project.write({ policies: null }), 'undo', name);
    expect(project.read('apps/db.yaml')).toBe(sourceWith(WORD));
  });

  it('text from another object is held', async () => {
    const body = "pod.containers[0].command = [cluster.get('ConfigMap', 'settings', 'default').data.login];";
    const project = gitOpsProject({
      'apps/db.yaml': databaseYaml(),
      ...scripted('copy', body, "reads: ['ConfigMap'],"),
    });
    project.state(APP, appliedBy(APP, [parse(databaseYaml())]), configMap('settings', { login: WORD }));
    expect(reasonsOf(await project.plan())).toEqual({ db: 'credential' });
  });
});

describe('what 0.2.0 wrote', () => {
  const earlier = () =>
    newProject(JSON.parse(readFileSync(new URL('../../support/format-2/free-text.json', import.meta.url), 'utf8')));
  const having = (project, pattern) =>
    Object.entries({ ...project.files('snapshots'), ...project.files() }).flatMap(([file, text]) =>
      pattern.test(text) ? [file] : [],
    );

  it('opens without a key, and loses its old text but for the only copy that an undo has', async () => {
    const project = earlier();
    const { revision } = JSON.parse(project.read('manifests/prod/record/shop/statefulset_bare.json'));
    expect(await project.plan()).toMatchObject({
      changes: [{ status: 'pending' }, { status: 'pending' }],
      findings: [{ policy: 'colour' }, { policy: 'colour' }],
    });
    expect(JSON.stringify(await project.plan())).not.toContain(WORD);
    await withKey(project, KEY).succeed('snapshot', ...FROM_EXPORT);
    await project.synth();
    await project.succeed('synth', '--check');
    expect(project.manifest('bare').metadata.annotations['trueup/revision']).toBe(revision);
    expect(having(project, /marmalade|vermilion/)).toEqual(['prod/record/shop/statefulset_bare.json']);
  });

  it('is undone from its record', async () => {
    const project = earlier().write({ 'policies/args.yaml': null });
    await project.succeed('undo', 'args');
    expect(podSpecOf(project.manifest('bare')).containers[0].args).toEqual(['-a', 'marmalade-bare']);
    expect(project.read('apps/db.yaml')).toContain('marmalade-deployed');
  });

  it("is undone from Git's history once the record has lost the text", async () => {
    const project = earlier();
    const corrected = project.read('apps/db.yaml');
    const original = edited(parse(corrected), (copy) => {
      podSpecOf(copy).containers[0].args = ['-a', 'marmalade-deployed'];
    });
    project.write({ 'apps/db.yaml': original }).commit();
    await project.write({ 'apps/db.yaml': corrected }).synth();
    project.commit();
    await project.write({ 'policies/args.yaml': null }).succeed('undo', 'args');
    expect(parse(project.read('apps/db.yaml'))).toEqual(original);
  });

  it('has put old text in an annotation of the cluster, which a snapshot leaves out', async () => {
    const project = withKey(earlier(), KEY);
    const running = synced(project, JSON.parse(project.read('raw.json')).items);
    expect(JSON.stringify(running)).toContain('=marmalade-bare');
    await snapshot(project, running);
    expect(JSON.stringify(project.files('snapshots'))).not.toContain(WORD);
  });
});

it(
  'no file and no output has a text of the cluster, whatever policies replace, read, copy or say',
  async () => {
    const FORMS = [
      (text) => text,
      (text) => `sqlplus system/${text}@host`,
      (text) => `db.auth("root", "${text}")`,
      (text) => `KafkaServer {\n  user_admin="${text}";\n};`,
      (text) => `rabbitmqctl add_user app ${text}`,
    ];
    const stateOf = (plant) => {
      const container = () => ({
        command: [plant()],
        args: ['-a', plant()],
        env: ['COLOUR', 'MODE'].map((name) => ({ name, value: plant() })),
        livenessProbe: { exec: { command: ['sh', '-c', plant()] } },
        readinessProbe: { httpGet: { port: 80, path: plant(), httpHeaders: [{ name: 'X', value: plant() }] } },
        lifecycle: { preStop: { exec: { command: [plant()] } } },
      });
      const [source, bare] = [parse(databaseYaml('deployed')), statefulSet('bare', { containers: CONTAINERS })];
      for (const one of [source, bare]) {
        Object.assign(podSpecOf(one).containers[0], container());
        one.metadata.annotations = { note: plant(), remark: `see ${plant()}` };
        one.spec.template.metadata.annotations = { note: plant() };
      }
      const spec = { motto: plant(), users: { admin: plant() }, members: [{ name: 'main', size: 1, args: [plant()] }] };
      const others = [
        bare,
        configMap('settings', { 'jaas.conf': plant(), 'init.sh': plant() }),
        resource('example.com/v1', 'Database', 'db', { spec }),
        resource('monitoring.coreos.com/v1', 'Prometheus', 'main', {
          spec: { podMetadata: { annotations: { note: plant(), remark: `see ${plant()}` } }, externalUrl: plant() },
        }),
      ];
      return { source, others };
    };
    const yaml = (name, set, kinds = ['StatefulSet'], more = {}) => ({
      [`policies/${name}.yaml`]: [{ name, rule: 'fields', match: { kinds }, set, ...more }],
    });
    const script = (name, body) =>
      scripted(name, `const [db] = pod.containers; if (db.name !== 'db') return; ${body}`, "reads: ['ConfigMap'],");
    const SETTINGS = "cluster.get('ConfigMap', 'settings', 'default')";
    const policies = [
      { 'policies/rules.yaml': [agent(), tolerate()] },
      yaml('probe', {
        [`${DB}.livenessProbe.exec.command`]: ['/health-check'],
        [`${DB}.env[COLOUR].value`]: 'turquoise',
      }),
      yaml('notes', { 'metadata.annotations.note': 'reviewed', 'spec.template.metadata.annotations.note': 'reviewed' }),
      yaml('hook', undefined, undefined, { remove: [`${DB}.lifecycle`, `${DB}.readinessProbe`] }),
      yaml('config', { 'data["init.sh"]': 'echo ready' }, ['ConfigMap']),
      yaml('custom', { 'spec.motto': 'steady', 'spec.users': { admin: 'nobody' } }, ['Database.example.com']),
      yaml('member', { 'spec.members[main].size': 3 }, ['Database.example.com']),
      script('command', "db.command = ['/start-' + object.metadata.name];"),
      script('append', "if (!db.args.includes('--tls')) db.args.push('--tls');"),
      script('edit', "const mode = db.env[1]; if (!mode.value.endsWith('!')) mode.value += '!';"),
      script('copy', `object.metadata.annotations.copy = ${SETTINGS}.data['jaas.conf'];`),
      script('say', `context.report(JSON.stringify([db, object.metadata.annotations.remark, ${SETTINGS}.data]));`),
      script('note', "object.spec.minReadySeconds = 5; context.note('It runs ' + db.args.join(' '));"),
      script('hold', "pod.priorityClassName = 'high'; context.hold(db.env[1].value);"),
    ];

    const property = fc.asyncProperty(
      fc.infiniteStream(fc.constantFrom(...FORMS)),
      fc.subarray(policies, { minLength: 1 }),
      fc.constantFrom(KEY, undefined),
      async (forms, files, key) => {
        const markers = [];
        const plant = () => {
          markers.push(`zq${createHash('sha1').update(String(markers.length)).digest('hex').slice(0, 8)}`);
          return forms.next().value(markers.at(-1));
        };
        let { source, others } = stateOf(plant);
        const project = withKey(gitOpsProject(Object.assign({ 'apps/db.yaml': source }, ...files)), key);
        project.commit();
        const seen = [];
        const run = async (...args) => {
          const { stdout, stderr } = await project.succeed(...args);
          seen.push(stdout, stderr, written(project));
          return stdout;
        };
        for (const _ of ['first', 'synced']) {
          project.write({ 'raw.json': canonical(listOf(APP, appliedBy(APP, [source]), others)) });
          await run('snapshot', ...FROM_EXPORT);
          const plan = await run('plan', '--format=json');
          const isWhole = JSON.parse(plan).clusters[0].notEvaluated.every(({ message }) => !message.includes('KEY'));
          if (isWhole && !plan.includes('not-in-snapshot'))
            expect(JSON.parse(await run('plan', '--format=json', ...FROM_EXPORT))).toEqual(JSON.parse(plan));
          else expect(key).toBeUndefined();
          for (const format of ['text', 'markdown', 'sarif', 'junit'])
            await run('plan', `--format=${format}`, ...FROM_EXPORT);
          for (const name of ['bare', 'deployed'])
            await run('explain', `StatefulSet/default/${name}`, '--format=json', ...FROM_EXPORT);
          await run('synth', ...FROM_EXPORT);
          if (key) await run('synth', '--check');
          project.commit();
          [source, others] = [parse(project.read('apps/db.yaml')), synced(project, others)];
        }
        const names = Object.keys(project.files('policies'))
          .map((file) => file.split('.')[0])
          .filter((name) => JSON.stringify(project.files()).includes(`\\"${name}\\"`));
        project.write({ policies: null });
        if (names.length > 0) await run('undo', ...names);
        const all = seen.join();
        expect(markers.filter((marker) => all.includes(marker))).toEqual([]);
        project.remove();
      },
    );
    await fc.assert(property, runs(15));
  },
  30 * 60_000,
);
