import { ApiObject } from 'cdk8s';
import * as plus from 'cdk8s-plus-27';
import { describe, expect, it } from 'vitest';
import { configMap, testPolicy, tryPolicies } from '../../../src/engine/testing/index.js';
import { ensure, synth, tolerations } from '../../../src/index.js';
import { MAINTENANCE } from '../../support/policies.ts';
import { newProject } from '../../support/project.ts';

const metadata = { name: 'cache', namespace: 'default' };
const building = (reads, build) => ensure({ name: 'cache', reads, build });
const settings = (data) =>
  building(['ConfigMap'], (chart) => new plus.ConfigMap(chart, 'settings', { metadata, data }));
const cache = (props = {}) =>
  building(
    ['StatefulSet', 'Service'],
    (chart) =>
      new plus.StatefulSet(chart, 'cache', {
        metadata,
        containers: [{ image: 'valkey:8', portNumber: 6379 }],
        ...props,
      }),
  );

testPolicy(settings({ size: '1' }), [
  {
    name: 'creates a missing object',
    state: [],
    corrections: { 'ConfigMap/default/cache': { 'data.size': '1', immutable: false } },
  },
  {
    name: 'never takes over one that it did not make',
    state: [configMap('cache', { size: '9' })],
    findings: { 'ConfigMap/default/cache': 'It exists, and trueup did not create it, so it is left alone.' },
  },
  {
    name: 'creates nothing where the state cannot say whether it exists',
    state: [],
    unlisted: ['ConfigMap'],
    notEvaluated: true,
  },
]);

const created = tryPolicies(cache(), []).synced;

testPolicy(cache({ replicas: 3 }), [
  {
    name: 'owns the replicas of what it made',
    state: created,
    corrections: { 'StatefulSet/default/cache': { 'spec.replicas': 3 } },
  },
]);

testPolicy(cache({ podManagementPolicy: plus.PodManagementPolicy.PARALLEL }), [
  { name: 'holds a change to an immutable field', state: created, held: { 'StatefulSet/default/cache': 'immutable' } },
]);

testPolicy(
  [cache(), tolerations({ name: 'tolerate', add: [MAINTENANCE] })],
  [
    {
      name: 'shares its object with another policy',
      state: created,
      corrections: { 'StatefulSet/default/cache': { 'spec.template.spec.tolerations': [MAINTENANCE] } },
    },
  ],
);

testPolicy(
  building(['Secret'], (chart) => new plus.Secret(chart, 'login', { metadata, stringData: { note: 'x' } })),
  [{ name: 'never writes a Secret', state: [], held: { 'Secret/default/cache': 'credential' } }],
);

testPolicy(settings({}), [
  {
    name: 'says so when it stops building a field, which then stays',
    state: tryPolicies(settings({ size: '1' }), []).synced,
    findings: { 'ConfigMap/default/cache': /no longer builds data.size/ },
  },
]);

describe('over several runs', () => {
  async function afterCreation() {
    const lists = [
      '{"apiVersion": "apps/v1", "kind": "StatefulSetList", "items": []}',
      '{"apiVersion": "v1", "kind": "ServiceList", "items": []}',
    ];
    const project = newProject({ 'snapshots/prod.json': lists.join('') + JSON.stringify(configMap('any', {})) });
    const run = (...policies) => synth({ directory: project.directory, policies });
    await run(cache());
    const live = Object.values(project.manifests()).map((manifest) => ({
      ...manifest,
      metadata: { ...manifest.metadata, uid: 'live' },
    }));
    return { project, run, live };
  }

  it('holds an immutable change while the state does not show the object yet', async () => {
    const { run } = await afterCreation();
    const { plan, files } = await run(cache({ podManagementPolicy: plus.PodManagementPolicy.PARALLEL }));
    expect([plan.clusters[0].held.map(({ reason }) => reason), files]).toEqual([['immutable'], []]);
  });

  it('pins a manifest that only another policy keeps', async () => {
    const { project, run, live } = await afterCreation();
    project.state(live);
    await run(tolerations({ name: 'tolerate', add: [MAINTENANCE] }));
    expect(project.manifest('cache').metadata.uid).toBe('live');
  });

  it('keeps the files of a policy that builds only what is missing', async () => {
    const { project, run, live } = await afterCreation();
    project.state(live);
    const looking = building(['StatefulSet', 'Service'], (_, cluster) =>
      ['StatefulSet', 'Service'].map((kind) => cluster.list(kind)),
    );
    expect((await run(looking)).files).toEqual([]);
  });
});

it.each([
  [
    /add 'Service' to its reads/,
    building(['StatefulSet'], (chart) => new ApiObject(chart, 'x', { apiVersion: 'v1', kind: 'Service', metadata })),
  ],
  [/needs a metadata.namespace/, building(['ConfigMap'], (chart) => new plus.ConfigMap(chart, 'x'))],
  [/is async/, building(['ConfigMap'], async () => {})],
])('fails with %s', (message, policy) => {
  expect(() => tryPolicies(policy, [])).toThrow(message);
});

it('creates an object that has nothing but a name, and then leaves it as it is', () => {
  const policy = building(
    ['ServiceAccount'],
    (chart) => new ApiObject(chart, 'account', { apiVersion: 'v1', kind: 'ServiceAccount', metadata }),
  );
  const { plan, synced } = tryPolicies(policy, []);
  expect(plan.changes).toMatchObject([{ object: { kind: 'ServiceAccount', name: 'cache' }, route: 'create' }]);
  expect(tryPolicies(policy, synced).plan).toMatchObject({ changes: [], findings: [] });
});
