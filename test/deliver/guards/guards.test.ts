import { describe, expect, it } from 'vitest';
import { boundClaim, configMap, pod, resource, statefulSet, tryPolicies } from '../../../src/engine/testing/index.js';
import { definePolicy } from '../../../src/index.js';
import { CONTAINERS, MAINTENANCE, podSpecOf, reasonsOf, retain } from '../../support/policies.ts';
import { newProject } from '../../support/project.ts';

const db = statefulSet('db', { containers: CONTAINERS });
const [claim, volume] = boundClaim('data', { reclaimPolicy: 'Retain' });
const released = { ...volume, status: { phase: 'Released' } };
const first = (draft) => podSpecOf(draft).containers[0];
const set = (target, fields) => void Object.assign(target, fields);

function planOf(object, correct, options = {}) {
  return tryPolicies(definePolicy({ name: 'own', match: { kinds: [object.kind] }, correct, ...options }), [object])
    .plan;
}

describe("a user's policy is held", () => {
  it.each([
    ['immutable', /spec.serviceName cannot change/, db, ({ spec }) => set(spec, { serviceName: 'other' })],
    [
      'immutable',
      /volumeClaimTemplates cannot change/,
      db,
      ({ spec }) => set(spec.volumeClaimTemplates[0].spec.resources.requests, { storage: '20Gi' }),
    ],
    ['immutable', /cannot lose a toleration/, pod('bare'), ({ spec }) => set(spec, { tolerations: [MAINTENANCE] })],
    [
      'immutable',
      /nodeSelector cannot change/,
      pod('bare'),
      ({ spec }) => set(spec, { nodeSelector: { disk: 'ssd' } }),
    ],
    ['reserved', /claimRef .* Leave it out/, volume, ({ spec }) => set(spec.claimRef, { name: 'other' })],
    [
      'reserved',
      /To let the claim default.data bind it/,
      released,
      ({ spec }) => set(spec.claimRef, { uid: undefined }),
    ],
    ['reserved', /To let any claim that fits bind it/, released, ({ spec }) => set(spec, { claimRef: undefined })],
    ['reserved', /Leave it out of the policy.$/, released, ({ spec }) => set(spec.claimRef, { name: "it's" })],
    ['immutable', /can only grow/, claim, ({ spec }) => set(spec.resources.requests, { storage: '1Gi' })],
    [
      'immutable',
      /ConfigMap is immutable/,
      { ...configMap('fixed', {}), immutable: true },
      ({ data }) => set(data, { a: 'b' }),
    ],
    [
      'invalid',
      /did you mean "terminationGracePeriodSeconds"/,
      db,
      (draft) => set(podSpecOf(draft), { terminationGracePeriodSecond: 60 }),
    ],
    [
      'invalid',
      /must be a whole number/,
      db,
      (draft) => set(podSpecOf(draft), { terminationGracePeriodSeconds: '60' }),
    ],
    ['invalid', /must not be negative/, db, ({ spec }) => set(spec, { minReadySeconds: -1 })],
    [
      'invalid',
      /must be Always, IfNotPresent or Never/,
      db,
      (draft) => set(first(draft), { imagePullPolicy: 'always' }),
    ],
    ['invalid', /not a valid quantity/, db, (draft) => set(first(draft), { resources: { limits: { memory: '1GB' } } })],
    [
      'invalid',
      /more cpu than its limit/,
      db,
      (draft) => set(first(draft), { resources: { limits: { cpu: '500m' }, requests: { cpu: 1 } } }),
    ],
    [
      'invalid',
      /efect is not a known key/,
      db,
      (draft) => set(podSpecOf(draft), { tolerations: [{ key: 'a', efect: 'NoSchedule' }] }),
    ],
    [
      'invalid',
      /needs effect NoExecute/,
      db,
      (draft) => set(podSpecOf(draft), { tolerations: [{ ...MAINTENANCE, tolerationSeconds: 5 }] }),
    ],
    ['invalid', /not a valid label value/, db, ({ metadata }) => set(metadata.labels, { team: 'two words' })],
    ['invalid', /no longer fit the selector/, db, ({ spec }) => set(spec.template.metadata.labels, { app: 'other' })],
    ['invalid', /has no image/, db, (draft) => set(podSpecOf(draft).containers, { 2: { name: 'agnet', tty: true } })],
    [
      'invalid',
      /not a volume of the pod/,
      db,
      (draft) => set(first(draft), { volumeMounts: [{ name: 'absent', mountPath: '/x' }] }),
    ],
    ['invalid', /takes no rollingUpdate/, db, ({ spec }) => set(spec.updateStrategy, { type: 'OnDelete' })],
    [
      'invalid',
      /would not arrive as it is/,
      db,
      ({ metadata }) => set(metadata, { annotations: { note: 'a\u0085b' } }),
    ],
    [
      'invalid',
      /would not arrive as it is/,
      db,
      ({ metadata }) => set(metadata, { annotations: { since: new Date(0) } }),
    ],
    ['cannot-remove', /cannot remove metadata.labels.app/, db, ({ metadata }) => void delete metadata.labels.app],
    [
      'cannot-remove',
      /cannot remove .*containers\[agent\]/,
      db,
      (draft) => set(podSpecOf(draft), { containers: [first(draft)] }),
    ],
    [
      'cannot-remove',
      /not reordered/,
      db,
      (draft) => void podSpecOf(draft).containers.sort((a, b) => a.name.localeCompare(b.name)),
    ],
    ['replicas', /undo any later scaling/, db, ({ spec }) => set(spec, { replicas: 5 })],
    [
      'reserved',
      /sync-options/,
      db,
      ({ metadata }) =>
        set(metadata, { annotations: { 'argocd.argoproj.io/sync-options': 'Replace=true,Force=true' } }),
    ],
    [
      'reserved',
      /force/,
      db,
      ({ metadata }) => set(metadata.labels, { 'kustomize.toolkit.fluxcd.io/force': 'enabled' }),
    ],
    [
      'reserved',
      /ownerReferences/,
      db,
      ({ metadata }) => set(metadata, { ownerReferences: [{ apiVersion: 'v1', kind: 'Pod', name: 'x', uid: 'gone' }] }),
    ],
    ['reserved', /metadata.name/, db, ({ metadata }) => set(metadata, { name: 'other' })],
    [
      'delete-not-allowed',
      /allowDelete/,
      volume,
      ({ spec }) => set(spec, { persistentVolumeReclaimPolicy: 'Recycle' }),
    ],
    [
      'delete-not-allowed',
      /whenScaled to Delete/,
      db,
      ({ spec }) => set(spec.persistentVolumeClaimRetentionPolicy, { whenScaled: 'Delete' }),
    ],
    [
      'credential',
      /env\[DB_PASSWORD\].value/,
      db,
      (draft) => set(first(draft), { env: [{ name: 'DB_PASSWORD', value: ['hunter', 2].join('') }] }),
    ],
    [
      'credential',
      /args holds something like a credential/,
      statefulSet('db', { podSpec: { containers: [{ name: 'db', image: 'db', args: ['--password=hunter2'] }] } }),
      (draft) => set(first(draft).args, { 1: '--verbose' }),
    ],
    [
      'credential',
      /never writes a Secret/,
      resource('v1', 'Secret', 'login', { data: {} }),
      ({ metadata }) => set(metadata, { labels: { a: 'b' } }),
    ],
  ])('as %s: %s', (reason, message, object, correct) => {
    const plan = planOf(object, correct);
    expect(plan).toMatchObject({
      changes: [],
      held: [{ reason, policy: 'own', message: expect.stringMatching(message) }],
    });
    expect(JSON.stringify(plan)).not.toContain('hunter2');
  });
});

it('lets allowDelete through a claim retention policy, with a warning', () => {
  const { changes } = planOf(
    db,
    ({ spec }) => set(spec.persistentVolumeClaimRetentionPolicy, { whenScaled: 'Delete' }),
    { allowDelete: true },
  );
  expect(changes[0].risks).toEqual([
    'With persistentVolumeClaimRetentionPolicy.whenScaled Delete, Kubernetes may delete its data.',
  ]);
});

it('sees no change in empty maps, nor in another spelling of a quantity', () => {
  const sized = statefulSet('db', {
    podSpec: { containers: [{ name: 'db', image: 'db', resources: { limits: { cpu: '1' } } }] },
  });
  const plan = planOf(sized, (draft) => {
    draft.metadata.annotations ??= {};
    podSpecOf(draft).tolerations ??= [];
    first(draft).resources.limits.cpu = '1000m';
  });
  expect(plan).toMatchObject({ changes: [], held: [] });
});

it("takes a field from Kubernetes' future if the object already has it", () => {
  const future = statefulSet('db', {
    podSpec: { futureField: 1 },
    tolerations: [{ key: 'a', operator: 'Gt', value: '3' }],
  });
  const plan = planOf(future, (draft) =>
    set(podSpecOf(draft), { futureField: 2, tolerations: [podSpecOf(draft).tolerations[0], MAINTENANCE] }),
  );
  expect(plan.changes[0].fields).toHaveLength(2);
});

it("holds one policy's bad change without the good change of another", () => {
  const policy = (name, correct) => definePolicy({ name, match: { kinds: ['StatefulSet'] }, correct });
  const { plan } = tryPolicies(
    [
      policy('bad', ({ spec }) => set(spec, { serviceName: 'x' })),
      policy('good', ({ spec }) => set(spec, { minReadySeconds: 5 })),
    ],
    [db],
  );
  expect(reasonsOf(plan)).toEqual({ db: 'immutable' });
  expect(plan.changes[0].fields).toMatchObject([{ path: 'spec.minReadySeconds', policy: 'good' }]);
});

it.each([
  ['an image of two words', (draft) => set(first(draft), { image: 'postgres 16' }), /an image is one word/],
  [
    'a new entry that lacks a required field',
    (draft) => set(first(draft), { volumeMounts: [{ mountPath: '/data' }] }),
    /name is missing/,
  ],
])('%s is invalid', (_, correct, message) => {
  expect(planOf(db, correct).held).toMatchObject([{ reason: 'invalid', message: expect.stringMatching(message) }]);
});

it('delivers a label to a volume whose Delete is refused while its Retain is on the way', async () => {
  const label = {
    name: 'label',
    rule: 'fields',
    match: { kinds: ['PersistentVolume'] },
    set: { 'metadata.labels.a': 'b' },
  };
  const project = newProject().state(boundClaim('data')).policies(retain());
  await project.synth();
  const plan = await project.policies(label, retain({ policy: 'Delete' })).plan();
  expect(plan.held.map(({ policy }) => policy)).not.toContain('label');
  expect(plan.changes[0].fields.map(({ to }) => to)).toEqual(['b', 'Retain']);
});
