import { resource, statefulSet, testPolicy } from '../../../src/engine/testing/index.js';
import { containerImage } from '../../../src/index.js';
import { AGENT_IMAGE } from '../../support/policies.ts';

const DB = 'StatefulSet/default/db';
const DIGEST = `sha256:${'ab'.repeat(32)}`;
const running = (image) => [statefulSet('db', { containers: { db: 'postgres:16', agent: image } })];
const { template, selector } = running('agent:1')[0].spec;
const others = [
  resource('apps/v1', 'Deployment', 'web', { spec: { selector, template } }),
  resource('batch/v1', 'CronJob', 'backup', { spec: { schedule: '@daily', jobTemplate: { spec: { template } } } }),
];

testPolicy(
  containerImage({ name: 'image', container: 'agent', image: 'agent:2', labels: { 'example.com/agent': '2' } }),
  [
    {
      name: 'sets the image and the labels',
      state: running('old:1'),
      corrections: { [DB]: { [AGENT_IMAGE]: 'agent:2', 'metadata.labels["example.com/agent"]': '2' } },
    },
    {
      name: 'finds an init container',
      state: [
        statefulSet('db', {
          labels: { 'example.com/agent': '2' },
          podSpec: { initContainers: [{ name: 'agent', image: 'agent:1' }] },
        }),
      ],
      corrections: { [DB]: { 'spec.template.spec.initContainers[agent].image': 'agent:2' } },
    },
    {
      name: 'reports a missing container, and claims no version',
      state: [statefulSet('db')],
      findings: { [DB]: 'It has no container "agent", only db.' },
    },
    {
      name: 'covers Deployments, with no labels too, but not CronJobs',
      state: others,
      corrections: {
        'Deployment/default/web': { [AGENT_IMAGE]: 'agent:2', 'metadata.labels["example.com/agent"]': '2' },
      },
    },
  ],
);

testPolicy(containerImage({ name: 'tag', container: 'agent', tag: '2.0' }), [
  ...[
    ['agent', 'agent:2.0'],
    ['host:5000/team/agent', 'host:5000/team/agent:2.0'],
    ['host:5000/agent:1.0', 'host:5000/agent:2.0'],
  ].map(([from, to]) => ({
    name: `keeps the repository of ${from}`,
    state: running(from),
    corrections: { [DB]: { [AGENT_IMAGE]: to } },
  })),
  { name: 'holds an image that is pinned by digest', state: running(`agent:1.0@${DIGEST}`), held: { [DB]: 'policy' } },
  { name: 'leaves a pinned image with the right tag alone', state: running(`agent:2.0@${DIGEST}`) },
]);

testPolicy(
  containerImage({ name: 'pinned', container: 'agent', tag: `2.0@${DIGEST}`, match: { kinds: ['CronJob'] } }),
  [
    {
      name: 'pins a CronJob',
      state: others,
      corrections: {
        'CronJob/default/backup': {
          'spec.jobTemplate.spec.template.spec.containers[agent].image': `agent:2.0@${DIGEST}`,
        },
      },
    },
  ],
);
