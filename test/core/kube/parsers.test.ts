import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { formatImage, parseImage } from '../../../src/core/kube/image.js';
import { formatBytes, parseQuantity, sameQuantity } from '../../../src/core/kube/quantity.js';
import { parseSelector, SelectorError, satisfies } from '../../../src/core/kube/selector.js';
import { runs } from '../../support/arbitraries.ts';

describe('selectors', () => {
  const labels = { tier: 'database', 'example.com/size': '10', empty: '' };
  it.each([
    ['', true],
    ['tier=database, example.com/size == 10', true],
    ['tier!=database', false],
    ['absent!=x', true],
    ['tier in (cache, database),!absent', true],
    ['tier notin(database)', false],
    ['empty=', true],
    ['example.com/size>9', true],
    ['example.com/size<9', false],
    ['constructor', false],
  ])('%s gives %s', (selector, expected) => {
    expect(satisfies(labels, parseSelector(selector))).toBe(expected);
  });

  it.each(['tier=a b', 'tier: database', 'a,,b', 'a in (b', 'a in b', '=b', 'a=b=c', 'a=*', 'a>b', '!a=b'])(
    '%s is refused',
    (selector) => {
      expect(() => parseSelector(selector)).toThrow(SelectorError);
    },
  );

  it('mean the same as text and as expressions', () => {
    const key = fc.constantFrom('a', 'in', 'notin', 'example.com/b');
    const value = fc.constantFrom('x', 'in', '1.0');
    const expression = fc.oneof(
      fc.record({
        key,
        operator: fc.constantFrom('In', 'NotIn'),
        values: fc.array(value, { minLength: 1, maxLength: 3 }),
      }),
      fc.record({ key, operator: fc.constantFrom('Exists', 'DoesNotExist') }),
    );
    const print = ({ key, operator, values }, space) =>
      values
        ? `${key} ${operator.toLowerCase()}${space}(${values.join(`${space},${space}`)})`
        : `${operator === 'Exists' ? '' : '!'}${key}`;
    const holds = ({ key, operator, values }, given) =>
      (values ? values.includes(given[key]) : key in given) === ['In', 'Exists'].includes(operator);
    fc.assert(
      fc.property(
        fc.array(expression, { maxLength: 3 }),
        fc.dictionary(key, value),
        fc.constantFrom('', ' '),
        (matchExpressions, given, space) => {
          const expected = matchExpressions.every((one) => holds(one, given));
          expect(satisfies(given, parseSelector({ matchExpressions }))).toBe(expected);
          expect(
            satisfies(given, parseSelector(matchExpressions.map((one) => print(one, space)).join(`,${space}`))),
          ).toBe(expected);
        },
      ),
      runs(1000),
    );
  });
});

describe('image references', () => {
  it('are parsed into the parts that they were made of', () => {
    const repository = fc.tuple(
      fc.constantFrom('', 'host:5000/', 'Registry.example.com/', '[::1]:5000/'),
      fc.stringMatching(/^[a-z0-9]{1,5}([._/-][a-z0-9]{1,5}){0,3}$/),
    );
    const reference = fc.record(
      {
        repository: repository.map((parts) => parts.join('')),
        tag: fc.stringMatching(/^\w[\w.-]{0,10}$/),
        digest: fc.stringMatching(/^sha256:[0-9a-f]{64}$/),
      },
      { requiredKeys: ['repository'] },
    );
    fc.assert(
      fc.property(reference, (parts) => void expect(parseImage(formatImage(parts))).toEqual(parts)),
      runs(1000),
    );
  });

  it.each(['', 'Agent', 'a b', 'a:', 'a:-1', 'a@sha256:12', 'a//b', 'https://host/a', 'a:1:2'])(
    '"%s" is none',
    (text) => {
      expect(parseImage(text)).toBeUndefined();
    },
  );
});

describe('quantities', () => {
  it.each([
    ['10Gi', 10 * 2 ** 30],
    ['1.5k', 1500],
    ['250m', 0.25],
    ['1e3', 1000],
    ['1E', 1e18],
    ['.5', 0.5],
    ['-2', -2],
    [3, 3],
    ['0.1n', 1e-9],
  ])('%s is %s', (text, value) => {
    expect(parseQuantity(text)).toBe(value);
  });

  it.each(['', 'Gi', '1GB', '1gi', '1K', '1 Gi', '1e', undefined])('"%s" is none', (text) => {
    expect(parseQuantity(text)).toBeUndefined();
  });

  it('are equal across units, exactly', () => {
    const units = fc.constantFrom(
      ['Ki', '', 1024n],
      ['Ei', 'Pi', 1024n],
      ['', 'm', 1000n],
      ['G', 'e6', 1000n],
      ['Mi', 'm', 1048576000n],
    );
    fc.assert(
      fc.property(fc.bigInt(0n, 10n ** 18n), units, (amount, [large, small, factor]) => {
        expect(sameQuantity(`${amount}${large}`, `${amount * factor}${small}`)).toBe(true);
        expect(sameQuantity(`${amount}${large}`, `${amount * factor + 1n}${small}`)).toBe(false);
      }),
      runs(1000),
    );
  });

  it('print as bytes', () => {
    expect([0, 1023, 1536, 10 * 2 ** 30].map(formatBytes)).toEqual(['0 B', '1023 B', '1.5 KiB', '10 GiB']);
  });
});
