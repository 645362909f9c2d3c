import { Duration } from 'cdk8s';
import { NodeTaintQuery, TaintEffect } from 'cdk8s-plus-27';
import { database, pod, resource, statefulSet, testPolicy } from '../../../src/engine/testing/index.js';
import { tolerations } from '../../../src/index.js';
import { DEDICATED, MAINTENANCE, TEMPLATE_TOLERATIONS } from '../../support/policies.ts';

const DB = 'StatefulSet/default/db';
const having = (...list) => [statefulSet('db', { tolerations: list })];
const template = (...list) => ({ [DB]: { [TEMPLATE_TOLERATIONS]: list } });
const onPod = (name) => ({
  [`Pod/default/${name}`]: { 'spec.tolerations': [...pod('any').spec.tolerations, MAINTENANCE] },
});
const flaky = (tolerationSeconds) => ({ key: 'flaky', operator: 'Exists', effect: 'NoExecute', tolerationSeconds });

testPolicy(tolerations({ name: 'add', add: [MAINTENANCE] }), [
  { name: 'appends to what is there', state: having(DEDICATED), corrections: template(DEDICATED, MAINTENANCE) },
  {
    name: 'corrects a bare pod, and the template but not the pods of a controller',
    state: [pod('bare'), database('db')],
    corrections: { ...onPod('bare'), ...template(MAINTENANCE) },
  },
  { name: 'adds nothing that a broader one covers', state: having({ operator: 'Exists' }) },
  {
    name: 'is not covered by a narrower one',
    state: having({ ...MAINTENANCE, operator: 'Equal' }),
    corrections: template({ ...MAINTENANCE, operator: 'Equal' }, MAINTENANCE),
  },
  { name: 'skips a finished pod', state: [{ ...pod('done'), status: { phase: 'Succeeded' } }], selectsNothing: true },
]);

testPolicy(tolerations({ name: 'identity', add: [{ ...DEDICATED, operator: '' }] }), [
  { name: 'takes an empty operator for Equal', state: having(DEDICATED) },
]);

testPolicy(
  tolerations({
    name: 'seconds',
    add: [NodeTaintQuery.exists('flaky', { effect: TaintEffect.NO_EXECUTE, evictAfter: Duration.minutes(2) })],
  }),
  [
    {
      name: 'changes the seconds in place',
      state: having(flaky(30), DEDICATED),
      corrections: template(flaky(120), DEDICATED),
    },
    { name: 'gives seconds to one that had none', state: having(flaky()), corrections: template(flaky(120)) },
    {
      name: 'goes before a broader one that ends sooner, since the first match counts',
      state: having({ ...flaky(30), key: undefined }),
      corrections: template(flaky(120), { ...flaky(30), key: undefined }),
    },
  ],
);

testPolicy(tolerations({ name: 'forever', add: [flaky()] }), [
  { name: 'takes the seconds away', state: having(flaky(30)), corrections: template(flaky()) },
]);

testPolicy(tolerations({ name: 'remove', remove: [DEDICATED] }), [
  {
    name: 'works on templates only',
    state: [having(DEDICATED, MAINTENANCE), pod('bare', { tolerations: [DEDICATED] })],
    corrections: template(MAINTENANCE),
  },
  { name: 'can empty the list', state: having(DEDICATED), corrections: template() },
]);

testPolicy(tolerations({ name: 'in-place', add: [MAINTENANCE], runningPods: true, templates: false }), [
  {
    name: 'corrects running pods and no template',
    state: database('db', { replicas: 2 }),
    corrections: { ...onPod('db-0'), ...onPod('db-1') },
  },
  {
    name: "holds an operator's pod",
    state: [pod('managed', { owner: resource('example.com/v1', 'Database', 'db', {}) })],
    held: { 'Pod/default/managed': 'operator-owned' },
  },
]);

const two = [database('db', { replicas: 1 }), database('other', { replicas: 1 }), pod('bare')];
const inPlace = (name, match) => tolerations({ name, match, add: [MAINTENANCE], runningPods: true, templates: false });

testPolicy(inPlace('by-workload', { kinds: ['StatefulSet'], names: ['db'] }), [
  { name: 'reaches the pods of the workloads that it selects', state: two, corrections: onPod('db-0') },
]);

testPolicy(inPlace('excluding', { exclude: { names: ['other'] } }), [
  { name: "leaves out an excluded workload's pods", state: two, corrections: { ...onPod('db-0'), ...onPod('bare') } },
  {
    name: "leaves out an excepted workload's pods",
    state: two,
    settings: { exceptions: [{ policy: 'excluding', match: { names: ['db'] }, reason: 'frozen' }] },
    corrections: onPod('bare'),
  },
]);
