import { expect, it } from 'vitest';
import { diffObjects } from '../../../src/core/kube/diff.js';
import { withField } from '../../../src/core/kube/field-path.js';
import { isFollowingHook, withoutNoise } from '../../../src/deliver/git/proof/shifts.js';
import { hasArrived, straying } from '../../../src/deliver/git/proof/wish.js';
import { helmTool } from '../../../src/deliver/git/tools/helm/tool.js';
import { resource, statefulSet } from '../../../src/engine/testing/index.js';
import { DEDICATED, MAINTENANCE, SPOT } from '../../support/policies.ts';

const TOLERATIONS = ['spec', 'template', 'spec', 'tolerations'];
const tolerating = (...tolerations) => ({ ...statefulSet('db', { tolerations }), status: undefined });
const [BRIEF, LONG] = [10, 600].map((tolerationSeconds) => ({
  operator: 'Exists',
  effect: 'NoExecute',
  tolerationSeconds,
}));

it.each([
  ['in another order', [SPOT, MAINTENANCE], [MAINTENANCE, SPOT], false, true],
  ['in another order than the pods have today', [SPOT, MAINTENANCE], [MAINTENANCE, SPOT], true, false],
  ['in an order that evicts sooner', [BRIEF, { ...LONG, key: 'a' }], [{ ...LONG, key: 'a' }, BRIEF], false, false],
  ['with one twice', [SPOT, SPOT], [SPOT], false, false],
  ['with another one', [DEDICATED], [SPOT], false, false],
])('whether tolerations %s are those that were asked for', (_, built, desired, isKept, expected) => {
  expect(hasArrived({ path: TOLERATIONS, isKept }, tolerating(...built), { desired: tolerating(...desired) })).toBe(
    expected,
  );
});

it.each([
  [{ memory: '1Gi' }, true],
  [{ memory: '1Gi', cpu: null }, false],
])('whether a limit of CPU has gone from %j', (limits, expected) => {
  const path = ['spec', 'template', 'spec', 'containers', { name: 'db' }, 'resources', 'limits', 'cpu'];
  const desired = withField(statefulSet('db'), path.slice(0, -1), { memory: '1Gi' });
  expect(hasArrived({ path }, withField(desired, path.slice(0, -1), limits), { desired })).toBe(expected);
});

it.each([
  ['gives one of two', [DEDICATED, SPOT], 0],
  ['gives one that is not desired', [DEDICATED, BRIEF], 1],
  ['takes away one that is', [SPOT], 1],
])('whether an edit of tolerations strays that %s', (_, tolerations, amount) => {
  const [before, after] = [tolerating(DEDICATED), tolerating(...tolerations)];
  const wish = { desired: tolerating(DEDICATED, SPOT, MAINTENANCE), requests: [] };
  expect(straying(diffObjects(before, after), after, wish)).toHaveLength(amount);
});

const [SUM, OTHER_SUM, COMMIT] = ['a1'.repeat(32), 'b2'.repeat(32), 'c3'.repeat(20)];
it.each([
  ['metadata annotations checksum/config', SUM, OTHER_SUM, true],
  ['metadata annotations config', SUM, OTHER_SUM, true],
  ['metadata annotations checksum/config', undefined, SUM, true],
  ['metadata annotations config-hash', '1a2b3c4d', '5e6f7a8b', true],
  ['metadata annotations checksum/config', '1.0', '2.0', false],
  ['metadata annotations vault.hashicorp.com/role', 'agent-1.0', 'agent-2.0', false],
  ['metadata annotations vault.hashicorp.com/role', '20260101', '20260202', false],
  ['metadata annotations vault.hashicorp.com/role', 'd4'.repeat(20), COMMIT, false],
  ['metadata labels version', '1.0', '2.0', true],
  ['metadata labels team', SUM, OTHER_SUM, false],
  ['metadata annotations version', '1.0', '2.0', false],
  ['metadata other version', '1.0', '2.0', false],
  ['spec labels version', '1.0', '2.0', false],
])('whether %s, from %s to %s, follows from other values of a chart', (path, from, to, expected) => {
  const built = { object: statefulSet('db'), part: { layers: [{ values: { tag: COMMIT } }] } };
  expect(helmTool.templating.isDerived({ path: path.split(' '), from, to }, built)).toBe(expected);
});

it('an object that comes is noise only if one of its kind comes with every build', () => {
  const coming = (kind, name) => ({ id: name, after: { object: { kind } }, differences: [] });
  const shifts = [coming('Job', 'test-x7'), coming('Secret', 'login')];
  expect(withoutNoise(shifts, [coming('Job', 'test-b2')])).toEqual([shifts[1]]);
});

it.each([
  ['a hook that gets the same value', 'Job', 'helm.sh/hook', 'db', 'agent:2.0', true],
  ['a hook that gets another value', 'Job', 'helm.sh/hook', 'db', 'agent:3.0', false],
  ['a hook that follows what no one wished for', 'Job', 'helm.sh/hook', 'other', 'agent:2.0', false],
  ['an ordinary Job', 'Job', 'note', 'db', 'agent:2.0', false],
  ['a hook that stays in the cluster', 'StatefulSet', 'helm.sh/hook', 'db', 'agent:2.0', false],
])('whether %s may change with a workload', (_, kind, annotation, wished, image, expected) => {
  const object = resource(
    kind === 'Job' ? 'batch/v1' : 'apps/v1',
    kind,
    'migrate',
    {},
    { annotations: { [annotation]: 'post-upgrade' } },
  );
  const shift = { before: { object }, after: { object }, differences: [{ path: ['image'], to: image }] };
  const workload = { id: 'db', differences: [{ path: ['image'], to: 'agent:2.0' }] };
  expect(isFollowingHook(shift, [workload], (id) => id === wished)).toBe(expected);
});
