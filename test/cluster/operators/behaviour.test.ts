import { describe, expect, it } from 'vitest';
import { violationsOf } from '../../../src/cluster/operators/operator.js';
import { boundClaim, resource } from '../../../src/engine/testing/index.js';
import { defineOperator } from '../../../src/index.js';
import {
  cloudNativePg,
  node,
  POSTGRES_IMAGE,
  rabbitMq,
  storageClass,
  zalando,
  zalandoPooler,
} from '../../support/operated.ts';
import { DEDICATED, MAINTENANCE, tolerate } from '../../support/policies.ts';
import { listOf, newProject } from '../../support/project.ts';
import { edited, synced } from '../../support/sync.ts';

// test/system/peers/operators sees each of these on the operator itself.

const POD = 'spec.template.spec';
const AMOUNTS = `${POD}.containers[postgres].resources`;
const change = (options, kinds = ['StatefulSet']) => ({ name: 'p', rule: 'fields', match: { kinds }, ...options });
const set = (path, value) => change({ set: { [path]: value } });
const remove = (path) => change({ remove: [path] });
const PRIORITY = set(`${POD}.priorityClassName`, 'high');
const ANNOTATE = set('spec.template.metadata.annotations.team', 'data');
const GROW = { name: 'grow', rule: 'volumeSize', match: { kinds: ['PersistentVolumeClaim'] }, atLeast: '50Gi' };
const WAVE = { rollout: { maxWorkloads: 1 } };

async function planOn(project, ...state) {
  await project.write({ 'raw.json': listOf(state) }).succeed('snapshot', '--state=raw.json', '--cluster=prod');
  return project.plan();
}

const planFor = (policy, ...state) => planOn(newProject().policies(policy), state);

/** Only an edit of the resource's own file can remove a field. */
function planInGit(policy, [{ metadata, ...content }, ...rest]) {
  const project = newProject({
    'apps/db.yaml': { ...content, metadata: { name: metadata.name, namespace: metadata.namespace } },
    'trueup.yaml': { sources: [{ match: { namespaces: ['default'] }, path: 'apps' }] },
  });
  return planOn(project.policies(policy), { ...content, metadata }, rest);
}

/** What is in flight once a policy's change is in the resource, and the operator's objects are `after`. */
async function inFlightAfter(policy, before, after = before) {
  const project = newProject({ 'trueup.yaml': WAVE }).policies(policy);
  await planOn(project, before);
  await project.synth();
  return (await planOn(project, synced(project, after))).wave.inFlight.map(({ message }) => message);
}

const outcome = (restarts, ...notes) => [{ restarts, notes: notes.map((note) => expect.stringMatching(note)) }];
const ROLLS = /does the restarts/;
const fieldsIn = ({ changes }) => Object.fromEntries(changes[0].fields.map(({ path, to }) => [path, to]));

describe('restarts', () => {
  const tolerating = zalando({ spec: { tolerations: [DEDICATED] }, podSpec: { tolerations: [DEDICATED] } });
  const SWAP = tolerate(MAINTENANCE, { remove: [DEDICATED] });
  const prometheus = (spec) =>
    resource('monitoring.coreos.com/v1', 'Prometheus', 'db', { spec: { replicas: 2, ...spec } });
  const override = (spec) => ({ spec: { override: { statefulSet: { spec } } } });

  it.each([
    ["CloudNativePG's priority class", PRIORITY, cloudNativePg(), outcome(0, /priorityClassName.*next rollout/)],
    [
      'the same beside a toleration',
      change({ set: { ...PRIORITY.set, [`${POD}.tolerations`]: [MAINTENANCE] } }),
      cloudNativePg(),
      outcome(2, ROLLS),
    ],
    ["CloudNativePG's labels", set('spec.template.metadata.labels.team', 'data'), cloudNativePg(), outcome(0)],
    ["CloudNativePG's annotations", ANNOTATE, cloudNativePg(), outcome(0)],
    [
      'a CloudNativePG cluster that is left alone',
      tolerate(),
      cloudNativePg({ annotations: { 'cnpg.io/reconciliationLoop': 'disabled' } }),
      outcome(0, /restarts no pod/),
    ],
    [
      'a hibernated CloudNativePG',
      tolerate(),
      cloudNativePg({ annotations: { 'cnpg.io/hibernation': 'on' } }),
      outcome(0, /restarts no pod/),
    ],
    ["Zalando's annotations", ANNOTATE, zalando(), outcome(0)],
    ["Zalando's priority class", PRIORITY, zalando(), outcome(2, ROLLS)],
    ['as many tolerations for Zalando as before', SWAP, tolerating, outcome(0, /tolerations.*next rollout/)],
    ['one more toleration for Zalando', tolerate(), tolerating, outcome(2, ROLLS)],
    ['a Prometheus', tolerate(), prometheus({ paused: false }), outcome(2, ROLLS)],
    ['a paused Prometheus', tolerate(), prometheus({ paused: true }), outcome(0, /restarts no pod.*paused/)],
    [
      'a Prometheus under OnDelete',
      tolerate(),
      prometheus({ updateStrategy: { type: 'OnDelete' } }),
      outcome(0, /OnDelete/),
    ],
    [
      'RabbitMQ under OnDelete',
      tolerate(),
      rabbitMq(override({ updateStrategy: { type: 'OnDelete' } })),
      outcome(0, /OnDelete/),
    ],
    [
      'a paused RabbitMQ',
      tolerate(),
      rabbitMq({ labels: { 'rabbitmq.com/pauseReconciliation': 'true' } }),
      outcome(0, /pauseReconciliation/),
    ],
    ["RabbitMQ's volumes", GROW, rabbitMq(), outcome(0)],
    [
      'the same after an earlier restart',
      GROW,
      rabbitMq({ annotations: { 'rabbitmq.com/lastRestartAt': '2026-01-05T09:00:00Z' } }),
      outcome(3, ROLLS),
    ],
  ])('are counted as the operator does them: %s', async (_, policy, state, changes) => {
    expect(await planFor(policy, state, storageClass())).toMatchObject({ changes, held: [], findings: [] });
  });

  const TEAM = { team: 'data' };
  it.each([
    [
      `${POD}.priorityClassName`,
      zalando({ spec: { podPriorityClassName: 'high' }, podSpec: { priorityClassName: 'high' } }),
      outcome(2, ROLLS),
    ],
    [
      `${AMOUNTS}.limits.cpu`,
      cloudNativePg({
        spec: { resources: { limits: { cpu: '2' } } },
        podSpec: { containers: [{ name: 'postgres', image: 'postgres:16', resources: { limits: { cpu: '2' } } }] },
      }),
      outcome(2, ROLLS),
    ],
    [
      'spec.template.metadata.labels.team',
      cloudNativePg({ spec: { inheritedMetadata: { labels: TEAM } }, podLabels: TEAM }),
      outcome(0, /does not take.*Pod orders-1 and Pod orders-2 by hand/),
    ],
    [
      'spec.template.metadata.annotations.team',
      rabbitMq({ ...override({ template: { metadata: { annotations: TEAM } } }), annotations: TEAM }),
      outcome(0, /does not take.*StatefulSet db-server by hand/),
    ],
  ])('are counted for the removal of %s', async (path, state, changes) => {
    expect(await planInGit(remove(path), state)).toMatchObject({ changes, held: [] });
  });

  it("are counted when the operator's default image returns", async () => {
    const policy = change({ remove: ['spec.dockerImage'], allowDowngrade: true }, ['postgresql.acid.zalan.do']);
    const plan = await planInGit(policy, zalando({ spec: { dockerImage: 'spilo-17:4.0' } }));
    expect(plan).toMatchObject({ changes: outcome(2, ROLLS), held: [] });
  });

  it('are not waited for if they never come', async () => {
    expect(await inFlightAfter(PRIORITY, cloudNativePg())).toEqual([]);
    expect(await inFlightAfter(SWAP, tolerating)).toEqual([]);
    expect(
      await inFlightAfter(tolerate(), rabbitMq({ labels: { 'rabbitmq.com/pauseReconciliation': 'true' } })),
    ).toEqual([]);
    expect(await inFlightAfter(tolerate(), cloudNativePg())).toEqual(['CloudNativePG has not updated orders-1 yet']);
  });

  it('are over once the pods have a toleration like those that admission adds', async () => {
    const unreachable = { key: 'node.kubernetes.io/unreachable', operator: 'Exists', effect: 'NoExecute' };
    expect(
      await inFlightAfter(tolerate({ ...unreachable, tolerationSeconds: 300 }, { name: 'p' }), cloudNativePg()),
    ).toEqual([]);
  });

  it('are waited for while the operator replaces the pods of an OnDelete StatefulSet', async () => {
    const withOldPods = ([cluster, statefulSet]) => [
      cluster,
      edited(statefulSet, ({ status }) => Object.assign(status, { updatedReplicas: 0, updateRevision: 'db-new' })),
    ];
    const [before, after] = [zalando(), zalando({ podSpec: { priorityClassName: 'high' } })];
    expect(await inFlightAfter(PRIORITY, before, [withOldPods(after), before.slice(2)])).toEqual([
      'Zalando Postgres Operator has not updated db-0 yet',
    ]);
    // An annotation that is changed in place leaves the pods at their revision.
    expect(await inFlightAfter(PRIORITY, before, [withOldPods(after), after.slice(2)])).toEqual([]);
  });
});

describe('a removal', () => {
  const team = { team: 'data' };

  it('takes the map along that it empties, which a CRD would refuse as null', async () => {
    const state = cloudNativePg({ spec: { inheritedMetadata: { labels: team } }, podLabels: team });
    const plan = await planInGit(remove('spec.template.metadata.labels.team'), state);
    expect(Object.keys(fieldsIn(plan))).toEqual(['spec.inheritedMetadata']);
  });

  it("is held if it leaves RabbitMQ no amount, since the CRD's defaults would return", async () => {
    const limits = `${POD}.containers[rabbitmq].resources.limits`;
    const state = rabbitMq({ spec: { resources: { limits: { cpu: '4', memory: '8Gi' } } } });
    expect(await planInGit(remove(limits), state)).toMatchObject({ changes: [], held: [{ reason: 'operator-owned' }] });
    expect(await planInGit(remove(`${limits}.cpu`), state)).toMatchObject({ changes: outcome(3, ROLLS), held: [] });
  });

  it('leaves CloudNativePG no empty list, for which it would restart a pod for ever', async () => {
    const state = cloudNativePg({
      spec: { affinity: { tolerations: [DEDICATED] } },
      podSpec: { tolerations: [DEDICATED] },
    });
    const policy = { name: 'p', rule: 'tolerations', remove: [DEDICATED] };
    expect(fieldsIn(await planInGit(policy, state))).toStrictEqual({ 'spec.affinity.tolerations': undefined });
    expect(await planFor(policy, state)).toMatchObject({ changes: [], held: [{ reason: 'cannot-remove' }] });
    const elsewhere = rabbitMq({ spec: { tolerations: [DEDICATED] } });
    expect(fieldsIn(await planFor(policy, elsewhere))).toEqual({ 'spec.tolerations': [] });
  });

  it('leaves it none by an undo either', async () => {
    const project = newProject().policies(tolerate(MAINTENANCE, { name: 'p' }));
    await planOn(project, cloudNativePg());
    await project.synth();
    await planOn(project, synced(project, cloudNativePg({ podSpec: { tolerations: [MAINTENANCE] } })));
    await project.policies().succeed('undo', 'p');
    expect(project.manifest('orders').spec?.affinity?.tolerations).toBeUndefined();
  });

  it("by an undo leaves what RabbitMQ's CRD demands of an override", async () => {
    const project = newProject().policies(PRIORITY);
    await planOn(project, rabbitMq());
    await project.synth();
    await planOn(project, synced(project, rabbitMq()));
    await project.policies().succeed('undo', 'p');
    const { template } = project.manifest('db').spec.override.statefulSet.spec;
    expect(template.spec).toEqual({ containers: [{ name: 'rabbitmq' }] });
  });

  it('leaves a section that switches something on', async () => {
    const resources = { limits: { cpu: '1' } };
    const state = [resource('monitoring.coreos.com/v1', 'Prometheus', 'db', { spec: { thanos: { resources } } })];
    const plan = await planInGit(remove(`${POD}.containers[thanos-sidecar].resources.limits.cpu`), state);
    expect(Object.keys(fieldsIn(plan))).toEqual(['spec.thanos.resources']);
  });
});

describe('a field that an operator manages in the resource', () => {
  const managedBy = (metadata) =>
    edited(rabbitMq({ spec: { override: {}, service: { type: 'ClusterIP' } } }), ([cluster]) => {
      const fieldsV1 = { 'f:metadata': metadata, 'f:spec': { 'f:override': {}, 'f:service': { 'f:type': {} } } };
      cluster.metadata.managedFields = [{ manager: 'manager', operation: 'Update', fieldsV1 }];
    });
  const FINALIZER = { 'f:finalizers': { '.': {}, 'v:"example.com/deletion"': {} } };
  const held = { changes: [], held: [{ reason: 'operator-owned' }] };

  it('is corrected if the operator has only written it back with its finalizer', async () => {
    expect(await planFor(PRIORITY, managedBy(FINALIZER))).toMatchObject({ changes: outcome(3, ROLLS), held: [] });
  });

  it('is held if another operator has set it, or it is not described', async () => {
    expect(await planFor(PRIORITY, managedBy(undefined))).toMatchObject(held);
    const expose = change({ set: { 'spec.service.type': 'NodePort' } }, ['RabbitmqCluster.rabbitmq.com']);
    expect(await planFor(expose, managedBy(FINALIZER))).toMatchObject(held);
  });
});

describe("Zalando's default amounts", () => {
  const partly = zalando({ spec: { resources: { requests: { cpu: '100m' } } } });

  it.each([
    ['the resource', zalando({ spec: { resources: { limits: { cpu: '1' } } } })],
    ['only the pods', partly],
  ])('hold the removal of a limit that %s has', async (_, state) => {
    expect(await planInGit(remove(`${AMOUNTS}.limits.cpu`), state)).toMatchObject({
      changes: [],
      held: [{ reason: 'operator-owned', message: expect.stringContaining(`in place of ${AMOUNTS}.limits.cpu`) }],
    });
  });

  it('count as what the pods have, and are not copied', async () => {
    const policy = change({
      atLeast: { [`${AMOUNTS}.limits.memory`]: '300Mi' },
      set: { [`${AMOUNTS}.limits.cpu`]: 2 },
    });
    expect(fieldsIn(await planFor(policy, partly))).toEqual({ 'spec.resources.limits.cpu': '2' });
  });

  it('do not keep a wave waiting for a limit that the operator has raised', async () => {
    const withLimit = (memory) => zalando({ resources: { limits: { memory } } });
    const limit = (memory) => set(`${AMOUNTS}.limits.memory`, memory);
    expect(await inFlightAfter(limit('200Mi'), withLimit('500Mi'), withLimit('250Mi'))).toEqual([]);
    expect(await inFlightAfter(limit('1Gi'), withLimit('500Mi'))).toHaveLength(1);
  });
});

it("takes Zalando's kind in allowOwners, although that is in lower case", async () => {
  const plan = await planFor({ ...PRIORITY, allowOwners: ['postgresql.acid.zalan.do'] }, zalando());
  expect(plan.changes).toMatchObject([{ object: { kind: 'StatefulSet' } }]);
});

describe('a resource that complies', () => {
  const spec = { priorityClassName: 'high' };

  it('gets a finding while its pods do not', async () => {
    expect(await planFor(PRIORITY, cloudNativePg({ spec }))).toMatchObject({
      changes: [],
      findings: [
        { object: { name: 'orders' }, message: expect.stringContaining(`differ in ${POD}.priorityClassName`) },
      ],
    });
  });

  it('gets one for what the policy removes and only the pods have', async () => {
    const plan = await planFor(
      remove('spec.template.metadata.labels.team'),
      cloudNativePg({ podLabels: { team: 'a' } }),
    );
    expect(plan).toMatchObject({ changes: [], findings: [{ message: expect.stringContaining('labels.team') }] });
  });

  it('gets none if they comply, differ in something else, or are being replaced', async () => {
    const rolling = edited(cloudNativePg({ spec }), ([, pod]) => Object.assign(pod, { status: { phase: 'Pending' } }));
    const other = cloudNativePg({ spec: { ...spec, affinity: { tolerations: [DEDICATED] } }, podSpec: spec });
    for (const state of [cloudNativePg({ spec, podSpec: spec }), other, rolling])
      expect(await planFor(PRIORITY, state)).toMatchObject({ changes: [], findings: [] });
  });
});

describe("Zalando's pooler", () => {
  const pooled = (spec = { enableConnectionPooler: true }, role = 'master') => [zalando({ spec }), zalandoPooler(role)];
  const inZone = set(`${POD}.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution`, {
    nodeSelectorTerms: [{ matchExpressions: [{ key: 'zone', operator: 'In', values: ['a'] }] }],
  });
  const UPGRADE = { name: 'p', rule: 'containerImage', container: 'connection-pooler', tag: '1.1' };

  it("is named when it gets the database's node affinity", async () => {
    const plan = await planFor(inZone, pooled());
    expect(plan.changes).toMatchObject(outcome(2, ROLLS, /nodeAffinity.*pods of db-pooler.*next rollout/));
  });

  it('has to fit a node under that affinity', async () => {
    const large = edited(pooled(), ([, { spec }]) => {
      spec.template.spec.containers[0].resources = { requests: { cpu: '8' } };
    });
    const nodes = [node('a', { labels: { zone: 'a' } }), node('b', { allocatable: { cpu: '16', memory: '8Gi' } })];
    expect((await planFor(inZone, large, nodes)).held).toMatchObject([{ reason: 'unschedulable' }]);
    expect((await planFor(inZone, pooled(), nodes)).held).toEqual([]);
  });

  it('restarts for an annotation', async () => {
    expect((await planFor(ANNOTATE, pooled())).changes).toMatchObject(outcome(3, ROLLS));
  });

  it('does not take the database along', async () => {
    const plan = await planFor(tolerate(MAINTENANCE, { match: { kinds: ['Deployment'] } }), pooled());
    expect(plan).toMatchObject({ changes: [], held: [{ reason: 'operator-owned' }] });
  });

  it.each([
    [{ enableConnectionPooler: true }, 'master'],
    [{ connectionPooler: { numberOfInstances: 3 } }, 'master'],
    [{ enableConnectionPooler: false, enableReplicaConnectionPooler: true }, 'replica'],
  ])('gets its image in the resource under %j', async (spec, role) => {
    const plan = await planFor(UPGRADE, pooled(spec, role));
    expect(fieldsIn(plan)).toEqual({ 'spec.connectionPooler.dockerImage': 'pgbouncer:1.1' });
  });

  it("does not get it if that would switch the primary's pooler on", async () => {
    const plan = await planFor(UPGRADE, pooled({ enableReplicaConnectionPooler: true }, 'replica'));
    expect(plan).toMatchObject({ changes: [], held: [{ reason: 'operator-owned' }] });
  });
});

describe('a size in a resource', () => {
  const withClaims = (sizes, spec) => [
    cloudNativePg({ spec }).slice(0, 3),
    Object.entries(sizes).map(([name, storage]) => boundClaim(name, { storage })),
    storageClass(),
  ];
  const resize = (size) => change({ set: { 'spec.storage.size': size } }, ['Cluster.postgresql.cnpg.io']);
  const heldFor = (text) => ({ changes: [], held: [{ reason: 'immutable', message: expect.stringContaining(text) }] });

  it('is not set below a claim that was grown by hand', async () => {
    const state = withClaims({ 'orders-1': '10Gi', 'orders-2': '100Gi' });
    expect(await planFor(GROW, state)).toMatchObject(heldFor('Claim orders-2 has 100Gi'));
    expect(await planFor(resize('50Gi'), state)).toMatchObject(heldFor('Claim orders-2 has 100Gi'));
    expect(fieldsIn(await planFor(resize('100Gi'), state))).toEqual({ 'spec.storage.size': '100Gi' });
  });

  it('is not lowered, even where the state has no claims', async () => {
    expect(await planFor(resize('5Gi'), withClaims({}))).toMatchObject(heldFor('The resource has 10Gi'));
  });

  it("is not bound by another volume's claims", async () => {
    const state = withClaims({ 'orders-1': '10Gi', 'orders-1-wal': '100Gi' }, { walStorage: { size: '100Gi' } });
    expect(fieldsIn(await planFor(GROW, state))).toEqual({ 'spec.storage.size': '50Gi' });
  });

  it('gets a finding if only the claims are large enough', async () => {
    expect(await planFor(GROW, withClaims({ 'orders-1': '100Gi' }))).toMatchObject({
      changes: [],
      findings: [{ message: expect.stringContaining('gives a new replica only 10Gi') }],
    });
    expect((await planFor(GROW, withClaims({ 'orders-1': '100Gi' }, { storage: { size: '50Gi' } }))).findings).toEqual(
      [],
    );
  });

  it.each([
    ['Cold_Data', 'cold-data'],
    ['a_b_c', 'a-b-c'],
  ])('is found for the tablespace %s', async (name, suffix) => {
    const state = withClaims(
      { [`orders-1-tbs-${suffix}`]: '10Gi' },
      { tablespaces: [{ name, storage: { size: '10Gi' } }] },
    );
    expect(fieldsIn(await planFor(GROW, state))).toEqual({ 'spec.tablespaces': [{ name, storage: { size: '50Gi' } }] });
  });
});

it.each([{ inPlace: ['image'] }, { overlooks: { tolerations: 'sometimes' } }, { idleIf: ['a..b'] }])(
  'refuses a description with %j',
  (wrong) => {
    const components = [{ at: 'spec', children: { kind: 'Pod', labels: { app: 'db' } }, ...wrong }];
    expect(violationsOf(defineOperator({ name: 'Own', kind: 'Own.example.com', components }))).toHaveLength(1);
  },
);

it.each([
  ['99.1', [expect.stringMatching(/new major version/)]],
  [`${/:(\d+)/.exec(POSTGRES_IMAGE)[1]}.99`, []],
])('an upgrade of CloudNativePG to %s has the risks %j', async (tag, risks) => {
  const policy = { name: 'p', rule: 'containerImage', container: 'postgres', tag };
  expect((await planFor(policy, cloudNativePg())).changes).toMatchObject([{ risks }]);
});

it.each([
  ['postgres', 0],
  ['connection-pooler', 0],
  ['absent', 2],
])('a policy for the container %s of a database with a pooler has %i findings', async (container, findings) => {
  const state = [zalando({ spec: { enableConnectionPooler: true } }), zalandoPooler()];
  const plan = await planFor({ name: 'p', rule: 'containerImage', container, tag: '99.0' }, state);
  expect(plan.findings).toHaveLength(findings);
});
