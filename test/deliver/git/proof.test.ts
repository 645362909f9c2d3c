import { expect, it } from 'vitest';
import { diffObjects } from '../../../src/core/kube/diff.js';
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
  ['gives one of two', [DEDICATED, SPOT], 0],
  ['gives one that is not desired', [DEDICATED, BRIEF], 1],
  ['takes away one that is', [SPOT], 1],
])('whether an edit of tolerations strays that %s', (_, tolerations, amount) => {
  const [before, after] = [tolerating(DEDICATED), tolerating(...tolerations)];
  const wish = { desired: tolerating(DEDICATED, SPOT, MAINTENANCE), requests: [] };
  expect(straying(diffObjects(before, after), after, wish)).toHaveLength(amount);
});

it.each([
  ['metadata.annotations.checksum', true],
  ['metadata.labels.version', true],
  ['metadata.labels.team', false],
  ['metadata.annotations.version', false],
  ['metadata.other.version', false],
  ['spec.labels.version', false],
])('whether %s follows from other values of a chart', (path, expected) => {
  expect(helmTool.templating.isDerived(path.split('.'))).toBe(expected);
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
