import { expect, it } from 'vitest';
import { expectPolicy, resource, statefulSet, testPolicy } from '../../../src/engine/testing/index.js';
import { nodePool } from '../../../src/index.js';
import { cloudNativePg, POSTGRES } from '../../support/operated.ts';
import { DEDICATED, SPOT, TEMPLATE_TOLERATIONS } from '../../support/policies.ts';

const DB = 'StatefulSet/default/db';
const SELECTOR = 'spec.template.spec.nodeSelector';

testPolicy(nodePool({ name: 'pool', nodeSelector: { pool: 'db' }, tolerations: [DEDICATED] }), [
  {
    name: 'sets both, and keeps what the workload has',
    state: [statefulSet('db', { tolerations: [SPOT], podSpec: { nodeSelector: { pool: 'old', arch: 'arm64' } } })],
    corrections: { [DB]: { [SELECTOR]: { pool: 'db', arch: 'arm64' }, [TEMPLATE_TOLERATIONS]: [SPOT, DEDICATED] } },
  },
  {
    name: 'leaves one that is there',
    state: [statefulSet('db', { tolerations: [DEDICATED], podSpec: { nodeSelector: { pool: 'db' } } })],
  },
  {
    name: "moves an operator's pods",
    state: cloudNativePg(),
    corrections: { [POSTGRES]: { 'spec.affinity.nodeSelector.pool': 'db', 'spec.affinity.tolerations': [DEDICATED] } },
  },
]);

const { template, selector } = statefulSet('db').spec;
const others = [
  resource('apps/v1', 'DaemonSet', 'logs', { spec: { selector, template } }),
  resource('batch/v1', 'CronJob', 'nightly', { spec: { schedule: '0 1 * * *', jobTemplate: { spec: { template } } } }),
];
const AGENT = { 'DaemonSet/default/logs': { [SELECTOR]: { pool: 'db' } } };
const JOB = { 'CronJob/default/nightly': { 'spec.jobTemplate.spec.template.spec.nodeSelector': { pool: 'db' } } };

it.each([
  [undefined, JOB],
  [{ names: ['*'] }, JOB],
  [{ names: ['logs'] }, AGENT],
  [{ kinds: ['DaemonSet'] }, AGENT],
])('moves a DaemonSet only by name, under the match %j', (match, corrections) => {
  expectPolicy(nodePool({ name: 'pool', nodeSelector: { pool: 'db' }, match }), { state: others, corrections });
});

it('refuses a selector that is no label', () => {
  expect(nodePool({ name: 'pool', nodeSelector: { 'a b': 'c' } }).violations).toMatchObject([
    { location: ['nodeSelector', 'a b'] },
  ]);
});
