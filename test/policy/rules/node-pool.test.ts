import { expect, it } from 'vitest';
import { statefulSet, testPolicy } from '../../../src/engine/testing/index.js';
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

it('refuses a selector that is no label', () => {
  expect(nodePool({ name: 'pool', nodeSelector: { 'a b': 'c' } }).violations).toMatchObject([
    { location: ['nodeSelector', 'a b'] },
  ]);
});
