import { expect, it } from 'vitest';
import { diffObjects } from '../../../src/core/kube/diff.js';
import { checkProposal, checkWritable } from '../../../src/deliver/guards/guards.js';
import { boundClaim, configMap, pod, resource, statefulSet } from '../../../src/engine/testing/index.js';
import { CONTAINERS, MAINTENANCE, podSpecOf } from '../../support/policies.ts';
import { edited } from '../../support/sync.ts';

// Each rule of the API server, with a change that breaks it and a like one that does not.

const IN_SOURCE = { removes: true, scales: true, pins: true };
const db = statefulSet('db', { containers: CONTAINERS });
const [claim, volume] = boundClaim('data', { reclaimPolicy: 'Retain' });
const bare = pod('bare', { podSpec: { activeDeadlineSeconds: 60 } });
const rolling = (kind, key) =>
  resource('apps/v1', kind, 'web', {
    spec: { selector: db.spec.selector, template: db.spec.template, [key]: { rollingUpdate: { maxUnavailable: 1 } } },
  });
const [deployment, daemonSet] = [rolling('Deployment', 'strategy'), rolling('DaemonSet', 'updateStrategy')];
const job = resource('batch/v1', 'Job', 'once', { spec: { template: db.spec.template } });
const service = resource('v1', 'Service', 'db', { spec: { selector: { app: 'db' } } });
const spreadOver = (matchLabels) => ({
  maxSkew: 1,
  topologyKey: 'zone',
  whenUnsatisfiable: 'DoNotSchedule',
  labelSelector: { matchLabels },
});

const set = (placeOf, fields) => (draft) => Object.assign(placeOf(draft), fields);
const inSpec = (fields) => set(({ spec }) => spec, fields);
const inMetadata = (fields) => set(({ metadata }) => metadata, fields);
const inPod = (fields) => set(podSpecOf, fields);
const inContainer = (fields) => set((draft) => (draft.spec.template ?? draft).spec.containers[0], fields);
const FROM_FIELD = { valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } };

function holdOf(before, edit, more = {}) {
  const after = edited(before, edit);
  const changes = diffObjects(before, after).map((difference) => ({ ...difference, policies: ['own'] }));
  return checkProposal({ before, after, changes, abilities: IN_SOURCE, mayDelete: [], ...more });
}

it.each([
  [/belongs to Kubernetes/, configMap('kube-root-ca.crt', {}), inMetadata({ labels: { a: 'b' } })],
  [/finalizers belongs to/, db, inMetadata({ finalizers: ['a'] })],
  [/selector cannot change/, deployment, ({ spec }) => Object.assign(spec.selector, { matchLabels: {} })],
  [/imagePullPolicy cannot change/, bare, inContainer({ imagePullPolicy: 'Always' })],
  [/image cannot change/, bare, inContainer({ image: undefined })],
  [/can only be lowered/, bare, inSpec({ activeDeadlineSeconds: 61 })],
  [/can only grow/, claim, ({ spec }) => Object.assign(spec.resources, { limits: { storage: '1Ti' } })],
  [/not a valid annotation key/, db, inMetadata({ annotations: { 'two words': 'a' } })],
  [
    /must be Retain or Delete/,
    db,
    inSpec({ persistentVolumeClaimRetentionPolicy: { whenDeleted: 'Keep', whenScaled: 'Retain' } }),
  ],
  [/not a valid label value/, db, inMetadata({ labels: { team: '{{ x }}' } })],
  [/not a valid label value/, db, inPod({ nodeSelector: { pool: '{{ x }}' } })],
  [/not a valid label value/, service, inSpec({ selector: { app: '{{ x }}' } })],
  [/not a valid label value/, db, inPod({ topologySpreadConstraints: [spreadOver({ app: '{{ x }}' })] })],
  [/must be at most 2147483647/, db, inSpec({ minReadySeconds: 2 ** 31 })],
  [/selector is missing/, db, inSpec({ selector: undefined })],
  [/has no image/, db, inContainer({ image: undefined })],
  [/takes no rollingUpdate/, deployment, ({ spec }) => Object.assign(spec.strategy, { type: 'Recreate' })],
  [/must have restartPolicy Always/, db, inPod({ restartPolicy: 'Never' })],
  [/valid name of its own/, db, inPod({ initContainers: [{ name: 'Setup', image: 'setup' }] })],
  [/valid name of its own/, db, inPod({ initContainers: [{ name: 'agent', image: 'setup' }] })],
  [/both value and valueFrom/, db, inContainer({ env: [{ name: 'A', value: 'a', ...FROM_FIELD }] })],
  [/would not arrive as it is/, db, inContainer({ args: ['a\u0085'] })],
  [/would not arrive as it is/, db, inPod({ tolerations: [{ ...MAINTENANCE, key: 'a\u0085' }] })],
])('refuses: %s', (message, object, edit) => {
  expect(holdOf(object, edit)?.message).toMatch(message);
});

it.each([
  [
    'the data of a ConfigMap',
    { ...configMap('settings', {}), immutable: false },
    ({ data }) => Object.assign(data, { a: 'b' }),
  ],
  [
    'another kind with the name of the root certificate',
    statefulSet('kube-root-ca.crt'),
    inSpec({ minReadySeconds: 1 }),
  ],
  ["a running pod's image", bare, inContainer({ image: 'postgres:17' })],
  ["a running pod's earlier deadline", bare, inSpec({ activeDeadlineSeconds: 59 })],
  ["a Job's later deadline", edited(job, inSpec({ activeDeadlineSeconds: 1 })), inSpec({ activeDeadlineSeconds: 2 })],
  ["a claim's attributes class", claim, inSpec({ volumeAttributesClassName: 'fast' })],
  ['a node selector', db, inPod({ nodeSelector: { 'example.com/pool': 'fast' } })],
  [
    'a template in a custom resource',
    resource('example.com/v1', 'Rule', 'a', { spec: {} }),
    inSpec({ matchLabels: { app: '{{ x }}' } }),
  ],
  ['a negative priority', db, inPod({ priority: -1 })],
  ['an annotation whose value is no label value', db, inMetadata({ annotations: { Note: 'two words' } })],
  ['OnDelete without rollingUpdate', db, inSpec({ updateStrategy: { type: 'OnDelete' } })],
  [
    "OnDelete beside a DaemonSet's rollingUpdate",
    daemonSet,
    ({ spec }) => Object.assign(spec.updateStrategy, { type: 'OnDelete' }),
  ],
  ["the mount of a claim template's volume", db, inContainer({ volumeMounts: [{ name: 'data', mountPath: '/data' }] })],
  [
    'a value, and a valueFrom',
    db,
    inContainer({
      env: [
        { name: 'A', value: 'a' },
        { name: 'B', ...FROM_FIELD },
      ],
    }),
  ],
  [
    'a Retain that cannot be pinned',
    edited(volume, inSpec({ persistentVolumeReclaimPolicy: 'Delete' })),
    inSpec({ persistentVolumeReclaimPolicy: 'Retain' }),
  ],
])('takes %s', (_, object, edit) => {
  expect(holdOf(object, edit, { abilities: { ...IN_SOURCE, pins: false } })).toBeUndefined();
});

it('judges only the tolerations that are new', () => {
  const odd = { ...MAINTENANCE, tolerationSeconds: 5 };
  const adding = (entry) => holdOf(statefulSet('db', { tolerations: [odd] }), inPod({ tolerations: [odd, entry] }));
  expect(adding({ ...MAINTENANCE, key: 'sound' })).toBeUndefined();
  expect(adding({ ...odd, key: 'other' }).message).toMatch(/needs effect NoExecute/);
});

it('refuses a new fault in a list that already has another', () => {
  const odd = statefulSet('db', { tolerations: [{ key: 'a', operator: 'Gt' }] });
  const edit = (draft) => podSpecOf(draft).tolerations.push({ ...MAINTENANCE, efect: 'NoSchedule' });
  expect(holdOf(odd, edit).message).toMatch(/efect is not a known key/);
});

it.each([
  [{ accessModes: ['ReadWriteOnce'] }, 'invalid'],
  [db.spec.volumeClaimTemplates[0].spec, undefined],
])('judges the claim template %j of a new StatefulSet', (spec, reason) => {
  const edit = inSpec({ volumeClaimTemplates: [{ metadata: { name: 'logs' }, spec, status: { phase: 'Pending' } }] });
  expect(holdOf(db, edit, { isNew: true })?.reason).toBe(reason);
});

it("lets no allowDelete make a volume that is created with Delete, nor stand for a change that is no policy's", () => {
  const edit = inSpec({ persistentVolumeReclaimPolicy: 'Delete' });
  expect(holdOf(volume, edit, { mayDelete: ['own'] })).toBeUndefined();
  expect(holdOf(volume, edit, { mayDelete: ['own'], isNew: true }).message).toMatch(/not Bound/);
  for (const policies of [[], ['own', 'other']]) {
    const changes = diffObjects(volume, edited(volume, edit)).map((difference) => ({ ...difference, policies }));
    expect(holdOf(volume, edit, { mayDelete: ['own'], changes }).message).toMatch(/add allowDelete/);
  }
});

it.each([
  ['app', ['own'], undefined],
  ['app', [], 'cannot-remove'],
  ['other', ['own'], 'cannot-remove'],
])('a manifest takes the label app away if it has written %s for %j', (key, policies, reason) => {
  const more = {
    abilities: { ...IN_SOURCE, removes: false },
    written: [{ path: ['metadata', 'labels', key], policies }],
  };
  expect(holdOf(db, inMetadata({ labels: {} }), more)?.reason).toBe(reason);
});

it('writes no field that a snapshot has left out', () => {
  const object = edited(db, inContainer({ args: ['<left out by trueup>'] }));
  const fields = [{ path: ['spec', 'template', 'spec', 'containers', { name: 'db' }, 'args'], policies: [] }];
  expect(checkWritable(object, fields).reason).toBe('not-in-snapshot');
});
