import { describe, expect, it } from 'vitest';
import { resource, statefulSet, testPolicy } from '../../../src/engine/testing/index.js';
import { fields } from '../../../src/index.js';
import { cloudNativePg, POSTGRES } from '../../support/operated.ts';
import { CONTAINERS, podSpecOf } from '../../support/policies.ts';
import { newProject } from '../../support/project.ts';

const DB = 'StatefulSet/default/db';
const POD = 'spec.template.spec';
const GRACE = `${POD}.terminationGracePeriodSeconds`;
const db = (containers = [{}], more = {}) =>
  statefulSet('db', {
    podSpec: {
      containers: containers.map((one, i) => ({ name: Object.keys(CONTAINERS)[i], image: 'postgres:16', ...one })),
      ...more,
    },
  });
const inContainer = (name, path) => `${POD}.containers[${name}].${path}`;
const one = (name, options, state, corrections, more) =>
  testPolicy(fields({ name: 'fields', ...options }), [
    { name, state: [state], corrections: corrections && { [DB]: corrections }, ...more },
  ]);

one(
  'set makes what is missing on the way',
  {
    set: {
      [inContainer('db', 'env[TZ].value')]: 'UTC',
      'metadata.labels["example.com/team"]': 'data',
      [inContainer('db', 'ports[5432,TCP].name')]: 'sql',
    },
  },
  db([{ ports: [{ containerPort: 5432, protocol: 'TCP' }] }]),
  {
    [inContainer('db', 'env[TZ].name')]: 'TZ',
    [inContainer('db', 'env[TZ].value')]: 'UTC',
    'metadata.labels["example.com/team"]': 'data',
    [inContainer('db', 'ports[5432,TCP].name')]: 'sql',
  },
);
one('set makes no container', { set: { [inContainer('typo', 'image')]: 'a:1' } }, db(), undefined, {
  findings: { [DB]: `It has no ${POD}.containers[typo].` },
});
one(
  'default leaves a value alone, in every container',
  { default: { [inContainer('*', 'resources.requests.cpu')]: 1 } },
  db([{ resources: { requests: { cpu: '100m' } } }, {}]),
  { [inContainer('agent', 'resources.requests.cpu')]: '1' },
);
one('atLeast raises a number', { atLeast: { [GRACE]: 120 } }, db(), { [GRACE]: 120 });
one('atLeast and atMost leave what is between', { atLeast: { [GRACE]: 30 }, atMost: { [GRACE]: 60 } }, db());
one(
  'atLeast compares quantities, and takes a limit for a missing request',
  { atLeast: { [inContainer('*', 'resources.requests.memory')]: '1Gi' } },
  db([{ resources: { requests: { memory: '1000Mi' } } }, { resources: { limits: { memory: '2Gi' } } }]),
  { [inContainer('db', 'resources.requests.memory')]: '1Gi' },
);
one(
  'atLeast sets no limit where there is none',
  { atLeast: { [inContainer('*', 'resources.limits.memory')]: '1Gi' } },
  db(),
);
one(
  'atMost lowers a limit, and sets a missing one',
  { atMost: { [inContainer('*', 'resources.limits.cpu')]: '2' } },
  db([{ resources: { limits: { cpu: '2500m' } } }, {}]),
  { [inContainer('db', 'resources.limits.cpu')]: '2', [inContainer('agent', 'resources.limits.cpu')]: '2' },
);
one(
  'remove is held beside the object',
  { remove: [inContainer('*', 'resources.limits.cpu')] },
  db([{ resources: { limits: { cpu: '1' } } }]),
  undefined,
  { held: { [DB]: 'cannot-remove' } },
);
one(
  'remove of what is not there does nothing',
  { remove: [inContainer('*', 'resources.limits.cpu'), `${POD}.volumes[none]`] },
  db(),
);

testPolicy(
  fields({
    name: 'custom',
    match: { kinds: ['Database.example.com'] },
    atLeast: { 'spec.pools[*].count': 3 },
    set: { 'spec.pools[hot].fast': true },
  }),
  [
    {
      name: 'works on a custom resource',
      state: [
        resource('example.com/v1', 'Database', 'db', {
          spec: {
            pools: [
              { name: 'hot', count: 1 },
              { name: 'warm', count: 5 },
            ],
          },
        }),
      ],
      corrections: {
        'Database.example.com/default/db': {
          'spec.pools': [
            { name: 'hot', count: 3, fast: true },
            { name: 'warm', count: 5 },
          ],
        },
      },
    },
  ],
);

const typed = (lines) => newProject({ 'policies/a.yaml': `- name: a\n  rule: fields\n${lines}\n` }).state(db());

it.each([
  [`  set:\n    ${POD}.containers[db.image: a`, 'is not a field path'],
  [`  set:\n    ${POD}.priorityClasName: a`, 'did you mean "priorityClassName"'],
  [`  set:\n    ${POD}.containers.image: a`, 'a list needs [name] or [*]'],
  ['  set:\n    metadata.labels.example.com: a', 'a key with dots'],
  [`  set:\n    ${GRACE}: long`, 'must be a whole number'],
  [`  set:\n    ${GRACE}:`, 'is empty'],
  [`  set:\n    ${inContainer('*', 'resources.limits.memory')}: 2GB`, 'is not a valid quantity'],
  [`  atLeast:\n    ${inContainer('*', 'resources.limits.memory')}: 2 Gi`, 'must be a number, or a quantity'],
  [`  atMost:\n    ${POD}.priorityClassName: 2`, 'holds no number'],
  ['  remove:\n    - spec..replicas', 'is not a field path'],
])('tells the line of %j', async (lines, message) => {
  const { code, stderr } = await typed(lines).trueup('plan');
  expect([code, stderr]).toEqual([2, expect.stringContaining(message)]);
  expect(stderr).toContain('policies/a.yaml:4: ');
});

it('reads a number as the text that was typed where Kubernetes wants a text', async () => {
  const project = typed(`  set:\n    ${inContainer('db', 'env[VERSION].value')}: 2.10`);
  await project.synth();
  expect(podSpecOf(project.manifest('db')).containers[0].env).toEqual([{ name: 'VERSION', value: '2.10' }]);
});

describe('a pod. path', () => {
  const options = {
    set: { 'pod.priorityClassName': 'database' },
    atLeast: { 'pod.containers[*].resources.requests.cpu': 1 },
  };
  const { template } = db().spec;
  const nightly = resource('batch/v1', 'CronJob', 'nightly', { spec: { jobTemplate: { spec: { template } } } });
  const under = (spec) => ({
    [`${spec}.priorityClassName`]: 'database',
    [`${spec}.containers[db].resources.requests.cpu`]: '1',
  });

  testPolicy(fields({ name: 'any-kind', ...options }), [
    {
      name: 'is in the template of each kind',
      state: [db(), nightly],
      corrections: { [DB]: under(POD), 'CronJob/default/nightly': under('spec.jobTemplate.spec.template.spec') },
    },
    {
      name: "is in an operator's own fields",
      state: cloudNativePg(),
      corrections: { [POSTGRES]: { 'spec.priorityClassName': 'database', 'spec.resources.requests.cpu': '1' } },
    },
  ]);

  testPolicy(fields({ name: 'custom', set: options.set, match: { kinds: ['Cache.example.com'] } }), [
    {
      name: 'is in the template of a custom resource, and makes none',
      state: [
        resource('example.com/v1', 'Cache', 'with', { spec: { template } }),
        resource('example.com/v1', 'Cache', 'without', { spec: {} }),
      ],
      corrections: { 'Cache.example.com/default/with': { [`${POD}.priorityClassName`]: 'database' } },
      findings: { 'Cache.example.com/default/without': 'It has no pod template.' },
    },
  ]);

  it.each([
    [{ set: { 'pod.priorityClasName': 'a' } }, /did you mean "priorityClassName"/],
    [{ set: { 'pod.terminationGracePeriodSeconds': 'long' } }, /whole number/],
    [{ set: options.set, match: { kinds: ['Service'] } }, /has no pods/],
  ])('is refused in %j', (given, message) => {
    expect(fields({ name: 'fields', ...given }).violations).toMatchObject([
      { message: expect.stringMatching(message) },
    ]);
  });
});
