import { expect, it } from 'vitest';
import { disk, drain, fatesIn, inData, mounting, nodes, object, play, priorityClass, statefulSet } from './estate.ts';

const range = (limit) => inData('v1', 'LimitRange', 'sizes', { spec: { limits: [{ type: 'Container', ...limit }] } });
const quota = (hard, used, rest) =>
  inData('v1', 'ResourceQuota', 'share', { spec: { hard, ...rest }, status: { used } });
const level = (name) =>
  object('v1', 'Namespace', 'data', { metadata: { labels: { 'pod-security.kubernetes.io/enforce': name } } });
const withConfig = (optional) => ({ container: { envFrom: [{ configMapRef: { name: 'settings', optional } }] } });
const HARDENED = {
  securityContext: { runAsNonRoot: true, seccompProfile: { type: 'RuntimeDefault' } },
  container: { securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } } },
};
const [claim, volume] = disk('files');
const deleted = { ...claim, metadata: { ...claim.metadata, deletionTimestamp: '2026-01-05T09:00:00Z' } };

/** Each row has the cause, the pod, what refuses it, and a harmless neighbour of that. */
it.each([
  ['there is no PriorityClass high', { priorityClassName: 'high' }, [], priorityClass('high', 1)],
  ['there is no RuntimeClass jail', { runtimeClassName: 'jail' }, [], object('node.k8s.io/v1', 'RuntimeClass', 'jail')],
  ['there is no ServiceAccount db', { serviceAccountName: 'db' }, [], inData('v1', 'ServiceAccount', 'db')],
  ['there is no ConfigMap settings', withConfig(), [], inData('v1', 'ConfigMap', 'settings')],
  ['there is no claim files', mounting('files'), [], [claim, volume]],
  ['its claim files is being deleted', mounting('files'), [deleted, volume], [claim, volume]],
  [
    'more cpu than its default limit of 500m',
    {},
    range({ default: { cpu: '500m' } }),
    range({ default: { cpu: '1' } }),
  ],
  ['at least 2 of cpu', {}, range({ min: { cpu: '2' } }), range({ min: { cpu: '1' } })],
  [
    'a memory limit of at most 1 GiB',
    {},
    range({ max: { memory: '1Gi' } }),
    range({ max: { memory: '1Gi' }, default: { memory: '1Gi' } }),
  ],
  [
    'at most 2 times its request',
    {},
    range({ default: { cpu: '3' }, maxLimitRequestRatio: { cpu: '2' } }),
    range({ default: { cpu: '2' }, maxLimitRequestRatio: { cpu: '2' } }),
  ],
  [
    'the ResourceQuota share has 500m left',
    {},
    quota({ cpu: '1500m' }, { cpu: '2' }),
    quota({ cpu: '2' }, { cpu: '2' }),
  ],
  [
    'it takes 1 of pods',
    {},
    quota({ pods: '0' }, { pods: '1' }),
    quota({ pods: '0' }, { pods: '0' }, { scopes: ['BestEffort'] }),
  ],
  [
    'needs limits.memory',
    {},
    quota({ 'limits.memory': '9Gi' }),
    [quota({ 'limits.memory': '9Gi' }), range({ default: { memory: '1Gi' } })],
  ],
  [
    'forbids hostPath volumes',
    { volumes: [{ name: 'logs', hostPath: { path: '/var/log' } }] },
    level('baseline'),
    level('privileged'),
  ],
  ['forbids containers without runAsNonRoot', {}, level('restricted'), level('baseline')],
])('%s', (cause, spec, refusing, harmless) => {
  const objects = [nodes('a1', 'a2'), statefulSet('db', ['a1'], spec)];
  expect(drain([objects, refusing], 'a1').pods).toMatchObject([
    { outcome: 'stranded', reason: 'not-admitted', cause: expect.stringContaining(cause) },
  ]);
  expect(fatesIn(drain([objects, harmless], 'a1'))).toEqual({ 'db-0': 'moves' });
});

it.each([
  ['an optional ConfigMap', withConfig(true), []],
  ['a hardened pod where only those may run', HARDENED, level('restricted')],
])('admits %s', (_, spec, more) => {
  expect(fatesIn(drain([nodes('a1', 'a2'), statefulSet('db', ['a1'], spec), more], 'a1'))).toEqual({ 'db-0': 'moves' });
});

it('does not take a class for missing if the state has no classes, and says so', () => {
  const objects = [nodes('a1', 'a2'), statefulSet('db', ['a1'], { priorityClassName: 'high' })];
  const result = play(objects, { type: 'drain', nodes: ['a1'] }, { unlisted: ['PriorityClass.scheduling.k8s.io'] });
  expect(fatesIn(result)).toEqual({ 'db-0': 'moves' });
  expect(result.unchecked).toEqual(['The state has no PriorityClasses, so those were not checked.']);
});
