import { describe, expect, it } from 'vitest';
import { boundClaim, database, pod, statefulSet } from '../../src/engine/testing/index.js';
import { parseRecord, recordFiles } from '../../src/memory/record.js';
import {
  agent,
  agentImageOf,
  CONTAINERS,
  DEDICATED,
  MAINTENANCE,
  podSpecOf,
  reasonsOf,
  retain,
  SPOT,
  tolerate,
} from '../support/policies.ts';
import { newProject } from '../support/project.ts';
import { appliedByKubectl, edited, synced } from '../support/sync.ts';

const db = statefulSet('db', { containers: CONTAINERS, tolerations: [DEDICATED] });
const withUid = (object, uid, creationTimestamp = '2026-06-01T00:00:00Z') =>
  edited(object, ({ metadata }) => Object.assign(metadata, { uid, creationTimestamp }));
const withAgent = (object, image) => edited(object, (copy) => Object.assign(podSpecOf(copy).containers[1], { image }));

async function written(state, ...policies) {
  const project = newProject()
    .state(state)
    .policies(...policies);
  await project.synth();
  return project;
}

describe('a field that no policy wants any more', () => {
  it('keeps the value last written while the state is behind', async () => {
    const project = await written(db, agent(), tolerate());
    await project.policies(tolerate()).synth();
    expect(agentImageOf(project.manifest('db'))).toBe('registry.example.com/agent:2.0');
  });

  it('follows the state once that shows the last revision', async () => {
    const project = await written(db, agent(), tolerate());
    await project
      .state(withAgent(synced(project, db)[0], 'agent:by-hand'))
      .policies(tolerate())
      .synth();
    expect(agentImageOf(project.manifest('db'))).toBe('agent:by-hand');
  });

  it.each(['fresh', 'stale'])('does not bring back a container that is gone from a %s state', async (age) => {
    const project = await written(db, agent(), tolerate());
    const state = edited(age === 'fresh' ? synced(project, db)[0] : db, (copy) => podSpecOf(copy).containers.pop());
    await project.state(state).policies(tolerate()).synth();
    expect(podSpecOf(project.manifest('db'))).toEqual({ tolerations: [DEDICATED, MAINTENANCE] });
  });
});

it('keeps a toleration that someone added while ours was still on its way', async () => {
  const project = await written(db, tolerate());
  await project.state(edited(db, (copy) => podSpecOf(copy).tolerations.push(SPOT))).synth();
  expect(podSpecOf(project.manifest('db')).tolerations).toEqual([DEDICATED, MAINTENANCE, SPOT]);
});

it('settles if someone adds a toleration while the removal of the last one is on its way', async () => {
  const project = await written(db, { name: 'remove', rule: 'tolerations', remove: [DEDICATED] });
  await project.state(edited(db, (copy) => podSpecOf(copy).tolerations.push(SPOT))).synth();
  expect(podSpecOf(project.manifest('db')).tolerations).toEqual([SPOT]);
  expect((await project.trueup('synth', '--check')).code).toBe(0);
});

it('does not bring back a toleration that it removed, on a stale snapshot', async () => {
  const project = await written(db, { name: 'remove', rule: 'tolerations', remove: [DEDICATED] });
  await project.policies(tolerate()).synth();
  expect(podSpecOf(project.manifest('db')).tolerations).toEqual([MAINTENANCE]);
});

it.each([
  ['the manifests', (project) => project.write({ 'manifests/prod/record.json': null, 'manifests/prod/record': null })],
  ['the annotations', (project) => project.state(synced(project, db)).write({ manifests: null })],
  ['the record', (project) => project.write({ 'manifests/prod/apply': null })],
])('is rebuilt from %s alone', async (_, lose) => {
  const project = await written(db, agent(), tolerate());
  const output = project.files('manifests/prod/apply');
  await lose(project).policies(agent()).synth();
  expect(project.files('manifests/prod/apply')).toEqual(output);
});

describe('a new uid', () => {
  it('is a new object, which gets none of the old values', async () => {
    const project = await written(db, agent(), tolerate());
    await project
      .state(withUid(statefulSet('db', { containers: CONTAINERS }), 'new'))
      .policies(agent())
      .synth();
    expect(podSpecOf(project.manifest('db')).tolerations).toBeUndefined();
  });

  it('keeps its own values where the old overlay may still reach it', async () => {
    const project = await written(db, agent(), tolerate());
    await project.state(withUid(db, 'new')).policies(agent()).synth();
    expect(podSpecOf(project.manifest('db')).tolerations).toEqual([DEDICATED]);
  });

  it('is the same object if a restore brought its annotations, and an adoption is pinned to it', async () => {
    const project = newProject({ 'trueup.yaml': { takeOver: [{}] } })
      .state(appliedByKubectl(db))
      .policies(agent(), tolerate());
    await project.synth();
    await project
      .state(withUid(synced(project, db)[0], 'restored'))
      .policies(agent())
      .synth();
    expect(project.manifest('db')).toMatchObject({
      metadata: { uid: 'restored' },
      spec: { replicas: 3, template: { spec: { tolerations: [DEDICATED, MAINTENANCE] } } },
    });
  });

  it('is not undone by a snapshot from before it', async () => {
    const project = await written(withUid(db, 'new'), agent(), tolerate());
    const output = project.files();
    await project.state(db).policies(agent()).synth();
    expect(project.files()).toEqual(output);
  });
});

it('ignores annotations that were copied from another object', async () => {
  const project = await written(db, agent(), tolerate());
  const copy = statefulSet('copy', {
    containers: CONTAINERS,
    tolerations: [SPOT],
    annotations: project.manifest('db').metadata.annotations,
  });
  await project.state(copy).policies(agent()).synth();
  expect(podSpecOf(project.manifest('copy')).tolerations).toBeUndefined();
});

it('forgets an object that is gone, but not one whose kind is unknown', async () => {
  const project = await written(
    [database('db', { replicas: 1, containers: CONTAINERS }), pod('bare')],
    retain(),
    agent(),
    tolerate(),
  );
  const before = project.manifests();
  await project.state(pod('other', { tolerations: [MAINTENANCE] }), boundClaim('data-db-0')[1]).synth();

  const { 'default/pods/pod_bare.yaml': gone, ...kept } = before;
  expect(gone).toBeDefined();
  expect(project.manifests()).toEqual(kept);
  expect(Object.keys(project.files('manifests/prod/record')).join()).not.toContain('bare');
  expect((await project.plan()).notEvaluated.map(({ policy }) => policy)).toEqual(['agent', 'retain']);
});

it.each([
  ['held', (project) => project.policies(agent('3.0'), agent('4.0', { name: 'rival' }))],
  [
    'excepted',
    (project) =>
      project.policies(agent('3.0')).write({ 'trueup.yaml': { exceptions: [{ policy: 'agent', reason: 'pinned' }] } }),
  ],
])('leaves the file of an object that is newly %s as it is', async (list, change) => {
  const project = await written(db, agent());
  const output = project.files();
  await change(project).synth();
  expect(project.files()).toEqual(output);
  expect((await project.plan())[list]).toHaveLength(1);
});

it('withdraws an overlay once kubectl apply has touched its object, since the next sync would strip that', async () => {
  const project = await written(db, agent());
  await project.state(appliedByKubectl(synced(project, db)[0]));
  expect((await project.plan()).withdrawn).toMatchObject([{ message: expect.stringContaining('kubectl apply') }]);
  await project.synth();
  expect(project.manifests()).toEqual({});
});

it('keeps the file of a policy that edits an object only while it is wrong', async () => {
  const state = boundClaim('data');
  const project = newProject({
    'policies/own.ts': `export default { name: 'own', match: { kinds: ['PersistentVolumeClaim'] }, reads: ['PersistentVolume'], correct(claim, cluster, context) {
      const volume = cluster.volumeOf(claim);
      if (volume.spec.persistentVolumeReclaimPolicy !== 'Retain') context.edit(volume).spec.persistentVolumeReclaimPolicy = 'Retain'; } };`,
  });
  await project.state(state).synth();
  await project.state(synced(project, state)).succeed('synth', '--check');
  expect(project.manifest('pv-default-data').spec.persistentVolumeReclaimPolicy).toBe('Retain');
});

it('keeps the file of a policy that skips what complies', async () => {
  const policy = `export default { name: 'own', match: { kinds: ['StatefulSet'] }, correct({ spec }, _cluster, context) {
    if (spec.minReadySeconds) return context.skip('it has one');
    spec.minReadySeconds = 5; } };`;
  const project = newProject({ 'policies/own.ts': policy }).state(db);
  await project.synth();
  await project.state(synced(project, db)).succeed('synth', '--check');
  expect(project.manifest('db').spec.minReadySeconds).toBe(5);
});

it('tells a change that is committed but not in effect from one that was undone', async () => {
  const project = newProject().state(db).policies(agent());
  const status = async (...flags) => (await project.plan(...flags)).changes.map((change) => change.status);
  project.commit();
  expect(await status()).toEqual(['new']);
  await project.synth();
  expect([await status(), await status('--base', 'HEAD')]).toEqual([['pending'], ['new']]);
  project.state(withAgent(synced(project, db)[0], CONTAINERS.agent));
  expect(await status()).toEqual(['undone']);
});

describe('a change to Delete', () => {
  const state = boundClaim('data', { reclaimPolicy: 'Retain' });
  const allowed = retain({ policy: 'Delete', allowDelete: true });

  it('is pinned, synced apart, and leaves once the state shows it', async () => {
    const project = await written(state, allowed);
    expect(project.manifests()).toMatchObject({
      'default/one-off/persistentvolume_pv-default-data.yaml': { metadata: { resourceVersion: '1' } },
    });
    await project.state(synced(project, state)).synth();
    expect(project.manifests()).toEqual({});
  });

  it('is never carried on for a policy without allowDelete', async () => {
    const project = await written(state, allowed);
    const [claim, deleting] = synced(project, state);
    project.policies().write({
      'policies/label.ts': `export default { name: 'label', match: { kinds: ['PersistentVolume'] }, correct({ metadata }) { metadata.labels = { a: 'b' }; } };`,
    });
    await project.synth();
    expect(project.manifest('pv-default-data').spec).toEqual({ persistentVolumeReclaimPolicy: 'Retain' });

    await project.write({ manifests: null }).state(claim, deleting).synth();
    expect(project.manifests()).toEqual({});
    expect(reasonsOf(await project.plan())).toEqual({ 'pv-default-data': 'delete-not-allowed' });
  });
});

it('reads a record and annotations of format 1', async () => {
  const path = ['spec', 'template', 'spec', 'containers', { name: 'agent' }, 'image'];
  const object = { apiVersion: 'apps/v1', kind: 'StatefulSet', namespace: 'default', name: 'db' };
  const record = {
    format: 'trueup/record',
    version: 1,
    objects: [
      { object, route: 'overlay', revision: '2-00000000', fields: [{ path, policies: ['old'], value: 'agent:9' }] },
    ],
  };
  const annotations = {
    'trueup/object': 'StatefulSet/default/db',
    'trueup/route': 'overlay',
    'trueup/revision': '1-00000000',
    'trueup/fields': 'old spec.template.spec.terminationGracePeriodSeconds\n',
  };
  const project = newProject({ 'manifests/prod/record.json': record })
    .state(statefulSet('db', { containers: CONTAINERS, annotations }))
    .policies(tolerate());
  await project.synth();
  expect(podSpecOf(project.manifest('db'))).toEqual({
    containers: [{ name: 'agent', image: 'agent:9' }],
    terminationGracePeriodSeconds: 30,
    tolerations: [MAINTENANCE],
  });
});

it("takes the file of an object's last edit for an edit that names none, and does not record that guess", () => {
  const [size, image, grace] = ['size', 'image', 'grace'].map((key) => ({
    policy: key,
    path: ['spec', key],
    from: 1,
    to: 2,
  }));
  const files = recordFiles([
    {
      object: { apiVersion: 'example.com/v1', kind: 'Database', namespace: 'shop', name: 'db' },
      route: 'patch',
      revision: '1-00000000',
      patchedIn: 'kustomization.yaml',
      fields: [{ path: grace.path, value: 2, policies: ['grace'], underPatch: { value: 1 } }],
      told: { file: 'last.yaml', notes: [], risks: [] },
      reversals: [size, { ...image, file: 'image.yaml' }, grace],
    },
  ]);
  const read = parseRecord(new Map(files), 'prod');
  expect(read[0].reversals.map(({ file }) => file)).toEqual(['last.yaml', 'image.yaml', undefined]);
  expect(recordFiles(read)).toEqual(files);
});
