import fc from 'fast-check';
import { expect, it } from 'vitest';
import { formatBytes, parseQuantity, sameQuantity } from '../../../src/core/kube/quantity.js';
import { forAll, fuzz, runs } from '../../support/arbitraries.ts';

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

it.each(['', 'Gi', '1GB', '1gi', '1K', '1 Gi', '1e', undefined])('"%s" is no quantity', (text) => {
  expect(parseQuantity(text)).toBeUndefined();
});

it('quantities are equal across units, exactly', () => {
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

it('sizes print as bytes', () => {
  expect([0, 1023, 1536, 10 * 2 ** 30].map(formatBytes)).toEqual(['0 B', '1023 B', '1.5 KiB', '10 GiB']);
});

const FACTORS = new Map([
  ...['n', 'u', 'm', '', 'k', 'M', 'G', 'T', 'P', 'E'].map((suffix, i) => [suffix, 1000 ** (i - 3)]),
  ...['Ki', 'Mi', 'Gi', 'Ti', 'Pi', 'Ei'].map((suffix, i) => [suffix, 1024 ** (i + 1)]),
]);
const factorOf = (suffix) => (/^e[+-]?\d\d?$/i.test(suffix) ? Number(`1${suffix}`) : FACTORS.get(suffix));

const amounts = fc.tuple(
  fc.stringMatching(/^[+-]?(\d{1,6}\.?\d{0,4}|\.\d{1,4})$/),
  fc.oneof({ weight: 4, arbitrary: fc.constantFrom(...FACTORS.keys()) }, fc.stringMatching(/^[eE][+-]?\d\d?$/)),
);

/** A quantity is rounded to billionths, and the expected value has a floating-point error. */
function expectValue(text, value) {
  expect(Math.abs(parseQuantity(text) - value)).toBeLessThanOrEqual(1e-9 + Math.abs(value) * 1e-12);
  expect(parseQuantity(text) === 0).toBe(value === 0);
}

it('a quantity is its number times its unit', () => {
  forAll(amounts, ([number, suffix]) => expectValue(number + suffix, Number(number) * factorOf(suffix)));
});

it('any other text is no quantity', () => {
  fuzz(
    amounts.map((parts) => parts.join('')),
    [...'0199.+-eEmkKi', 'Gi'],
    (text) => {
      const [, number, suffix] = /^([+-]?[\d.]+)(.*)$/s.exec(text) ?? [];
      const value = Number(number) * factorOf(suffix);
      const isValid = !Number.isNaN(value) && !/\d{41}/.test(text);
      if (isValid) expectValue(text, value);
      else expect(parseQuantity(text)).toBeUndefined();
      return isValid;
    },
  );
});
