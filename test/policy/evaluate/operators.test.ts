import { describe, expect, it } from 'vitest';
import { resource, statefulSet, testPolicy, tryPolicies } from '../../../src/engine/testing/index.js';
import {
  containerImage,
  defineOperator,
  definePolicy,
  fields,
  imageRegistry,
  nodePool,
  tolerations,
} from '../../../src/index.js';
import { application, appliedBy, editsBy, gitOpsProject, scripted, tolerationLines } from '../../support/gitops.ts';
import { cloudNativePg, elasticsearch, POSTGRES } from '../../support/operated.ts';
import { DEDICATED, MAINTENANCE, namesOf, tolerate } from '../../support/policies.ts';
import { listOf, newProject } from '../../support/project.ts';
import { edited, synced } from '../../support/sync.ts';

const TIER = { tier: 'database' };
const TOLERATED = { [POSTGRES]: { 'spec.affinity.tolerations': [MAINTENANCE] } };
const maintenance = (more) => tolerations({ name: 'maintenance', add: [MAINTENANCE], ...more });

testPolicy(maintenance({ match: { labels: TIER, exclude: { labels: 'frozen' } } }), [
  { name: 'reaches a resource by its own labels', state: cloudNativePg({ labels: TIER }), corrections: TOLERATED },
  { name: "reaches it by its pods' labels", state: cloudNativePg({ podLabels: TIER }), corrections: TOLERATED },
  {
    name: 'reaches one that has no pods yet',
    state: cloudNativePg({ labels: TIER }).slice(0, 1),
    corrections: TOLERATED,
  },
  { name: 'passes over one that fits by neither', state: cloudNativePg(), selectsNothing: true },
  {
    name: 'passes over one whose pods are excluded',
    state: cloudNativePg({ labels: TIER, podLabels: { frozen: 'yes' } }),
    selectsNothing: true,
  },
  {
    name: "adds to the resource's own list",
    state: cloudNativePg({ labels: TIER, spec: { affinity: { tolerations: [DEDICATED] } } }),
    corrections: { [POSTGRES]: { 'spec.affinity.tolerations': [DEDICATED, MAINTENANCE] } },
  },
  {
    name: 'says so if the state has its pods and not the resource',
    state: cloudNativePg({ podLabels: TIER }).slice(1),
    notEvaluated: true,
  },
]);

testPolicy(
  [
    containerImage({ name: 'tag', container: 'postgres', tag: '16.5' }),
    imageRegistry({ name: 'mirror', from: 'ghcr.io', to: 'mirror.example.com' }),
    fields({
      name: 'size',
      atLeast: { 'spec.template.spec.containers[*].resources.requests.memory': '1Gi' },
      set: { 'spec.template.metadata.labels.team': 'data' },
    }),
  ],
  [
    {
      name: "start from the operator's defaults, and compose",
      state: cloudNativePg(),
      corrections: {
        [POSTGRES]: {
          'spec.imageName': 'mirror.example.com/cloudnative-pg/postgresql:16.5',
          'spec.resources.requests.memory': '1Gi',
          'spec.inheritedMetadata.labels.team': 'data',
        },
      },
    },
  ],
);

it('holds all that a policy wants if the resource has no field for a part, and says which', () => {
  const policy = fields({
    name: 'both',
    set: { 'spec.template.spec.priorityClassName': 'high', 'spec.template.spec.hostNetwork': true },
  });
  expect(tryPolicies(policy, cloudNativePg()).plan).toMatchObject({
    changes: [],
    held: [
      {
        reason: 'operator-owned',
        message: expect.stringContaining('no field for spec.template.spec.hostNetwork'),
        fields: [{}, {}],
      },
    ],
  });
});

it('reports a policy that fails on a stand-in, and goes on', () => {
  const policy = definePolicy({
    name: 'strict',
    match: { kinds: ['StatefulSet'] },
    correct: ({ spec }) => void spec.volumeClaimTemplates[0].spec,
  });
  expect(tryPolicies(policy, [cloudNativePg(), statefulSet('db')]).plan.findings).toMatchObject([
    { object: { name: 'orders' } },
  ]);
});

describe('an operator of your own', () => {
  const SEARCH = 'Search.example.com/default/logs';
  const definition = {
    name: 'Search Operator',
    kind: 'Search.example.com',
    components: [
      {
        at: 'spec.pools[*]',
        children: { kind: 'StatefulSet', labels: { search: '{name}', pool: '{entry}' } },
        replicas: 'count',
        podSpec: ['pod', '/spec.pod'],
        containers: { search: { image: { tag: '/spec.version' } } },
      },
    ],
  };
  const operator = defineOperator(definition);
  const pools = [
    { name: 'hot', count: 3 },
    { name: 'warm', count: 1 },
  ];
  const state = [
    resource('example.com/v1', 'Search', 'logs', {
      spec: { version: '8.1', pod: { tolerations: [DEDICATED] }, pools },
    }),
    // They have no owner reference.
    pools.map(({ name, count }) =>
      statefulSet(`logs-${name}`, {
        replicas: count,
        labels: { search: 'logs', pool: name },
        containers: { search: 'search:8.1' },
      }),
    ),
  ];
  const HOT = { match: { labels: { pool: 'hot' } } };

  testPolicy(
    [operator, maintenance(HOT)],
    [
      {
        name: 'changes only the selected component, and keeps what that inherits',
        state,
        corrections: {
          [SEARCH]: { 'spec.pools': [{ ...pools[0], pod: { tolerations: [DEDICATED, MAINTENANCE] } }, pools[1]] },
        },
      },
    ],
  );
  testPolicy(
    [operator, containerImage({ name: 'all', container: 'search', tag: '8.2' })],
    [{ name: 'writes a field that the components share', state, corrections: { [SEARCH]: { 'spec.version': '8.2' } } }],
  );
  testPolicy(
    [operator, containerImage({ name: 'one', container: 'search', tag: '8.2', ...HOT })],
    [{ name: 'holds that for one component alone', state, held: { [SEARCH]: 'operator-owned' } }],
  );
  testPolicy(
    [operator, containerImage({ name: 'back', container: 'search', tag: '8.0' })],
    [{ name: 'holds a downgrade', state, held: { [SEARCH]: 'downgrade' } }],
  );
  testPolicy(
    [operator, imageRegistry({ name: 'mirror', from: 'docker.io', to: 'mirror.example.com' })],
    [{ name: 'holds a part of an image that has no field', state, held: { [SEARCH]: 'operator-owned' } }],
  );
  testPolicy(
    [operator, maintenance({ ...HOT, allowOwners: ['Search.example.com'] })],
    [
      {
        name: 'corrects the child under allowOwners',
        state,
        corrections: { 'StatefulSet/default/logs-hot': { 'spec.template.spec.tolerations': [MAINTENANCE] } },
      },
    ],
  );
  testPolicy(
    [operator, nodePool({ name: 'pool', nodeSelector: { pool: 'db' }, ...HOT })],
    [
      {
        name: 'honours an exception for a child',
        state,
        settings: { exceptions: [{ policy: 'pool', match: { names: ['logs-hot'] }, reason: 'Later' }] },
      },
    ],
  );

  it('is loaded from the policies, and gives from a snapshot what it gives from an export', async () => {
    const module = (value) => ({
      'policies/search.ts': `import { defineOperator } from 'trueup'; export default defineOperator(${JSON.stringify(value)});`,
    });
    const project = newProject({ ...module(definition), 'raw.json': listOf(state, cloudNativePg()) }).policies(
      tolerate(),
    );
    const fromExport = ['--state=raw.json', '--cluster=prod'];
    await project.succeed('snapshot', ...fromExport);
    expect(await project.plan()).toEqual(await project.plan(...fromExport));
    expect((await project.plan()).changes.map(({ restarts }) => restarts)).toEqual([2, 4]);

    const broken = edited(definition, ({ components }) => Object.assign(components[0], { replicas: 'a..b' }));
    expect(await project.write(module(broken)).trueup('plan')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('components[0].replicas is not a valid path'),
    });
  });
});

it('edits a resource that Git deploys in its file', async () => {
  const app = application('shop', { path: 'apps' }, { namespace: 'default' });
  const [cluster, ...children] = cloudNativePg();
  const source =
    'apiVersion: postgresql.cnpg.io/v1\nkind: Cluster\nmetadata:\n  name: orders\nspec:\n  instances: 2\n  storage:\n    size: 10Gi\n';
  const project = gitOpsProject({ 'apps/orders.yaml': source })
    .state(app, appliedBy(app, [cluster]), children)
    .policies(tolerate());
  expect((await project.plan()).changes).toMatchObject([
    { restarts: 2, notes: ['CloudNativePG does the restarts, in its own order.'] },
  ]);
  expect(await editsBy(project)).toEqual({ 'apps/orders.yaml': ['+  affinity:', ...tolerationLines(4)] });
});

it("a wave counts an operator's restarts, and waits for its pods", async () => {
  const project = newProject({
    'trueup.yaml': { rollout: { maxWorkloads: 1 } },
    ...scripted('pool', "pod.nodeSelector = { pool: 'db' };"),
  });
  const second = cloudNativePg({ name: 'second' });
  const waitingWith = async (first) => {
    await project
      .write({ 'raw.json': listOf(first, second) })
      .succeed('snapshot', '--state=raw.json', '--cluster=prod');
    return namesOf((await project.plan()).waiting);
  };
  expect(await waitingWith(cloudNativePg())).toEqual(['second']);
  await project.synth();
  const rolled = synced(project, cloudNativePg({ podSpec: { nodeSelector: { pool: 'db' } } }));

  expect(await waitingWith(synced(project, cloudNativePg()))).toEqual(['second']);
  expect(
    await waitingWith(rolled.filter(({ kind, metadata }) => kind !== 'Pod' || metadata.name !== 'orders-2')),
  ).toEqual(['second']);
  expect(await waitingWith(rolled)).toEqual([]);
});

it.each([
  ['StatefulSet/default/logs-es-data', {}, 'skips', 'goes by Elasticsearch.elasticsearch.k8s.elastic.co/default/logs'],
  ['Elasticsearch/default/logs', {}, 'corrects', 'spec.nodeSets'],
  ['Elasticsearch/default/logs', { labels: 'absent' }, 'not selected', 'neither it nor its workloads'],
])('explains %s under the match %j', async (id, match, verdict, why) => {
  const project = newProject().state(elasticsearch()).policies(tolerate(MAINTENANCE, { match }));
  const { explanations } = JSON.parse((await project.succeed('explain', id, '--format=json')).stdout);
  expect(explanations[0].verdicts).toMatchObject([{ verdict, why: expect.stringContaining(why) }]);
});
