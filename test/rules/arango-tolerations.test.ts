import { arangoTolerations } from '../../src/index.js';
import { pod, testPolicy } from '../../src/testing/index.js';
import { arango } from '../support/operators.ts';
import { DEDICATED, MAINTENANCE, SPOT } from '../support/policies.ts';

const POD = 'Pod/default/graph-prmr-a1-7f3c';
const defaults = pod('any').spec.tolerations;
const graph = arango({ tolerations: [SPOT], podTolerations: [DEDICATED] });
const longer = { ...defaults[0], tolerationSeconds: 900 };

testPolicy(arangoTolerations({ name: 'sync' }), [
  {
    name: "gives a pod its member's tolerations, and takes none away",
    state: Object.values(graph),
    corrections: { [POD]: { 'spec.tolerations': [DEDICATED, ...defaults, SPOT] } },
  },
  {
    name: 'sees a change of seconds alone',
    state: Object.values(arango({ tolerations: [longer] })),
    corrections: { [POD]: { 'spec.tolerations': [longer, defaults[1]] } },
  },
  {
    name: 'joins within the deployment, and minds no member without a pod',
    state: [Object.values(arango()), arango({ name: 'another', tolerations: [SPOT] }).member],
  },
  {
    name: 'reports a pod without its member',
    state: [graph.pod],
    findings: { [POD]: 'Its ArangoMember, with id PRMR-a1, is not in the state.' },
  },
  {
    name: 'reports a member without a template',
    state: [graph.pod, { ...graph.member, spec: { id: 'PRMR-a1' } }],
    findings: {
      'ArangoMember.database.arangodb.com/default/graph-dbserver-prmr-a1':
        'It has no pod template yet, so its pod is left alone.',
    },
  },
]);

testPolicy(arangoTolerations({ name: 'add', add: [MAINTENANCE] }), [
  {
    name: "also corrects the groups of the deployment's mode",
    state: Object.values(
      arango({ spec: { mode: 'Cluster', agents: { count: 3, tolerations: [SPOT] }, gateways: { count: 1 } } }),
    ),
    corrections: {
      [POD]: { 'spec.tolerations': [...defaults, MAINTENANCE] },
      'ArangoDeployment.database.arangodb.com/default/graph': {
        'spec.agents.tolerations': [SPOT, MAINTENANCE],
        'spec.dbservers.tolerations': [MAINTENANCE],
        'spec.coordinators.tolerations': [MAINTENANCE],
        'spec.gateways.tolerations': [MAINTENANCE],
      },
    },
  },
]);
