import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { applyDifferences, fieldsOf } from '../../../src/core/kube/diff.js';
import { kindOf } from '../../../src/core/kube/kinds.js';
import { readKubernetesYaml } from '../../../src/core/kube/read-yaml.js';
import { asFluxSends } from '../../../src/deliver/controllers/flux/go-types.js';
import { statefulSet } from '../../../src/engine/testing/index.js';
import {
  appliedBy,
  databaseYaml,
  gitOpsProject,
  gitRepository,
  kustomization,
  scripted,
} from '../../support/gitops.ts';
import { agent, CONTAINERS, DEDICATED, podSpecOf } from '../../support/policies.ts';
import { newProject } from '../../support/project.ts';
import { edited } from '../../support/sync.ts';
import { blankedKinds, overlaidKinds } from '../../system/cluster/lab/kinds.ts';

const POD = 'spec.template.spec';
const LABEL = { 'metadata.labels.team': 'data' };
const setting = (object, set) => ({ name: 'set', rule: 'fields', match: { kinds: [kindOf(object)] }, set });
const stored = (object) => ({ ...object, metadata: { ...object.metadata, uid: 'uid' } });
const ofKind = (kind) => stored([...overlaidKinds('shop'), ...blankedKinds('shop')].find((one) => one.kind === kind));
const database = (pod = {}) =>
  edited(statefulSet('db', { containers: CONTAINERS }), (one) => Object.assign(podSpecOf(one), pod));
const projectFor = (controller, more) => newProject({ 'trueup.yaml': { gitops: { controller }, ...more } });

async function verdictOn(object, set, controller = 'flux', more = {}) {
  const { changes, held } = await projectFor(controller, more).state(object).policies(setting(object, set)).plan();
  return held[0]?.reason ?? changes[0]?.route;
}

const custom = {
  apiVersion: 'gateway.networking.k8s.io/v1',
  kind: 'Gateway',
  metadata: { name: 'db', uid: 'uid' },
  spec: {},
};
it.each(
  [
    ...['NetworkPolicy', 'HorizontalPodAutoscaler', 'RoleBinding', 'LimitRange'].map((kind) => [
      ofKind(kind),
      LABEL,
      'unsupported',
    ]),
    [ofKind('Ingress'), LABEL, 'overlay'],
    [ofKind('Ingress'), { 'spec.ingressClassName': 'internal' }, 'unsupported'],
    [custom, { 'spec.paused': false }, 'overlay'],
    [ofKind('Service'), LABEL, 'overlay'],
    [ofKind('Service'), { 'spec.ports[*].appProtocol': 'http' }, 'required-field'],
    [ofKind('ReplicaSet'), LABEL, 'required-field'],
    [database({ hostPID: true }), { [`${POD}.hostPID`]: false }, 'cannot-remove'],
    [database({ tolerations: [DEDICATED] }), { [`${POD}.tolerations`]: [] }, 'cannot-remove'],
    [database({ enableServiceLinks: true }), { [`${POD}.enableServiceLinks`]: false }, 'overlay'],
    [database({ terminationGracePeriodSeconds: 30 }), { [`${POD}.terminationGracePeriodSeconds`]: 0 }, 'overlay'],
  ].map(([object, ...rest]) => [object.kind, ...rest, object]),
)('a %s that gets %j is %s under Flux, and goes through under Argo CD', async (_, set, verdict, object) => {
  expect([await verdictOn(object, set), await verdictOn(object, set, 'argocd')]).toEqual([verdict, 'overlay']);
});

it('holds only the policy whose field has a blank beside it', async () => {
  const probed = edited(database(), (one) => {
    podSpecOf(one).containers[0].livenessProbe = { httpGet: { port: 8080 } };
  });
  const scheme = setting(probed, { [`${POD}.containers[db].livenessProbe.httpGet.scheme`]: 'HTTPS' });
  expect(await projectFor('flux').state(probed).policies(scheme, agent()).plan()).toMatchObject({
    changes: [{ fields: [{ policies: ['agent'] }] }],
    held: [{ reason: 'required-field', policies: ['set'] }],
  });
});

it('holds a field that is newer than its schema', async () => {
  const project = projectFor('flux')
    .state(database({ newerField: 1 }))
    .write(scripted('newer', 'pod.newerField = 2;'));
  expect((await project.plan()).held).toMatchObject([{ reason: 'unsupported' }]);
});

it("repeats a port's target under takeOver, and still holds a kind that it does not know", async () => {
  const project = projectFor('flux', { takeOver: [{}] }).state(ofKind('Service'));
  await project.policies(setting(ofKind('Service'), { 'spec.ports[*].appProtocol': 'http' })).synth();
  expect(project.manifest('db').spec.ports).toEqual([
    { port: 80, protocol: 'TCP', targetPort: 8080, appProtocol: 'http' },
  ]);
  expect(await verdictOn(ofKind('NetworkPolicy'), LABEL, 'flux', { takeOver: [{}] })).toBe('unsupported');
});

it.each([
  ['hostPID', true, false],
  ['tolerations', [DEDICATED], []],
])('takes back its own %s, and stops offering that if the value stays', async (key, value, blank) => {
  const project = projectFor('flux');
  /** A sync that removes nothing, as when someone else manages the field too. */
  const synced = (object) =>
    applyDifferences(
      object,
      fieldsOf(asFluxSends(project.manifest('db'))).filter(({ to }) => to !== ''),
    );
  const policy = (to) => setting(database(), { [`${POD}.${key}`]: to });
  await project.state(database()).policies(policy(value)).synth();
  let live = synced(database());
  expect(await project.state(live).policies(policy(blank)).plan()).toMatchObject({ changes: [{}], held: [] });
  await project.synth();
  expect((await project.plan()).changes).toMatchObject([{ status: 'pending' }]);

  for (let round = 0; round < 3; round++) {
    live = synced(live);
    expect(await project.state(live).plan()).toMatchObject({ changes: [], held: [{ reason: 'cannot-remove' }] });
    await project.synth(...(round > 0 ? ['--check'] : []));
  }
});

it.each([
  ['annotations', 'reconcile', 'disabled', 'reserved'],
  ['labels', 'ssa', 'ignore', 'reserved'],
  ['annotations', 'reconcile', 'enabled', 'overlay'],
  ['annotations', 'ssa', 'IfNotPresent', 'overlay'],
])('an object whose %s have %s: %s is %s', async (section, key, value, verdict) => {
  const marked = edited(database(), ({ metadata }) =>
    Object.assign(metadata, { [section]: { [`kustomize.toolkit.fluxcd.io/${key}`]: value } }),
  );
  expect(await verdictOn(marked, LABEL)).toBe(verdict);
});

it("withdraws 0.2.0's manifest for a NetworkPolicy, whose selector Flux would empty", async () => {
  const project = newProject(
    JSON.parse(readFileSync(new URL('../../support/format-2/flux-network-policy.json', import.meta.url), 'utf8')),
  );
  expect(Object.keys(project.manifests())).toHaveLength(1);
  expect(await project.plan()).toMatchObject({
    held: [{ reason: 'unsupported' }],
    withdrawn: [{ object: { name: 'db' } }],
  });
  await project.synth();
  expect(project.manifests()).toEqual({});
});

it('writes no account beside gitops.applyAs', async () => {
  const project = newProject({ 'trueup.yaml': { gitops: { controller: 'flux', applyAs: 'mine', guard: false } } });
  await project.state(database()).policies(agent()).synth();
  expect(Object.keys(project.files()).filter((file) => file.includes('account'))).toEqual([]);
  const [{ spec }] = readKubernetesYaml(project.read('manifests/prod/sync/default_workloads.yaml'));
  expect([spec.serviceAccountName, spec.dependsOn]).toEqual(['mine', undefined]);
});

it('says how to reach an app that is built from a Bucket, and that works', async () => {
  const app = kustomization('shop', { path: 'apps/shop', sourceRef: { kind: 'Bucket', name: 'shop' } });
  const manifest = databaseYaml().replace('metadata:\n', 'metadata:\n  namespace: shop\n');
  const project = gitOpsProject({ 'apps/shop/db.yaml': manifest }).policies(agent());
  const { held } = await project.state(app, appliedBy(app, readKubernetesYaml(manifest))).plan();
  expect(held).toMatchObject([{ reason: 'other-repository' }]);
  project.write({ 'trueup.yaml': held[0].message.split('trueup.yaml:\n')[1].replace('PATH', 'apps/shop') });
  expect((await project.plan()).changes).toMatchObject([{ file: 'apps/shop/db.yaml' }]);
});

it.each([
  ['fleet', [/GitRepository flux-system\/flux-system.+gitops.sourceRef.+flux-system\/fleet/]],
  ['flux-system', []],
])('says so if the only source, %s, is not the one that its apps name', async (name, steps) => {
  const project = projectFor('flux').state(database(), gitRepository({}, name)).policies(agent());
  expect((await project.plan()).steps).toEqual(steps.map((step) => expect.stringMatching(step)));
});
