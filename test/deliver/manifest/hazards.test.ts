import { describe, expect, it } from 'vitest';
import { boundClaim, database, resource, statefulSet, tryPolicies } from '../../../src/engine/testing/index.js';
import { containerImage, definePolicy, tolerations } from '../../../src/index.js';
import { agent, CONTAINERS, MAINTENANCE, podSpecOf, reasonsOf, retain, tolerate } from '../../support/policies.ts';
import { newProject } from '../../support/project.ts';
import { edited, synced } from '../../support/sync.ts';

const db = (options = {}) => statefulSet('db', { containers: CONTAINERS, ...options });
const running = (image) => db({ containers: { agent: `registry.example.com/agent:${image}` } });
const outcomesOf = (policy, state, settings) => {
  const { changes, held } = tryPolicies(policy, [state], { settings }).plan;
  return [...changes.map(({ route }) => route), ...held.map(({ reason }) => reason)];
};
const toTag = (tag, more) => containerImage({ name: 'agent', container: 'agent', tag, ...more });
const labelling = (kind, key = 'team') =>
  definePolicy({
    name: 'label',
    match: { kinds: [kind] },
    correct({ metadata }) {
      metadata.labels = { ...metadata.labels, [key]: 'data' };
    },
  });
const managedBy = (manager, operation, fieldsV1) =>
  edited(db(), ({ metadata }) => Object.assign(metadata, { managedFields: [{ manager, operation, fieldsV1 }] }));
const inContainer = (name, fields) => ({
  'f:spec': { 'f:template': { 'f:spec': { 'f:containers': { [`k:{"name":"${name}"}`]: fields } } } },
});

describe('an image that someone has moved', () => {
  it.each([
    ['17.2', '16.4', 'downgrade'],
    ['v1.10.0-alpine', 'v1.9.3-alpine', 'downgrade'],
    ['16.4', '17.2', 'overlay'],
    ['16.4', '16', 'overlay'],
    ['latest', '16.4', 'overlay'],
  ])('to %s, with the policy at %s, gives %s', (live, wanted, outcome) => {
    expect(outcomesOf(toTag(wanted), running(live))).toEqual([outcome]);
  });

  it('goes back with allowDowngrade', () => {
    expect(outcomesOf(toTag('16.4', { allowDowngrade: true }), running('17.2'))).toEqual(['overlay']);
  });

  it('goes back without it if a policy had raised it, but not after a hand upgrade', async () => {
    const project = newProject().state(db());
    await project.policies(agent('3.0')).synth();
    const [raised] = synced(project, db());
    await project.state(raised).policies(agent('2.0')).synth();
    expect(await project.plan()).toMatchObject({ changes: [{ status: 'pending' }], held: [] });

    const upgraded = edited(raised, (copy) =>
      Object.assign(podSpecOf(copy).containers[1], { image: 'registry.example.com/agent:4.0' }),
    );
    expect(reasonsOf(await project.state(upgraded).plan())).toEqual({ db: 'downgrade' });
    expect(reasonsOf(await project.write({ manifests: null }).plan())).toEqual({ db: 'downgrade' });
  });
});

it.each([
  [
    'force-replace',
    'Argo CD would replace',
    db({ annotations: { 'argocd.argoproj.io/sync-options': 'Replace=true' } }),
  ],
  ['force-replace', 'Flux would force', db({ labels: { 'kustomize.toolkit.fluxcd.io/force': 'enabled' } })],
  [
    'other-app',
    'a central Argo CD has applied',
    managedBy('argocd-controller', 'Update', inContainer('db', { 'f:image': {} })),
  ],
  ['kubectl-applied', 'kubectl still manages', managedBy('kubectl-client-side-apply', 'Update', {})],
  [
    'operator-owned',
    'has the field managed by an operator',
    managedBy('db-operator', 'Update', inContainer('agent', { 'f:image': {} })),
  ],
  [
    'overlay',
    'has another field managed by an operator',
    managedBy('db-operator', 'Update', inContainer('db', { 'f:image': {} })),
  ],
  ['operator-owned', 'an operator has labelled', db({ labels: { 'app.kubernetes.io/managed-by': 'db-operator' } })],
  [
    'operator-owned',
    'an operator owns without controlling it',
    edited(db({ owner: resource('example.com/v1', 'Database', 'db', {}) }), ({ metadata }) =>
      Object.assign(metadata.ownerReferences[0], { controller: false }),
    ),
  ],
])('%s: a workload that %s', (outcome, _, state) => {
  expect(outcomesOf(toTag('2.0'), state)).toEqual([outcome]);
});

it('holds a namespace whose metadata an Application manages', () => {
  const annotations = { 'argocd.argoproj.io/sync-options': 'ServerSideApply=true' };
  expect(
    outcomesOf(labelling('Namespace'), resource('v1', 'Namespace', 'shop', {}, { namespace: '', annotations })),
  ).toEqual(['other-app']);
});

it("finds a name with a colon in Flux's inventory", () => {
  const labels = { 'kustomize.toolkit.fluxcd.io/name': 'roles', 'kustomize.toolkit.fluxcd.io/namespace': 'default' };
  const entries = [{ id: '_db__reader_rbac.authorization.k8s.io_ClusterRole' }];
  const state = [
    resource('rbac.authorization.k8s.io/v1', 'ClusterRole', 'db:reader', {}, { namespace: '', labels }),
    resource('kustomize.toolkit.fluxcd.io/v1', 'Kustomization', 'roles', {
      spec: {},
      status: { inventory: { entries } },
    }),
  ];
  expect(outcomesOf(labelling('ClusterRole'), state)).toEqual(['source']);
});

describe('the instance label', () => {
  const policy = tolerations({ name: 'pods', add: [MAINTENANCE], runningPods: true, templates: false });
  const state = database('db', { replicas: 1, labels: { 'app.kubernetes.io/instance': 'db' } });
  const argoCd = (method) =>
    resource(
      'v1',
      'ConfigMap',
      'argocd-cm',
      { data: { 'application.resourceTrackingMethod': method } },
      { namespace: 'argocd' },
    );

  it('may not be set by a policy', () => {
    expect(outcomesOf(labelling('StatefulSet', 'app.kubernetes.io/instance'), db())).toEqual(['reserved']);
  });

  it.each([
    ['tracks by annotation', [argoCd('annotation')], {}, 'overlay'],
    ['tracks by label too', [argoCd('annotation+label')], {}, 'reserved'],
    ['is not in the state', [], {}, 'reserved'],
    ['is said to track by annotation', [], { gitops: { tracking: 'annotation' } }, 'overlay'],
    ['is not the controller', [], { gitops: { controller: 'flux' } }, 'overlay'],
  ])('of a running pod, where Argo CD %s', (_, more, settings, outcome) => {
    expect(outcomesOf(policy, [state, more], settings)).toEqual([outcome]);
  });
});

describe('the output of two clusters', () => {
  const repoURL = 'https://git.example.com/platform.git';
  const hub = resource(
    'argoproj.io/v1alpha1',
    'Application',
    'other',
    { spec: { source: { path: 'other' } } },
    { namespace: 'argocd' },
  );
  const twoClusters = (settings) =>
    newProject({ 'trueup.yaml': settings, 'snapshots/staging.json': { apiVersion: 'v1', kind: 'List', items: [db()] } })
      .state(db(), hub)
      .policies(tolerate());

  it('does not go to the cluster of the one Argo CD that serves both', async () => {
    const project = twoClusters({ gitops: { repoURL } });
    expect((await project.synth()).stderr).toContain('the state of staging shows no Argo CD');
    expect(project.read('manifests/staging/sync/workloads.yaml')).toContain('destination:\n    name: staging');
    expect(project.read('manifests/prod/sync/workloads.yaml')).toContain('server: https://kubernetes.default.svc');
  });

  it('is refused if both have the same remote destination', async () => {
    const project = twoClusters({ gitops: { repoURL, destination: { name: 'prod' } } });
    expect(await project.trueup('synth')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('would go to the same cluster'),
    });
    expect(project.files()).toEqual({});
  });
});

it.each(['volumes/', 'logs'])('refuses to write what %s in .gitignore would keep out of Git', async (rule) => {
  const project = newProject({ '.gitignore': `${rule}\n` })
    .state(boundClaim('data', { namespace: 'logs' }))
    .policies(retain());
  project.commit();
  const { code, stderr } = await project.trueup('synth');
  expect([code, project.files()]).toEqual([2, {}]);
  await project.write({ '.gitignore': `${rule}\n${/add the line (\S+)/.exec(stderr)[1]}\n` }).synth();
  project.commit();
  expect(project.git('ls-files')).toContain('apply/logs/volumes/');
});

it('needs few Applications for many namespaces', async () => {
  const namespaces = Array.from({ length: 1200 }, (_, i) => `team-${i}`);
  const project = newProject({ 'trueup.yaml': { gitops: { repoURL: 'https://git.example.com/platform.git' } } });
  await project
    .state(namespaces.map((namespace) => [db({ namespace }), boundClaim('data', { namespace })]))
    .policies(retain(), agent())
    .synth();
  expect(Object.keys(project.files('manifests/prod/sync'))).toEqual([
    'guard.yaml',
    'volumes-2.yaml',
    'volumes.yaml',
    'workloads-2.yaml',
    'workloads.yaml',
  ]);
});
