import { describe, expect, it } from 'vitest';
import { readKubernetesYaml } from '../../../src/core/kube/read-yaml.js';
import { database, pod, resource, statefulSet } from '../../../src/engine/testing/index.js';
import { plan as planOf } from '../../../src/index.js';
import { application, appliedBy, databaseWithClaimYaml, gitOpsProject, scripted } from '../../support/gitops.ts';
import { cloudNativePg, elasticsearch } from '../../support/operated.ts';
import { agent, agentImageOf, CONTAINERS, podSpecOf, reasonsOf, tolerate } from '../../support/policies.ts';
import { listOf, newProject } from '../../support/project.ts';
import { edited, synced } from '../../support/sync.ts';

const pg = (tag, more) => agent(tag, { name: 'pg', container: 'db', ...more });
const CONSENT = { allowDowngrade: true };
const MOUNTED = { volumeMounts: [{ name: 'data', mountPath: '/var/lib/postgresql/data' }] };
const withData = (image = 'postgres:16.4', name = 'db') => ({
  podSpec: {
    containers: [
      { name, image, ...MOUNTED },
      { name: 'agent', image: CONTAINERS.agent },
    ],
  },
});
const db = (image) => statefulSet('db', withData(image));
const imageOf = (workload) => podSpecOf(workload).containers.find(({ name }) => name === 'db').image;
const messagesOf = ({ findings }) => findings.map(({ message }) => message);
const STAYS = expect.stringContaining('stays: a database would go back');

/** A project whose state shows the policies. It goes through `trueup snapshot`, which has to keep what is compared. */
async function corrected(state, ...policies) {
  const project = newProject().policies(...policies);
  let live = [state].flat(9);
  project.sync = async () => {
    live = synced(project, live);
    await project.write({ 'export.json': listOf(live) }).succeed('snapshot', '--state=export.json', '--cluster=prod');
    return project;
  };
  await (await project.sync()).synth();
  return project.sync();
}

describe('which container is a database', () => {
  const volumes = [
    { name: 'files', persistentVolumeClaim: { claimName: 'files' } },
    { name: 'scratch', emptyDir: {} },
  ];
  const podSpec = (more, list = 'containers') => ({
    volumes,
    containers: [{ name: 'main', image: 'main:1' }],
    [list]: [{ name: 'db', image: 'postgres:16.4', ...more }],
  });
  const mount = (name) => ({ volumeMounts: [{ name, mountPath: `/${name}` }] });
  const workload = (kind, spec, apiVersion = 'apps/v1') =>
    resource(apiVersion, kind, 'db', {
      spec: { selector: { matchLabels: { app: 'db' } }, template: { metadata: { labels: { app: 'db' } }, spec } },
    });
  const rollout = (spec) => workload('Rollout', spec, 'argoproj.io/v1alpha1');
  const setting = (object, tag) => {
    const { kind } = object;
    const list = (object.spec.template ?? object).spec.initContainers ? 'initContainers' : 'containers';
    const path = `${kind === 'Pod' ? '' : 'spec.template.'}spec.${list}[db].image`;
    const kinds = [kind === 'Rollout' ? 'Rollout.argoproj.io' : kind];
    return { name: 'pg', rule: 'fields', match: { kinds }, set: { [path]: `postgres:${tag}` } };
  };

  it.each([
    ['that mounts a claim template', db(), true],
    ["that mounts a Deployment's claim", workload('Deployment', podSpec(mount('files'))), true],
    [
      'that has a claim as a device',
      workload('Deployment', podSpec({ volumeDevices: [{ name: 'files', devicePath: '/dev/x' }] })),
      true,
    ],
    ['that mounts one while the pod starts', workload('Deployment', podSpec(mount('files'), 'initContainers')), true],
    ['of a running pod', pod('db', { podSpec: podSpec(mount('files')) }), true],
    ["of a custom resource's template", rollout(podSpec(mount('files'))), true],
    ['that mounts an emptyDir', workload('Deployment', podSpec(mount('scratch'))), false],
    ['of a running pod, without a claim', pod('db', { podSpec: podSpec() }), false],
    ["of a custom resource's template, without a claim", rollout(podSpec(mount('scratch'))), false],
  ])('one %s', async (_, object, isDatabase) => {
    const project = await corrected(object, setting(object, '17.2'));
    const lowered = await project.policies(setting(object, '16.6')).plan();
    expect([reasonsOf(lowered), lowered.changes.length]).toEqual(isDatabase ? [{ db: 'downgrade' }, 0] : [{}, 1]);
    const undone = await project.policies().plan('--undo=pg');
    expect([messagesOf(undone), undone.changes.length]).toEqual(isDatabase ? [[STAYS], 0] : [[], 1]);
  });
});

describe('a policy', () => {
  it.each([
    ['pg17', 'pg16'],
    ['2.17.2-pg17', '2.17.2-pg16'],
    ['ubi8-17.2-0', 'ubi8-16.6-0'],
    ['RELEASE.2024-01-05T02-03-04Z', 'RELEASE.2022-12-29T23-57-59Z'],
  ])('does not take %s to %s without consent', async (from, to) => {
    const project = newProject().state(db(`store:${from}`));
    expect(await project.policies(pg(to)).plan()).toMatchObject({ changes: [], held: [{ reason: 'downgrade' }] });
    expect(await project.policies(pg(to, CONSENT)).plan()).toMatchObject({
      changes: [{ risks: [expect.stringContaining(`It goes back from store:${from} to store:${to}`)] }],
      held: [],
    });
  });

  it('gets a risk for tags without an order, on a database only', async () => {
    const risksOf = async (policy) => (await newProject().state(db()).policies(policy).plan()).changes[0].risks;
    expect(await risksOf(pg('stable'))).toEqual([expect.stringContaining('nothing tells which is newer')]);
    expect([await risksOf(pg('17.2')), await risksOf(agent('stable'))]).toEqual([[], []]);
  });

  it.each(['16.4', '16.6'])('does not go to %s while the state may be behind an upgrade', async (tag) => {
    const project = newProject().state(db()).policies(pg('17.2'));
    await project.synth();
    const { stdout } = await project.policies(pg(tag), tolerate()).synth();
    expect(imageOf(project.manifest('db'))).toBe('postgres:17.2');
    expect(podSpecOf(project.manifest('db')).tolerations).toHaveLength(1);
    expect(stdout).toContain('never merged');
    await project.synth('--check');
  });

  it('needs its own consent, where another that has one shares the image', async () => {
    const mirror = { name: 'mirror', rule: 'imageRegistry', from: 'docker.io', to: 'mirror.example.com', ...CONSENT };
    const project = await corrected(db(), pg('17.2'));
    expect(await project.policies(pg('16.6'), mirror).plan()).toMatchObject({
      changes: [{ fields: [{ to: expect.stringMatching(/^mirror.*:17\.2$/) }] }],
      held: [{ reason: 'downgrade', policy: 'pg' }],
    });
  });

  it('may drop its consent once the step is written, but takes no further one', async () => {
    const project = await corrected(db(), pg('17.2'));
    await project.policies(pg('16.6', CONSENT)).synth();
    await project.policies(pg('16.6')).synth('--check');
    expect(reasonsOf(await project.policies(pg('16.8')).plan())).toEqual({ db: 'downgrade' });
  });
});

it('a restart does not take back a pod that a policy has upgraded in place', async () => {
  const inPlace = {
    name: 'in-place',
    rule: 'fields',
    match: { kinds: ['Pod'], names: ['db-0'] },
    allowOwners: ['StatefulSet'],
    set: { 'spec.containers[db].image': 'postgres:17.2' },
  };
  const restart = tolerate(undefined, { match: { kinds: ['StatefulSet'] } });
  const project = newProject({ 'trueup.yaml': { gitops: { tracking: 'annotation' } } });
  const state = database('db', withData());
  await project.state(state).policies(inPlace).synth();
  project.state(synced(project, state));
  expect(await project.policies(restart).plan()).toMatchObject({
    changes: [],
    held: [{ reason: 'downgrade', message: expect.stringContaining('pod db-0 back from postgres:17.2') }],
  });
  for (const policies of [[restart, pg('17.2')], [{ ...restart, ...CONSENT }]])
    expect(await project.policies(...policies).plan()).toMatchObject({ changes: [{ restarts: 3 }], held: [] });
});

describe('an undo', () => {
  it.each([true, false])('leaves a database at its version, until the flag is given (synced: %s)', async (isSynced) => {
    const project = await corrected(db(), pg('17.2'));
    if (!isSynced) project.write({ snapshots: null }).state(db());
    expect((await project.policies().succeed('undo', 'pg')).stdout).toContain('trueup undo pg --allow-downgrade');
    expect(JSON.stringify(project.manifests())).not.toContain('16.4');
    await project.synth('--check');

    await project.succeed('undo', 'pg', '--allow-downgrade');
    expect(imageOf(project.manifest('db'))).toBe('postgres:16.4');
    await project.synth('--check');
  });

  it("takes back the same policy's sidecar, but not the label that names the version", async () => {
    const body = `pod.containers[0].image = 'postgres:17.2'; pod.containers[1].image = 'registry.example.com/agent:2.0';
      Object.assign(object.metadata.labels, { version: '17.2', team: 'data' });`;
    const project = newProject(scripted('both', body)).state(db());
    await project.synth();
    await project.state(synced(project, db())).write({ policies: null }).succeed('undo', 'both');
    const manifest = project.manifest('db');
    expect([imageOf(manifest), agentImageOf(manifest), manifest.metadata.labels]).toEqual([
      'postgres:17.2',
      CONTAINERS.agent,
      { version: '17.2' },
    ]);
  });

  it('raises what a policy has lowered', async () => {
    const project = await corrected(db(), pg('16.2', CONSENT));
    expect(await project.policies().plan('--undo=pg')).toMatchObject({
      changes: [{ fields: [{ to: 'postgres:16.4' }], risks: [] }],
    });
  });

  it('keeps the consent for its later waves, and for no later undo', async () => {
    const project = await corrected(
      ['a', 'b'].map((name) => database(name, withData())),
      pg('17.2'),
    );
    project.write({ 'trueup.yaml': { rollout: { maxWorkloads: 1 } } }).policies();
    await project.succeed('undo', 'pg', '--allow-downgrade');
    expect(imageOf(project.manifest('b'))).toBe('postgres:17.2');
    await (await project.sync()).synth();
    expect(imageOf(project.manifest('b'))).toBe('postgres:16.4');

    await (await project.sync()).write({ 'trueup.yaml': {} }).policies(pg('17.2')).synth();
    const { changes, findings } = await (await project.sync()).policies().plan('--undo=pg');
    expect([changes, messagesOf({ findings })]).toEqual([[], [STAYS, STAYS]]);
  });

  it('uses the consent once, although someone raises the database again before the next snapshot', async () => {
    const project = await corrected(db(), pg('17.2'));
    const raised = synced(project, db());
    await project.policies().succeed('undo', 'pg', '--allow-downgrade');
    const again = edited(synced(project, raised)[0], (one) => {
      podSpecOf(one).containers[0].image = 'postgres:17.2';
    });
    const plan = await project.write({ snapshots: null }).state(again).plan();
    expect([plan.changes, messagesOf(plan)]).toEqual([[], [STAYS]]);
  });

  it('takes the consent from plan and from the library, and only beside an undo', async () => {
    const project = (await corrected(db(), pg('17.2'))).policies();
    const expected = { changes: [{ risks: [expect.stringContaining('It goes back')] }], findings: [] };
    expect(await project.plan('--undo=pg', '--allow-downgrade')).toMatchObject(expected);
    const { plan } = await planOf({ directory: project.directory, env: project.env, undo: ['pg'], ...CONSENT });
    expect(plan.clusters).toMatchObject([expected]);
    expect(await project.trueup('plan', '--allow-downgrade')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('is for an undo'),
    });
  });
});

describe("an operator's resource", () => {
  const fields = (kind, path) => (value) => ({
    name: 'pg',
    rule: 'fields',
    match: { kinds: [kind] },
    set: { [path]: value },
  });
  const image = (container) => (tag) => pg(tag, { container });
  const CNPG = 'Cluster.postgresql.cnpg.io';
  const store = (spec) => resource('example.com/v1', 'Store', 'db', { spec });
  const prometheus = () => {
    const spec = { version: 'v2.55.0', containers: [{ name: 'agent', image: CONTAINERS.agent }] };
    const labels = {
      'app.kubernetes.io/managed-by': 'prometheus-operator',
      'app.kubernetes.io/name': 'prometheus',
      'app.kubernetes.io/instance': 'db',
    };
    return [
      resource('monitoring.coreos.com/v1', 'Prometheus', 'db', { spec }),
      statefulSet('prometheus-db', { labels, ...withData('prometheus:v2.55.0', 'prometheus') }),
    ];
  };
  const kafka = resource('kafka.strimzi.io/v1beta2', 'Kafka', 'db', { spec: { kafka: { version: '3.7.1' } } });

  it.each([
    ["an image in the place of the operator's default", cloudNativePg(), image('postgres'), '17.2', '16.6'],
    ['an image', cloudNativePg({ spec: { imageName: 'postgresql:16.4' } }), image('postgres'), '17.2', '16.6'],
    [
      "a catalog's major version",
      cloudNativePg({ spec: { imageCatalogRef: { name: 'all', major: 15 } } }),
      fields(CNPG, 'spec.imageCatalogRef.major'),
      17,
      16,
    ],
    ['a version that gives the image', prometheus(), image('prometheus'), 'v3.1.0', 'v3.0.0'],
    ['a version that is the tag', elasticsearch(), image('elasticsearch'), '8.17.0', '8.16.0'],
    [
      'a version beside an image',
      elasticsearch().map((one, i) =>
        i > 0 ? one : edited(one, ({ spec }) => Object.assign(spec, { image: 'own:1' })),
      ),
      fields('Elasticsearch.elasticsearch.k8s.elastic.co', 'spec.version'),
      '8.17.0',
      '8.16.0',
    ],
    [
      'a version that no description names',
      kafka,
      fields('Kafka.kafka.strimzi.io', 'spec.kafka.version'),
      '3.9.0',
      '3.8.0',
    ],
    [
      "an unknown operator's version",
      store({ version: '6.0' }),
      fields('Store.example.com', 'spec.version'),
      '8.0',
      '7.0',
    ],
    [
      "an unknown operator's image",
      store({ image: 'db:6' }),
      fields('Store.example.com', 'spec.image'),
      'db:8',
      'db:7',
    ],
  ])('keeps %s', async (_, state, policy, high, lower) => {
    const project = await corrected(state, policy(high));
    expect(await project.policies(policy(lower)).plan()).toMatchObject({
      changes: [],
      held: [{ reason: 'downgrade' }],
    });
    expect(await project.policies({ ...policy(lower), ...CONSENT }).plan()).toMatchObject({ changes: [{}], held: [] });
    expect(await project.policies().plan('--undo=pg')).toMatchObject({ changes: [], findings: [{ message: STAYS }] });
    expect(await project.plan('--undo=pg', '--allow-downgrade')).toMatchObject({
      changes: [{}],
      held: [],
      findings: [],
    });
  });

  it('is not lowered by a policy that has never read the version', async () => {
    const project = await corrected(
      store({ engine: { version: '8.0' } }),
      fields('Store.example.com', 'spec.engine.version')('7.0'),
    );
    expect(await project.plan()).toMatchObject({ changes: [], held: [{ reason: 'downgrade' }] });
  });

  it.each([
    [
      "a sidecar's image",
      prometheus(),
      fields('Prometheus.monitoring.coreos.com', 'spec.containers[agent].image')('registry.example.com/agent:2.0'),
    ],
    ['a version of TLS', store({ minTlsVersion: '1.2' }), fields('Store.example.com', 'spec.minTlsVersion')('1.3')],
    ['a label', store({ podLabels: { version: '1' } }), fields('Store.example.com', 'spec.podLabels.version')('2')],
  ])('lets %s be undone', async (_, state, policy) => {
    const project = newProject().state(state).policies(policy);
    await project.synth();
    project.state(synced(project, state));
    expect(await project.policies().plan('--undo=pg')).toMatchObject({ changes: [{}], held: [], findings: [] });
  });
});

describe("in an app's file", () => {
  const [FILE, SHOP] = ['apps/shop/db.yaml', application('shop', { path: 'apps/shop' })];
  const running = (project, tag) =>
    project.state(SHOP, appliedBy(SHOP, readKubernetesYaml(databaseWithClaimYaml(tag))));

  it.each(['16.4', '17.2'])('an upgrade stays, with the state at %s', async (tag) => {
    const project = running(gitOpsProject({ [FILE]: databaseWithClaimYaml('16.4') }), '16.4').policies(pg('17.2'));
    await project.synth();
    await running(project, tag).policies(pg('16.6')).synth();
    expect(reasonsOf(await project.plan())).toEqual({ db: 'downgrade' });
    expect((await project.policies().succeed('undo', 'pg')).stdout).toEqual(STAYS);
    expect(project.read(FILE)).toBe(databaseWithClaimYaml('17.2'));
    await project.synth('--check');
    await project.succeed('undo', 'pg', '--allow-downgrade');
    expect(project.read(FILE)).toBe(databaseWithClaimYaml('16.4'));
    await project.synth('--check');
  });

  it('a policy does not raise Git to less than what someone has upgraded to by hand', async () => {
    const project = running(gitOpsProject({ [FILE]: databaseWithClaimYaml('16.1') }), '17.2');
    expect(reasonsOf(await project.policies(pg('16.4')).plan())).toEqual({ db: 'downgrade' });
    expect(await project.policies(pg('17.4')).plan()).toMatchObject({ changes: [{}], held: [] });
  });

  it('a container does not go back under another name', async () => {
    const body = `Object.assign(pod.containers[0], { name: 'postgres', image: 'postgres:16.4' });`;
    const project = running(
      gitOpsProject({ [FILE]: databaseWithClaimYaml('17.2'), ...scripted('rename', body) }),
      '17.2',
    );
    expect(reasonsOf(await project.plan())).toEqual({ db: 'downgrade' });
  });
});
