import { describe, expect, it } from 'vitest';
import { boundClaim, pod, resource, statefulSet, tryPolicies } from '../../../src/engine/testing/index.js';
import { containerImage, definePolicy, reclaimPolicy } from '../../../src/index.js';
import { agent, CONTAINERS, podSpecOf, retain, tolerate } from '../../support/policies.ts';
import { newProject } from '../../support/project.ts';
import { appliedByKubectl, edited, synced, trackedBy } from '../../support/sync.ts';

const db = (options = {}) => statefulSet('db', { containers: CONTAINERS, ...options });
const operator = resource('example.com/v1', 'Database', 'db', {});
const helm = { 'meta.helm.sh/release-name': 'db' };
const instance = { 'app.kubernetes.io/instance': 'shop' };
const flux = (controller, name = 'shop') => ({
  [`${controller}.toolkit.fluxcd.io/name`]: name,
  [`${controller}.toolkit.fluxcd.io/namespace`]: 'flux-system',
});
const listing = [{ group: 'apps', version: 'v1', kind: 'StatefulSet', namespace: 'default', name: 'db' }];
const application = (status, spec = {}) =>
  resource(
    'argoproj.io/v1alpha1',
    'Application',
    'shop',
    { spec: { source: { path: 'apps/shop' }, ...spec }, status },
    { namespace: 'argocd' },
  );
const kustomization = (...ids) =>
  resource(
    'kustomize.toolkit.fluxcd.io/v1',
    'Kustomization',
    'shop',
    { spec: {}, status: { inventory: { entries: ids.map((id) => ({ id })) } } },
    { namespace: 'flux-system' },
  );
const takeOver = { takeOver: [{ namespaces: ['default'] }] };

it.each([
  ['overlay', 'nothing claims', [db()]],
  ['operator-owned', 'an operator controls', [db({ owner: operator, annotations: trackedBy('shop', 'db') })]],
  [
    'overlay',
    'an allowed operator controls',
    [db({ owner: operator, annotations: helm })],
    {},
    ['Database.example.com'],
  ],
  ['helm-release', 'Helm installed', [db({ annotations: helm, labels: instance })]],
  ['overlay', 'Helm installed, under takeOver', [db({ annotations: helm })], takeOver],
  ['kubectl-applied', 'kubectl applied', [appliedByKubectl(db())], { takeOver: [{ namespaces: ['other'] }] }],
  ['adopt', 'kubectl applied, under takeOver', [appliedByKubectl(db())], takeOver],
  ['overlay', 'kubectl applied, under Flux', [appliedByKubectl(db())], { gitops: { controller: 'flux' } }],
  [
    'source',
    'an unknown Application tracks',
    [appliedByKubectl(db({ annotations: trackedBy('shop', 'db') }))],
    takeOver,
  ],
  [
    'overlay',
    "bears another object's tracking id",
    [db({ annotations: trackedBy('shop', 'db', 'default', 'example.com/Database') })],
  ],
  [
    'overlay',
    'bears the tracking id of its namesake elsewhere',
    [db({ annotations: trackedBy('shop', 'db', 'other') })],
  ],
  ['overlay', 'one of our own apps tracks', [db({ annotations: trackedBy('trueup.test.default.workloads', 'db') })]],
  [
    'source',
    'a directory app tracks',
    [db({ annotations: trackedBy('argocd_shop', 'db') }), application({ sourceType: 'Directory' })],
  ],
  [
    'source',
    'a Helm app tracks',
    [db({ annotations: trackedBy('shop', 'db') }), application({}, { source: { chart: 'postgres' } })],
  ],
  [
    'source',
    'an Application lists and tracks by label',
    [db({ labels: instance }), application({ sourceType: 'Kustomize', resources: listing })],
  ],
  ['overlay', 'has the label but is not listed', [db({ labels: instance }), application({ resources: [] })]],
  [
    'overlay',
    'is listed by an Application for another cluster',
    [db(), application({ resources: listing }, { destination: { name: 'far' } })],
  ],
  [
    'source',
    'a Kustomization deploys',
    [db({ labels: flux('kustomize') }), kustomization('default_db_apps_StatefulSet')],
  ],
  [
    'overlay',
    'has the labels of a Kustomization that does not list it',
    [db({ labels: flux('kustomize') }), kustomization('default_other_apps_StatefulSet')],
  ],
  ['source', 'a HelmRelease deploys', [db({ labels: flux('helm'), annotations: helm })]],
])('%s: an object that %s', (expected, _, state, settings = {}, allowOwners = []) => {
  const { plan } = tryPolicies(containerImage({ name: 'agent', container: 'agent', tag: '2.0', allowOwners }), state, {
    settings,
  });
  expect([...plan.changes.map(({ route }) => route), ...plan.held.map(({ reason }) => reason)]).toEqual([expected]);
});

describe('an object that has our annotations, as a manifest exported into Git does', () => {
  const argo = (spec) => [{ annotations: trackedBy('shop', 'db') }, application({ sourceType: 'Kustomize' }, spec)];
  const fluxAt = (path) => [
    { labels: flux('kustomize') },
    edited(kustomization('default_db_apps_StatefulSet'), ({ spec }) => Object.assign(spec, { path })),
    'flux',
  ];

  it.each([
    ['an Application of another folder', 'not-rendered', ...argo({})],
    ['an Application of a folder with a like name', 'not-rendered', ...argo({ source: { path: 'manifests-old' } })],
    ['a Kustomization of another folder', 'not-rendered', ...fluxAt('./apps/shop')],
    ['an Application above the output', 'overlay', ...argo({ source: { path: 'manifests/' } })],
    ['an Application with the output as one source', 'overlay', ...argo({ sources: [{ path: 'a' }, { path: '.' }] })],
    ['a Kustomization of the whole repository', 'overlay', ...fluxAt('./')],
  ])('under %s gives %s', async (_, route, marks, app, controller = 'argocd') => {
    const project = newProject({ 'trueup.yaml': { gitops: { controller, repoURL: 'https://git.example.com/a.git' } } });
    await project.state(db()).policies(agent()).synth();
    const [live] = synced(project, db());
    for (const [section, entries] of Object.entries(marks)) Object.assign(live.metadata[section], entries);
    const { changes, held } = await project.state(live, app).policies(agent(), tolerate()).plan();
    expect([...changes.map((change) => change.route), ...held.map(({ reason }) => reason)]).toEqual([route]);
  });
});

it('shows a held object with its fields, and lines of trueup.yaml that deliver it', async () => {
  const project = newProject().state(appliedByKubectl(db())).policies(agent());
  const [{ fields, message }] = (await project.plan()).held;
  expect(fields).toMatchObject([{ from: CONTAINERS.agent, to: 'registry.example.com/agent:2.0' }]);
  project.write({ 'trueup.yaml': message.slice(message.indexOf('\n')) });
  expect((await project.plan()).changes).toMatchObject([{ route: 'adopt' }]);
});

it('holds an adoption that would put a credential in Git', () => {
  const state = appliedByKubectl(
    edited(db(), (copy) =>
      Object.assign(podSpecOf(copy).containers[0], { env: [{ name: 'DB_PASSWORD', value: 'hunter2' }] }),
    ),
  );
  const { plan } = tryPolicies(containerImage({ name: 'agent', container: 'agent', tag: '2.0' }), [state], {
    settings: takeOver,
  });
  expect(plan).toMatchObject({ changes: [], held: [{ reason: 'credential' }] });
});

it("never sends a volume's Delete through another app, where it cannot be pinned", () => {
  const [claim, volume] = boundClaim('data', { reclaimPolicy: 'Retain' });
  volume.metadata.annotations = trackedBy('shop', volume.metadata.name, 'default', '/PersistentVolume');
  expect(
    tryPolicies(reclaimPolicy({ name: 'delete', policy: 'Delete', allowDelete: true }), [claim, volume]).plan.held,
  ).toMatchObject([{ reason: 'cannot-pin' }]);
});

describe('a manifest', () => {
  it('has identity, guards and the corrected fields, and nothing else', async () => {
    const project = newProject().state(db()).policies(agent());
    await project.synth();
    expect(project.manifests()).toEqual({
      'default/workloads/statefulset_db.yaml': {
        apiVersion: 'apps/v1',
        kind: 'StatefulSet',
        metadata: {
          name: 'db',
          namespace: 'default',
          uid: db().metadata.uid,
          annotations: {
            'argocd.argoproj.io/compare-options': 'IgnoreExtraneous',
            'argocd.argoproj.io/sync-options': 'ServerSideApply=true,Validate=false,Prune=false,Delete=false',
            'kustomize.toolkit.fluxcd.io/prune': 'disabled',
            'kustomize.toolkit.fluxcd.io/ssa': 'Merge',
            'kustomize.toolkit.fluxcd.io/substitute': 'disabled',
            'trueup/fields': 'agent spec.template.spec.containers[agent].image\n',
            'trueup/object': 'StatefulSet/default/db',
            'trueup/reviewed': expect.stringContaining(
              '0 /spec/template/spec/containers/1/image =registry.example.com/agent:1.0\n',
            ),
            'trueup/revision': expect.stringMatching(/^1-[0-9a-f]{8}$/),
            'trueup/route': 'overlay',
          },
        },
        spec: {
          selector: { matchLabels: { app: 'db' } },
          serviceName: 'db',
          template: { spec: { containers: [{ name: 'agent', image: 'registry.example.com/agent:2.0' }] } },
        },
      },
    });
  });

  it('is pinned to its uid, unless it retains a volume', async () => {
    const project = newProject({
      'policies/own.ts': `export default [
        { name: 'image', match: { kinds: ['Pod'], names: ['imaged'] }, correct({ spec }) { spec.containers[0].image = 'postgres:17'; } },
        { name: 'size', match: { kinds: ['Database'] }, correct(database) { database.spec = { size: 2 }; } }];`,
    });
    await project
      .state(db(), pod('bare'), pod('imaged'), boundClaim('data'), operator)
      .policies(retain(), tolerate())
      .synth();
    expect(
      Object.entries(project.manifests())
        .filter(([, { metadata }]) => !metadata.uid)
        .map(([, { kind }]) => kind),
    ).toEqual(['PersistentVolume']);
  });

  it('is not written if it needs a pin that the state lacks', () => {
    const policy = definePolicy({
      name: 'size',
      match: { kinds: ['Database'] },
      correct: (database) => void Object.assign(database, { spec: { size: 2 } }),
    });
    expect(tryPolicies(policy, [edited(operator, ({ metadata }) => delete metadata.uid)]).plan.held).toMatchObject([
      { reason: 'cannot-pin' },
    ]);
  });
});
