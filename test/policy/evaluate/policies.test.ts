import { describe, expect, it } from 'vitest';
import {
  boundClaim,
  configMap,
  database,
  pod,
  resource,
  statefulSet,
  tryPolicies,
} from '../../../src/engine/testing/index.js';
import { containerImage, definePolicy, tolerations } from '../../../src/index.js';
import { mounting } from '../../support/operators.ts';
import { CONTAINERS, MAINTENANCE, namesOf, SPOT, TEMPLATE_TOLERATIONS } from '../../support/policies.ts';
import { edited } from '../../support/sync.ts';

const db = statefulSet('db', { containers: CONTAINERS });
const tagged = (name, tag) => containerImage({ name, container: 'agent', tag });
const onStatefulSets = (name, correct, more = {}) =>
  definePolicy({ name, match: { kinds: ['StatefulSet'] }, correct, ...more });

describe('several policies on one object', () => {
  it.each([
    ['both want a change', [tagged('a', '2.0'), tagged('b', '3.0')]],
    ['one is content with the state', [tagged('a', '1.0'), tagged('b', '3.0')]],
    [
      'one adds what the other removes',
      [tolerations({ name: 'a', add: [SPOT] }), tolerations({ name: 'b', remove: [SPOT] })],
    ],
    [
      'each sets a default',
      [1, 2].map((n) =>
        onStatefulSets(
          'ab'[n - 1],
          ({ spec }) => void Object.assign(spec, { minReadySeconds: spec.minReadySeconds ?? n }),
        ),
      ),
    ],
  ])('conflict if %s', (_, policies) => {
    expect(tryPolicies(policies, [db]).plan).toMatchObject({
      changes: [],
      held: [
        {
          reason: 'conflict',
          policy: 'a, b',
          policies: ['a', 'b'],
          message: expect.stringContaining('Policies a and b'),
        },
      ],
    });
  });

  it('add to one toleration list, in the order of their names', () => {
    const { plan } = tryPolicies(
      [tolerations({ name: 'b', add: [MAINTENANCE] }), tolerations({ name: 'a', add: [SPOT] })],
      [db],
    );
    expect(plan.changes[0].fields).toEqual([
      { path: TEMPLATE_TOLERATIONS, to: [SPOT, MAINTENANCE], policy: 'a, b', policies: ['a', 'b'] },
    ]);
  });

  it('build on each other within one run', () => {
    const label = onStatefulSets(
      'a-label',
      ({ metadata, spec }) =>
        void Object.assign(metadata.labels, { agent: spec.template.spec.containers[1].image.split(':')[1] }),
    );
    expect(tryPolicies([label, tagged('b-image', '2.0')], [db]).synced[0].metadata.labels.agent).toBe('2.0');
  });
});

it.each([
  [
    /never settles: .* spec.minReadySeconds again/,
    ({ spec }) => void Object.assign(spec, { minReadySeconds: (spec.minReadySeconds ?? 0) + 1 }),
  ],
  [/reads ConfigMap without saying so; add reads: \['ConfigMap'\]/, (_, cluster) => cluster.list('ConfigMap')],
  [
    /read only|not extensible/,
    (_, cluster) => void Object.assign(cluster.get('StatefulSet', 'db', 'default').spec, { replicas: 0 }),
  ],
  [/is async/, async () => {}],
  [/returns a new object/, (draft) => ({ ...draft })],
])('a policy fails with %s', (message, correct) => {
  expect(() => tryPolicies(onStatefulSets('own', correct), [db])).toThrow(message);
});

describe('match', () => {
  const namespace = (name, labels) => resource('v1', 'Namespace', name, {}, { namespace: '', labels });
  const state = [
    statefulSet('orders', { namespace: 'shop', labels: { tier: 'database' } }),
    statefulSet('cache', { namespace: 'shop' }),
    statefulSet('ledger', { namespace: 'team-a', labels: { tier: 'database' } }),
    edited(statefulSet('leaving', { namespace: 'shop' }), ({ metadata }) =>
      Object.assign(metadata, { deletionTimestamp: '2026-02-01T00:00:00Z' }),
    ),
    namespace('shop', { env: 'prod' }),
    namespace('team-a', {}),
  ];
  it.each([
    [{}, ['cache', 'orders', 'ledger']],
    [{ kinds: ['StatefulSet.apps'], namespaces: ['team-*'] }, ['ledger']],
    [{ names: ['{cache,ledger}'] }, ['cache', 'ledger']],
    [{ labels: { tier: 'database' }, namespaces: ['shop'] }, ['orders']],
    [{ labels: { matchExpressions: [{ key: 'tier', operator: 'DoesNotExist' }] } }, ['cache']],
    [{ namespaceLabels: 'env=prod' }, ['cache', 'orders']],
    [{ exclude: { namespaces: ['shop'], labels: 'tier' } }, ['cache', 'ledger']],
    [{ exclude: [{ names: ['cache'] }, { namespaceLabels: '!env' }] }, ['orders']],
    [{ clusters: ['te*'], names: ['cache'] }, ['cache']],
    [{ clusters: ['prod'] }, []],
  ])('%j selects %j', (match, names) => {
    expect(namesOf(tryPolicies(tolerations({ name: 'any', add: [SPOT], match }), state).plan.changes)).toEqual(names);
  });

  it('is not evaluated if it needs Namespaces and the state has none', () => {
    const policy = tolerations({ name: 'any', add: [SPOT], match: { exclude: { namespaceLabels: 'env=prod' } } });
    expect(tryPolicies(policy, state, { unlisted: ['Namespace'] }).plan).toMatchObject({
      changes: [],
      notEvaluated: [{ message: 'the state has no Namespaces' }],
    });
  });

  it('tells two kinds of the same name apart by their group', () => {
    const clusters = ['a.example.com', 'b.example.com'].map((group) =>
      resource(`${group}/v1`, 'Cluster', group[0], { spec: {} }),
    );
    const sized = (kind) =>
      definePolicy({
        name: 'size',
        match: { kinds: [kind] },
        correct: ({ spec }) => void Object.assign(spec, { size: 2 }),
      });
    expect(namesOf(tryPolicies(sized('Cluster.b.example.com'), clusters).plan.changes)).toEqual(['b']);
    expect(() => tryPolicies(sized('Cluster'), clusters)).toThrow(
      /ambiguous; write Cluster.a.example.com or Cluster.b.example.com/,
    );
  });
});

it('gives look-ups by kind, name, selector, owner, claim and configuration', () => {
  const state = [
    database('db', { replicas: 2, podSpec: mounting('settings') }),
    pod('bare'),
    boundClaim('other', { namespace: 'elsewhere' }),
    configMap('settings', {}),
  ];
  const names = (objects) => objects.map(({ metadata }) => metadata.name);
  let seen: unknown;
  const reads = ['Pod', 'PersistentVolumeClaim', 'PersistentVolume', 'ConfigMap'];
  const check = (owner, cluster) => {
    const [firstPod] = cluster.ownedBy(owner, 'Pod');
    const volume = cluster.volumeOf(cluster.claimsOf(firstPod)[0]);
    seen = {
      labelled: names(cluster.list('Pod', { labels: 'app=db' })),
      elsewhere: names(cluster.list('PersistentVolume', { namespace: 'elsewhere' })),
      chain: names([cluster.ownerOf(firstPod), firstPod, volume, cluster.claimOf(volume)]),
      claims: names(cluster.claimsOf(owner)),
      users: cluster
        .usersOf(cluster.get('ConfigMap', 'settings', 'default'))
        .map(({ workload, containers }) => [workload.metadata.name, containers]),
    };
  };
  tryPolicies(definePolicy({ name: 'look', match: { kinds: ['StatefulSet'] }, reads, check }), state);
  expect(seen).toEqual({
    labelled: ['db-0', 'db-1'],
    elsewhere: ['pv-elsewhere-other'],
    chain: ['db', 'db-0', 'pv-default-data-db-0', 'data-db-0'],
    claims: ['data-db-0', 'data-db-1'],
    users: [['db', ['db']]],
  });
});

describe('pods that a rollout replaces', () => {
  const both = tolerations({ name: 'both', add: [SPOT], runningPods: true });
  it.each([
    [{ type: 'RollingUpdate' }, ['db']],
    [{ type: 'RollingUpdate', rollingUpdate: { partition: 2 } }, ['db-0', 'db-1', 'db']],
    [{ type: 'OnDelete' }, ['db-0', 'db-1', 'db-2', 'db']],
  ])('are skipped under %j', (updateStrategy, names) => {
    expect(namesOf(tryPolicies(both, database('db', { spec: { updateStrategy } })).plan.changes)).toEqual(names);
  });

  it('are corrected in place if their workload is held', () => {
    const state = database('db', { replicas: 1, annotations: { 'meta.helm.sh/release-name': 'db' } });
    expect(namesOf(tryPolicies(both, state).plan.changes)).toEqual(['db-0']);
  });

  it("are found through a Deployment's ReplicaSet", () => {
    const replicaSet = resource('apps/v1', 'ReplicaSet', 'web-5d9', {});
    const state = [
      resource('apps/v1', 'Deployment', 'web', { spec: { selector: db.spec.selector, template: db.spec.template } }),
      pod('web-5d9-x', { owner: replicaSet, containers: { db: 'web:1' }, labels: { 'pod-template-hash': '5d9' } }),
    ];
    expect(namesOf(tryPolicies(both, state).plan.changes)).toEqual(['web']);
  });
});
