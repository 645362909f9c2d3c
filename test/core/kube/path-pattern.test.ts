import fc from 'fast-check';
import { expect, it } from 'vitest';
import { formatPath } from '../../../src/core/kube/field-path.js';
import { parsePattern } from '../../../src/core/kube/path-pattern.js';
import { awkwardText, forAll, fuzz } from '../../support/arbitraries.ts';

const bare = (...values) => ({ values, isQuoted: false });
const quoted = (...values) => ({ values, isQuoted: true });

it.each([
  ['spec.min-ready_2', ['spec', 'min-ready_2']],
  ['containers[*].args[0]', ['containers', bare('*'), 'args', bare('0')]],
  ['ports[53,UDP]', ['ports', bare('53', 'UDP')]],
  ['labels["example.com/tier"]', ['labels', quoted('example.com/tier')]],
  ['data["*"]', ['data', quoted('*')]],
  [String.raw`data["a,\"]\u00e9"]`, ['data', quoted('a,"]é')]],
])('%s has its steps', (text, steps) => {
  expect(parsePattern(text)).toEqual(steps);
});

it.each([
  '',
  '.a',
  'a.',
  'a..b',
  '[a]',
  'a[]',
  'a[b',
  'a]',
  'a[b]c',
  'a.[b]',
  'a[b,]',
  'a[b c]',
  'a["b]',
  'a["\\x"]',
  'a/b',
  'a.*',
])('"%s" is no path', (text) => {
  expect(parsePattern(text)).toBeUndefined();
});

const key = fc.oneof(awkwardText, fc.string({ unit: 'binary', maxLength: 4 }), fc.stringMatching(/^[\w-]{1,5}$/));
const paths = fc
  .array(fc.oneof(key, fc.record({ name: key }), fc.record({ port: fc.nat(), protocol: key })), { maxLength: 4 })
  .map((steps) => ['spec', ...steps]);

it('a path reads back as it is printed', () => {
  forAll(paths, (path) => {
    expect(parsePattern(formatPath(path)).map((one) => one.values ?? [one])).toEqual(
      path.map((one) => (typeof one === 'string' ? [one] : Object.values(one).map(String))),
    );
  });
});

/** The keys and values of a path, read token by token. Undefined if the text is no path. */
function wordsOf(text) {
  const words = [];
  let rest = `.${text}`;
  const take = (token) => {
    const [found] = token.exec(rest) ?? [''];
    rest = rest.slice(found.length);
    return found;
  };
  while (rest !== '') {
    const isKey = take(/^\./) !== '';
    if (!isKey && !take(/^\[/)) return undefined;
    do {
      const word = take(isKey ? /^[\w-]+/ : /^("([^"\\]|\\.)*"|[^\s",[\]]+)/s);
      try {
        words.push(/^[^"]/.test(word) ? word : JSON.parse(word));
      } catch {
        return undefined;
      }
    } while (!isKey && take(/^,/));
    if (!isKey && !take(/^]/)) return undefined;
  }
  return words;
}

it('any text has the words that a token-by-token reading finds, or is no path', () => {
  fuzz(paths.map(formatPath), [...'a0.[]",*-', '\\"', '\\u00e9', '["', '"]'], (text) => {
    const words = wordsOf(text);
    expect(parsePattern(text)?.flatMap((step) => step.values ?? step)).toEqual(words);
    return words !== undefined;
  });
});
