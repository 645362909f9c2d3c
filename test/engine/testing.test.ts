import { expect, it } from 'vitest';
import { formatViolation } from '../../src/core/base/json-schema.js';
import { database, expectPolicy } from '../../src/engine/testing/index.js';
import { definePolicy, defineRule, reclaimPolicy } from '../../src/index.js';

const retain = reclaimPolicy({ name: 'retain', policy: 'Retain' });

it('fails a case with a diff of the corrections', () => {
  const corrections = { 'PersistentVolume/pv-default-data-db-0': { 'spec.persistentVolumeReclaimPolicy': 'Retain' } };
  expect(() => expectPolicy(retain, { state: database('db', { replicas: 1 }) })).toThrow(
    expect.objectContaining({
      actual: expect.objectContaining({ corrections }),
      expected: expect.objectContaining({ corrections: {} }),
    }),
  );
});

it('fails a case whose policy selected nothing, unless it says so', () => {
  expect(() => expectPolicy(retain, { state: [] })).toThrow(/selected nothing/);
  expectPolicy(retain, { state: [], selectsNothing: true });
  expect(() => expectPolicy(retain, { state: database('db'), selectsNothing: true })).toThrow(/was to select nothing/);
});

it('fails a policy that changes more once its correction is in the state', () => {
  const creeping = definePolicy({
    name: 'creeping',
    match: { kinds: ['StatefulSet'] },
    correct(draft, cluster) {
      draft.spec.minReadySeconds = (cluster.get('StatefulSet', 'db', 'default').spec.minReadySeconds ?? 0) + 1;
    },
  });
  expect(() =>
    expectPolicy(creeping, {
      state: database('db'),
      corrections: { 'StatefulSet/default/db': { 'spec.minReadySeconds': 1 } },
    }),
  ).toThrow(/does not settle/);
});

it.each([
  [{ sizes: { a: 1 }, copy: { a: 2 } }, []],
  [{ sizes: { a: 0, 'b/c': 'x' } }, ['sizes.a must be at least 1', 'sizes.b/c must be a whole number']],
  [
    { copy: { a: 0 }, size: () => 1 },
    ['sizes is missing', 'copy.a must be at least 1', 'size is not a known key; did you mean "sizes"?'],
  ],
  [{ sizes: {}, mode: 'slow' }, ["mode does not fit its schema's not"]],
  [{ sizes: {}, retired: 1, none: ['a'] }, ['retired is not allowed', 'none[0] is not allowed']],
  [{ sizes: {}, owner: 'nobody', share: 0.3 }, ['owner is not a valid email']],
  [{ sizes: {}, window: { from: 1 } }, ["window does not fit its schema's dependentRequired"]],
  [{ sizes: {}, match: { names: 'db' } }, ['match.names must be a list']],
])('a rule of your own checks the options %j by its JSON Schema', (options, messages) => {
  const rule = defineRule({
    name: 'own',
    description: 'Does nothing.',
    options: {
      sizes: { type: 'object', additionalProperties: { type: 'integer', minimum: 1 } },
      copy: { $ref: '#/properties/sizes' },
      mode: { not: { const: 'slow' } },
      retired: false,
      owner: { format: 'email' },
      share: { multipleOf: 0.1 },
      window: { dependentRequired: { from: ['to'] } },
      none: { type: 'array', items: false },
    },
    required: ['sizes'],
    behaviour: () => ({ correct() {} }),
  });
  expect(rule({ name: 'one', match: undefined, ...options }).violations.map(formatViolation)).toEqual(messages);
});
