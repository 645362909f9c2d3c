import { describe, expect, it } from 'vitest';
import { readKubernetesYaml } from '../../src/core/kube/read-yaml.js';
import { database, resource, statefulSet } from '../../src/engine/testing/index.js';
import { application, appliedBy, databaseYaml, gitOpsProject, scripted } from '../support/gitops.ts';
import { elasticsearch, storageClass } from '../support/operated.ts';
import {
  agent,
  agentImageOf,
  CONTAINERS,
  DEDICATED,
  MAINTENANCE,
  namesOf,
  podSpecOf,
  retain,
  SPOT,
  tolerate,
} from '../support/policies.ts';
import { newProject } from '../support/project.ts';
import { edited, synced } from '../support/sync.ts';

const OLD_IMAGE = CONTAINERS.agent;
const db = statefulSet('db', { containers: CONTAINERS, tolerations: [DEDICATED] });
const messagesOf = ({ findings }) => findings.map(({ message }) => message);
const withAgent = (object, image) => edited(object, (copy) => Object.assign(podSpecOf(copy).containers[1], { image }));

/** A project whose state shows the policies, run by run. */
async function corrected(state, ...runs) {
  const project = newProject().state(state);
  project.live = [state].flat(9);
  project.sync = () => {
    project.live = synced(project, project.live);
    return project.state(project.live);
  };
  for (const policies of runs) {
    await project.policies(...policies).synth();
    project.sync();
  }
  return project;
}

describe('in a manifest', () => {
  it('gives a volume its Retain back, even if an earlier version of the policy had set that', async () => {
    const project = await corrected(database('db'), [retain()]);
    await project.policies(retain({ policy: 'Delete', allowDelete: true })).synth();
    await project.succeed('synth', '--check');
    const { changes } = await project.sync().policies().plan('--undo', 'retain');
    expect(changes.map(({ fields }) => fields[0].to)).toEqual(['Retain', 'Retain', 'Retain']);
  });

  it('writes back what was there before the first change, and leaves once the state shows that', async () => {
    const project = await corrected(db, [agent()], [agent('3.0')], []);
    expect(project.manifests()).toEqual({});
    expect((await project.plan('--undo', 'agent')).changes).toMatchObject([
      { restarts: 3, status: 'new', notes: ['It undoes agent.'], fields: [{ to: OLD_IMAGE }] },
    ]);
    await project.succeed('undo', 'agent');
    await project.succeed('synth', '--check');
    expect(agentImageOf(project.manifest('db'))).toBe(OLD_IMAGE);
    await project.sync().synth();
    await project.succeed('synth', '--check');
    expect(project.manifests()).toEqual({});
    expect(await project.plan('--undo', 'agent')).toMatchObject({ changes: [], findings: [] });
  });

  it("gives an image back to its owner, so that no policy lowers it as if it were trueup's", async () => {
    const project = await corrected(db, [agent()]);
    await project.policies().succeed('undo', 'agent');
    await project.sync().synth();
    expect((await project.policies(agent('0.9')).plan()).held).toMatchObject([{ reason: 'downgrade' }]);

    await project.policies(agent('3.0')).synth();
    expect(await project.sync().policies(agent('2.0')).plan()).toMatchObject({ held: [], changes: [{}] });
  });

  it('keeps its manifest on a state from before the correction', async () => {
    const project = newProject().state(db).policies(agent());
    await project.synth();
    await project.policies().succeed('undo', 'agent');
    await project.synth();
    expect(agentImageOf(project.manifest('db'))).toBe(OLD_IMAGE);
  });

  it("takes back only that policy's tolerations", async () => {
    const swap = { name: 'swap', rule: 'tolerations', add: [MAINTENANCE], remove: [DEDICATED] };
    const project = await corrected(db, [swap, tolerate(SPOT)]);
    await project.policies(tolerate(SPOT)).succeed('undo', 'swap');
    expect(podSpecOf(project.manifest('db')).tolerations).toEqual([SPOT, DEDICATED]);
  });

  it('takes away a field that was not there', async () => {
    const high = { name: 'high', rule: 'fields', set: { 'spec.template.spec.priorityClassName': 'high' } };
    const project = await corrected(db, [high, agent()]);
    await project.policies(agent()).succeed('undo', 'high');
    expect(Object.keys(podSpecOf(project.manifest('db')))).toEqual(['containers']);
  });

  it('goes in waves, which synth goes on with', async () => {
    const project = await corrected(
      ['a', 'b'].map((name) => database(name, { containers: CONTAINERS })),
      [agent()],
    );
    await project
      .write({ 'trueup.yaml': { rollout: { maxWorkloads: 1 } } })
      .policies()
      .succeed('undo', 'agent');
    expect(namesOf((await project.plan()).waiting)).toEqual(['b']);
    await project.sync().synth();
    expect(agentImageOf(project.manifest('b'))).toBe(OLD_IMAGE);
  });

  it('is left alone by a run for another policy', async () => {
    const project = await corrected(database('db', { containers: CONTAINERS }), [agent(), retain()]);
    await project.policies(retain()).succeed('undo', 'agent');
    await project.sync().succeed('synth', '--check', '--only=retain');
    expect((await project.trueup('synth', '--check')).code).toBe(1);
  });

  it('stops when the policy is back', async () => {
    const project = await corrected(db, [agent()]);
    await project.policies().succeed('undo', 'agent');
    await project.policies(agent()).synth();
    await project.sync().policies().synth();
    expect(agentImageOf(project.live[0])).toBe('registry.example.com/agent:2.0');
    expect((await project.plan()).changes).toEqual([]);
  });
});

describe('of a field that policies share', () => {
  const mirror = { name: 'mirror', rule: 'imageRegistry', from: 'registry.example.com', to: 'mirror.example.com' };
  const grace = (name, seconds) => ({
    name,
    rule: 'fields',
    set: { 'spec.template.spec.terminationGracePeriodSeconds': seconds },
  });

  describe.each([
    ['together', [[agent(), mirror]]],
    ['in turn', [[agent()], [agent(), mirror]]],
  ])('if they changed an image %s', (_, runs) => {
    it.each([
      [['agent'], [mirror], 'mirror.example.com/agent:1.0'],
      [['mirror'], [agent()], 'registry.example.com/agent:2.0'],
      [['mirror'], [], 'registry.example.com/agent:2.0'],
      [['agent', 'mirror'], [], OLD_IMAGE],
    ])('%j takes back its own part', async (names, left, image) => {
      const project = await corrected(db, ...runs);
      await project.policies(...left).succeed('undo', ...names);
      await project.succeed('synth', '--check');
      expect(agentImageOf(project.manifest('db'))).toBe(image);
    });
  });

  it('goes back through both values', async () => {
    const project = await corrected(db, [grace('first', 60)], [grace('second', 90)]);
    const { changes, findings } = await project.policies().plan('--undo=first', '--undo=second');
    expect([changes[0].fields, findings]).toMatchObject([
      [{ from: 90, to: podSpecOf(db).terminationGracePeriodSeconds }],
      [],
    ]);
  });

  it("leaves the rest of an operator's list", async () => {
    const project = await corrected(
      [elasticsearch(), storageClass()],
      [{ name: 'grow', rule: 'volumeSize', atLeast: '50Gi' }, tolerate()],
    );
    await project.policies().succeed('undo', 'grow', 'tolerate-maintenance');
    const [nodeSet] = project.manifest('logs').spec.nodeSets;
    expect(nodeSet.volumeClaimTemplates[0].spec.resources.requests.storage).toBe('50Gi');
    expect(JSON.stringify(nodeSet)).not.toContain('maintenance');
  });
});

describe('a field stays, and is reported', () => {
  const staying = async (project, policy, ...others) => {
    const plan = await project.policies(...others).plan('--undo', policy);
    expect([plan.changes, plan.held]).toEqual([[], []]);
    return [...new Set(messagesOf(plan))];
  };

  it.each(['registry.example.com/agent:9.0', 'registry.example.com/agent:2.00', 'other.example.com/agent:2.0'])(
    'if someone has changed it to %s',
    async (image) => {
      const project = await corrected(db, [agent()]);
      project.state(withAgent(project.live[0], image));
      expect(await staying(project, 'agent')).toEqual([expect.stringContaining('stays: someone has changed it since')]);
    },
  );

  it('if another policy wants it', async () => {
    const twin = agent('2.0', { name: 'twin' });
    expect(await staying(await corrected(db, [agent(), twin]), 'agent', twin)).toEqual([
      expect.stringContaining('twin wants it too'),
    ]);
  });

  it('if it would let a volume be deleted', async () => {
    expect(await staying(await corrected(database('db'), [retain()]), 'retain')).toEqual([
      'spec.persistentVolumeReclaimPolicy stays: an undo never lets data be deleted.',
    ]);
  });

  it('if it would shrink a claim', async () => {
    const growing = resource(
      'storage.k8s.io/v1',
      'StorageClass',
      'standard',
      { allowVolumeExpansion: true },
      { namespace: '' },
    );
    const project = await corrected([database('db'), growing], [{ name: 'grow', rule: 'volumeSize', atLeast: '20Gi' }]);
    expect(await staying(project, 'grow')).toEqual(['spec.resources.requests.storage stays: a volume cannot shrink.']);
  });

  it.each([
    [{ storage: { size: '10Gi' } }, { storage: { size: '50Gi' } }, 'cannot shrink'],
    [{}, { walStorage: { size: '5Gi' } }, 'cannot shrink'],
    [{ sets: [{ name: 'a' }] }, { sets: [{ name: 'a' }, { name: 'b', storage: '5Gi' }] }, 'cannot shrink'],
    [{ sets: [{ name: 'a', volumes: 'Delete' }] }, { sets: [{ name: 'a', volumes: 'Retain' }] }, 'be deleted'],
    [{ terminationPolicy: 'WipeOut' }, { terminationPolicy: 'DoNotTerminate' }, 'be deleted'],
    [{ instances: 2 }, { instances: 3 }, 'take their data'],
  ])("if an operator's %j would come back", async (spec, changed, reason) => {
    const set = Object.fromEntries(Object.entries(changed).map(([key, value]) => [`spec.${key}`, value]));
    const policy = { name: 'own', rule: 'fields', match: { kinds: ['Store.example.com'] }, set };
    const project = await corrected(resource('example.com/v1', 'Store', 'db', { spec }), [policy]);
    expect(await staying(project, 'own')).toEqual([expect.stringContaining(reason)]);
  });

  it('if the record does not say what it was', async () => {
    const project = await corrected(db, [agent()]);
    project.write({ 'manifests/prod/record': null });
    expect(await staying(project, 'agent')).toEqual([expect.stringContaining('does not say what it was before')]);
  });

  it('if trueup created the object', async () => {
    const other = resource('policy/v1', 'PodDisruptionBudget', 'other', {
      spec: { selector: { matchLabels: { app: 'x' } } },
    });
    const project = await corrected([db, other], [{ name: 'budget', rule: 'disruptionBudget', maxUnavailable: 1 }]);
    project.state(
      db,
      Object.values(project.manifests()).map((made) =>
        edited(made, ({ metadata }) => Object.assign(metadata, { uid: 'made' })),
      ),
    );
    expect(await staying(project, 'budget')).toEqual([expect.stringContaining('trueup deletes nothing')]);
  });
});

describe('in a plain file', () => {
  const [FILE, SHOP] = ['apps/shop/db.yaml', application('shop', { path: 'apps/shop' })];
  const refreshed = (project) => project.state(SHOP, appliedBy(SHOP, readKubernetesYaml(project.read(FILE))));
  async function editedBy(text, body) {
    const project = refreshed(gitOpsProject({ [FILE]: text, ...scripted('own', body) }));
    project.commit();
    await project.synth();
    expect(project.read(FILE)).not.toBe(text);
    return project.write({ 'policies/own.ts': null });
  }

  it('is not listed beside the policy that is back, in a run that leaves that out', async () => {
    const project = refreshed(gitOpsProject({ [FILE]: databaseYaml() })).policies(agent());
    await project.synth();
    await refreshed(project).policies().succeed('undo', 'agent');
    const { waiting } = await project.policies(agent('3.0'), tolerate()).plan('--only=tolerate-maintenance');
    expect(waiting.map(({ fields }) => fields[0].to)).toEqual(['registry.example.com/agent:3.0']);
  });

  it.each([
    ['a tag', '', `pod.containers[1].image = 'registry.example.com/agent:2.0';`],
    ['a default', '', 'pod.terminationGracePeriodSeconds = 120;'],
    ['the first toleration', '', `pod.tolerations = [${JSON.stringify(SPOT)}];`],
    ['an empty list', '      tolerations: []  # none yet\n', `pod.tolerations = [${JSON.stringify(SPOT)}];`],
    ['an empty map', '          resources: {}\n', `pod.containers[1].resources = { requests: { cpu: '1' } };`],
    [
      'a removed entry',
      '          env:\n            - { name: A, value: a } # first\n            - { name: B, value: $(A) }\n',
      `pod.containers[1].env = pod.containers[1].env.filter(({ name }) => name !== 'A');`,
    ],
    ['a new entry', '', `pod.containers[0].env = [{ name: 'TZ', value: 'UTC' }];`],
    [
      'a removed line',
      "      priorityClassName: 'low' # for now\n      hostname: db\n",
      'delete pod.priorityClassName;',
    ],
  ])('gives the old bytes back for %s', async (_, pod, body) => {
    for (const isSynced of [true, false]) {
      const text = databaseYaml('db', pod).replaceAll('\n', isSynced ? '\n' : '\r\n');
      const project = await editedBy(text, body);
      project.commit();
      if (isSynced) refreshed(project);
      await project.succeed('undo', 'own');
      expect(project.read(FILE)).toBe(text);
      await project.succeed('synth', '--check');
      expect(await refreshed(project).plan()).toMatchObject({ changes: [], held: [], findings: [] });
    }
  });

  describe('a removed line returns with its quotes and its comment', () => {
    const OLD = databaseYaml('db', "      priorityClassName: 'low' # for now\n      hostname: db\n");
    const SETTINGS = '---\napiVersion: v1\nkind: ConfigMap\nmetadata: { name: settings }\ndata: { size: small }\n';
    const REMOVE = 'delete pod.priorityClassName;';

    it.each([
      ['another document has changed', (text) => text.replace('small }', 'large } # Since May.')],
      [
        'a document has been put before it',
        (text) => text.replace('# Shop\n', `# Shop\n${SETTINGS.replace('settings', 'more')}`),
      ],
      ['its owner has changed another value', (text) => text.replace('postgres:16', 'postgres:17')],
    ])('if %s', async (_, change) => {
      const text = `# Shop\n---\n${OLD}${SETTINGS}`;
      const project = await editedBy(text, REMOVE);
      project.commit();
      project.write({ [FILE]: change(project.read(FILE)) }).commit();
      await refreshed(project).succeed('undo', 'own');
      expect(project.read(FILE)).toBe(change(text));
    });

    it('if the edit of another policy stays', async () => {
      const project = await editedBy(OLD, `${REMOVE} pod.subdomain = 'db';`);
      project.commit();
      await refreshed(project).policies(agent(), tolerate()).synth();
      project.commit();
      await refreshed(project).succeed('undo', 'own');
      expect(project.read(FILE)).toBe(
        `${OLD.replace('agent:1.0', 'agent:2.0')}      tolerations:\n        - key: maintenance\n          operator: Exists\n          effect: NoSchedule\n`,
      );
    });

    it('if a later version of the policy has set the field again', async () => {
      const project = await editedBy(OLD, REMOVE);
      project.commit();
      await refreshed(project).write(scripted('own', "pod.priorityClassName = 'high';")).synth();
      project.write({ 'policies/own.ts': null }).commit();
      await refreshed(project).succeed('undo', 'own');
      expect(project.read(FILE)).toBe(OLD);
    });

    it('as its owner last wrote them', async () => {
      const project = refreshed(gitOpsProject({ [FILE]: OLD, ...scripted('own', REMOVE) }));
      const latest = OLD.replace("'low' # for now", '"low" # for good');
      project.commit();
      project.write({ [FILE]: latest }).commit();
      await project.synth();
      project.write({ 'policies/own.ts': null }).commit();
      await refreshed(project).succeed('undo', 'own');
      expect(project.read(FILE)).toBe(latest);
    });
  });

  it('leaves an entry that its owner has added to', async () => {
    const project = await editedBy(databaseYaml(), `pod.containers[2] ??= { name: 'backup', image: 'backup:1' };`);
    const text = `${project.read(FILE)}          args: [--nightly]\n`;
    expect((await refreshed(project.write({ [FILE]: text })).succeed('undo', 'own')).stdout).toContain(
      'changed it since',
    );
    expect(project.read(FILE)).toBe(text);
  });

  it("keeps the owner's later lines", async () => {
    const project = await editedBy(databaseYaml(), 'pod.terminationGracePeriodSeconds = 120;');
    project.write({ [FILE]: `# Ask the shop team first.\n${project.read(FILE)}` }).commit();
    await refreshed(project).succeed('undo', 'own');
    expect(project.read(FILE)).toBe(`# Ask the shop team first.\n${databaseYaml()}`);
  });

  it.each(['the file', 'the cluster'])('leaves a value that someone has changed in %s', async (where) => {
    const project = refreshed(
      await editedBy(databaseYaml(), `pod.containers[1].image = 'registry.example.com/agent:2.0';`),
    );
    const upgraded = project.read(FILE).replace('agent:2.0', 'agent:3.0');
    if (where === 'the file') project.write({ [FILE]: upgraded });
    else project.state(SHOP, appliedBy(SHOP, readKubernetesYaml(upgraded)));
    const text = project.read(FILE);
    expect((await project.succeed('undo', 'own')).stdout).toContain('stays: someone has changed it since');
    expect(project.read(FILE)).toBe(text);
    await project.succeed('synth', '--check');
  });

  it("does not call an owner's edit an undo before that is synced", async () => {
    const body = `pod.containers[1].image = 'registry.example.com/agent:2.0';`;
    const project = refreshed(await editedBy(databaseYaml(), body));
    project.write({ [FILE]: project.read(FILE).replace('agent:2.0', 'agent:3.0') });
    expect(await project.plan('--undo=own')).toMatchObject({ changes: [], held: [], findings: [{}] });
    const { changes } = await project.policies(tolerate()).plan('--undo=own', '--only=tolerate-maintenance');
    expect(changes).toMatchObject([{ notes: [], fields: [{ policy: 'tolerate-maintenance' }] }]);
  });

  it("shows only its own toleration, beside an owner's that is not synced", async () => {
    const project = refreshed(await editedBy(databaseYaml(), `pod.tolerations = [${JSON.stringify(SPOT)}];`));
    project.write({ [FILE]: `${project.read(FILE)}        - ${JSON.stringify(DEDICATED)}\n` });
    const { changes } = await project.plan('--undo=own');
    expect(changes[0].fields).toMatchObject([{ from: [SPOT, DEDICATED], to: [DEDICATED] }]);
  });

  it.each([
    ['a new key', `pod.tolerations = [${JSON.stringify(SPOT)}];`],
    ['a new value', `pod.containers[1].image = 'registry.example.com/agent:2.0';`],
  ])('names %s that has outlived its object, for as long as the file has it', async (_, body) => {
    const project = refreshed(await editedBy(databaseYaml(), body));
    const renamed = (text) => project.write({ [FILE]: text.replace('  name: db', '  name: store') });
    await refreshed(renamed(project.read(FILE))).synth();
    expect(messagesOf(await project.plan('--undo=own'))).toEqual([expect.stringContaining(`stays in ${FILE}`)]);
    await project.synth('--check');
    await refreshed(renamed(databaseYaml())).synth();
    expect(Object.keys(project.files('manifests/prod/record'))).toEqual([]);
  });

  it('takes an edit back after the object was deleted and made anew', async () => {
    const project = await editedBy(databaseYaml(), 'pod.terminationGracePeriodSeconds = 120;');
    const [anew] = appliedBy(SHOP, readKubernetesYaml(project.read(FILE)));
    Object.assign(anew.metadata, { uid: 'anew', creationTimestamp: '2026-02-01T09:00:00Z' });
    await project.state(SHOP, anew).synth();
    await project.succeed('undo', 'own');
    expect(project.read(FILE)).toBe(databaseYaml());
    await project.synth('--check');
  });
});

it.each([
  ['agent', 'policy agent would make its changes again; delete it first'],
  ['tolerate-spto', 'did you mean "tolerate-spot"?'],
])('refuses to undo %s', async (name, message) => {
  const project = await corrected(db, [agent(), tolerate(SPOT)]);
  const output = project.files();
  expect(await project.policies(agent()).trueup('undo', name)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(message),
  });
  expect(project.files()).toEqual(output);
});

it('ends in the run in which another policy takes the field over', async () => {
  const app = application('shop', { path: 'shop' });
  const project = gitOpsProject({ 'shop/db.yaml': databaseYaml() });
  const sync = () => project.state(app, appliedBy(app, readKubernetesYaml(project.read('shop/db.yaml'))));
  await sync()
    .policies(agent('4.0', { name: 'first' }))
    .synth();
  await sync().policies().succeed('undo', 'first');
  await project.policies(agent('3.0')).synth();
  await project.synth('--check');
  expect(project.read('shop/db.yaml')).toBe(databaseYaml().replace('agent:1.0', 'agent:3.0'));
});
