import fc from 'fast-check';
import { expect, it } from 'vitest';
import { parseSelector, SelectorError, satisfies } from '../../../src/core/kube/selector.js';
import { forAll, fuzz, runs } from '../../support/arbitraries.ts';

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
  const labels = { tier: 'database', 'example.com/size': '10', empty: '' };
  expect(satisfies(labels, parseSelector(selector))).toBe(expected);
});

it.each(['tier=a b', 'tier: database', 'a,,b', 'a in (b', 'a in b', '=b', 'a=b=c', 'a=*', 'a>b', '!a=b'])(
  '%s is refused',
  (selector) => {
    expect(() => parseSelector(selector)).toThrow(SelectorError);
  },
);

it('a selector means the same as text and as expressions', () => {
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

const name = fc.oneof(
  fc.stringMatching(/^[A-Za-z0-9]([\w.-]{0,4}[A-Za-z0-9])?$/),
  fc.constantFrom('in', 'x'.repeat(63)),
);

/** Terms as someone may write them, each with what it means. */
const terms = fc.array(
  fc
    .tuple(
      fc.constantFrom('', 'example.com/'),
      name,
      fc.array(name, { minLength: 1, maxLength: 3 }),
      fc.nat(),
      fc.constantFrom('', ' '),
    )
    .chain(([prefix, rest, values, number, space]) => {
      const key = prefix + rest;
      const term = (operator, given, ...parts) => ({
        text: parts.join(space),
        meaning: { key, operator, values: given },
      });
      const list = values.join(`${space},${space}`);
      return fc.constantFrom(
        term('Exists', [], key),
        term('DoesNotExist', [], '!', key),
        term('In', [''], key, '='),
        term('In', [values[0]], key, '=', values[0]),
        term('In', [values[0]], key, '==', values[0]),
        term('NotIn', [values[0]], key, '!=', values[0]),
        term('In', values, `${key} in`, '(', list, ')'),
        term('NotIn', values, `${key} notin`, '(', list, ')'),
        term('Gt', [String(number)], key, '>', number),
        term('Lt', [String(number)], key, '<', number),
      );
    }),
  { minLength: 1, maxLength: 3 },
);
const textOf = (some) => some.map(({ text }) => text).join(',');

it('a selector is read as the terms that it was made of', () => {
  forAll(terms, (some) => void expect(parseSelector(textOf(some))).toEqual(some.map(({ meaning }) => meaning)));
});

// Kubernetes' grammar, for tokens with one space before each.
const NAME = String.raw`[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?`;
const DNS_PART = '[a-z0-9]+(-+[a-z0-9]+)*';
const KEY = String.raw` ((?=\S{1,253}/)${DNS_PART}(\.${DNS_PART})*/)?${NAME}`;
const VALUE = `( ${NAME})?`;
const TERM = String.raw`( !${KEY}|${KEY}( (==?|!=)${VALUE}| [<>] \d{1,63}| (not)?in \(${VALUE}( ,${VALUE})* \))?)`;
const SELECTOR = new RegExp(`^(${TERM}( ,${TERM})*)?$`);

it('a text is refused unless it follows the grammar, and otherwise has a requirement for each term', () => {
  fuzz(terms.map(textOf), [...'a0=!(),<>/.-_', ' in ', 'notin'], (text) => {
    const tokens = (text.match(/[=!]=|[=!<>(),]|[^\s=!<>(),]+/g) ?? []).map((token) => ` ${token}`).join('');
    const isValid = SELECTOR.test(tokens);
    const keys = tokens.replace(/\(.*?\)/g, '').match(/(?<=(^|,)( !)? )[^ !]+/g) ?? [];
    if (isValid) expect(parseSelector(text).map(({ key }) => key)).toEqual(keys);
    else expect(() => parseSelector(text)).toThrow(SelectorError);
    return isValid;
  });
});
