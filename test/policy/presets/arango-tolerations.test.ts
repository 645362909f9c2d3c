import { expect, it } from 'vitest';
import { pod, testPolicy } from '../../../src/engine/testing/index.js';
import { arangoTolerations } from '../../../src/index.js';
import { arango } from '../../support/operators.ts';
import { DEDICATED, MAINTENANCE, SPOT } from '../../support/policies.ts';
import { listOf, newProject } from '../../support/project.ts';

const POD = 'Pod/default/graph-prmr-a1-7f3c';
const DEPLOYMENT = 'ArangoDeployment.database.arangodb.com/default/graph';
const annotations = { team: 'cartography' };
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
  ...[
    { annotations },
    { dbservers: { annotations } },
    { annotationsMode: 'replace' },
    { annotationsMode: 'append', dbservers: { annotationsMode: 'replace' } },
    { annotations, annotationsIgnoreList: ['(', 'trueup/revision'] },
  ].map((spec) => ({
    name: `holds a pod whose annotations the operator replaces: ${JSON.stringify(spec)}`,
    state: Object.values(arango({ tolerations: [SPOT], spec })),
    held: { [POD]: 'policy' },
  })),
  {
    name: 'holds nothing once the operator has updated such a pod',
    state: Object.values(arango({ spec: { annotations } })),
  },
  ...[
    { annotations: {} },
    { agents: { annotations } },
    { annotations, annotationsMode: 'append' },
    { annotations, dbservers: { annotationsMode: 'disabled' } },
    { annotations, annotationsIgnoreList: ['^trueup/'] },
    { annotations, dbservers: { annotationsIgnoreList: ['trueup'] } },
  ].map((spec) => ({
    name: `corrects a pod that keeps our annotations: ${JSON.stringify(spec)}`,
    state: Object.values(arango({ tolerations: [SPOT], spec })),
    corrections: { [POD]: { 'spec.tolerations': [...defaults, SPOT] } },
  })),
]);

testPolicy(arangoTolerations({ name: 'add', add: [MAINTENANCE] }), [
  {
    name: "also corrects the groups of the deployment's mode",
    state: Object.values(
      arango({ spec: { mode: 'Cluster', agents: { count: 3, tolerations: [SPOT] }, gateways: { count: 1 } } }),
    ),
    corrections: {
      [POD]: { 'spec.tolerations': [...defaults, MAINTENANCE] },
      [DEPLOYMENT]: {
        'spec.agents.tolerations': [SPOT, MAINTENANCE],
        'spec.dbservers.tolerations': [MAINTENANCE],
        'spec.coordinators.tolerations': [MAINTENANCE],
        'spec.gateways.tolerations': [MAINTENANCE],
      },
    },
  },
  ...[
    [true, { 'spec.gateways.tolerations': [MAINTENANCE] }],
    [false, {}],
  ].map(([enabled, gateways]) => ({
    name: `goes by gateway.enabled: ${enabled}`,
    state: [arango({ spec: { mode: 'Single', gateway: { enabled } } }).deployment],
    corrections: { [DEPLOYMENT]: { 'spec.single.tolerations': [MAINTENANCE], ...gateways } },
  })),
  {
    name: 'corrects only the deployment where the operator replaces annotations',
    state: Object.values(arango({ spec: { mode: 'Single', annotations } })),
    corrections: { [DEPLOYMENT]: { 'spec.single.tolerations': [MAINTENANCE] } },
    held: { [POD]: 'policy' },
  },
]);

it('tells from a snapshot that there are annotations, which it does not keep', async () => {
  const state = Object.values(arango({ tolerations: [SPOT], spec: { annotations } }));
  const project = newProject()
    .policies({ name: 'sync', rule: 'arangoTolerations' })
    .write({ 'raw.json': listOf(state) });
  await project.succeed('snapshot', '--state', 'raw.json', '--cluster', 'prod');
  expect(await project.plan()).toMatchObject({ notEvaluated: [], changes: [], held: [{ reason: 'policy' }] });
  expect(JSON.stringify(project.files('snapshots'))).not.toContain(annotations.team);
});
