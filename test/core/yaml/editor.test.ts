import fc from 'fast-check';
import { expect, it } from 'vitest';
import { Document, visit } from 'yaml';
import { readKubernetesYaml } from '../../../src/core/kube/read-yaml.js';
import { editYaml, NotEditable } from '../../../src/core/yaml/editor.js';
import { awkwardText, damaged, runs } from '../../support/arbitraries.ts';

const edit = (text, change) => editYaml(text, { ...readKubernetesYaml(text)[0], ...change });

it.each([
  ['a:   old   # why\nb: 1\n', { a: 'host:5000/new:2.0' }, 'a:   host:5000/new:2.0   # why\nb: 1\n'],
  ["a: 'old'\n", { a: "it's" }, "a: 'it''s'\n"],
  ['a: "old"', { a: 'new' }, 'a: "new"'],
  ['a: 1.2.3\n', { a: '1.2.4' }, 'a: 1.2.4\n'],
  ['a: v1\n', { a: '2.0' }, 'a: "2.0"\n'],
  ['a: { b: x, c: w } # flow\n', { a: { b: 'x,z', c: 'w', d: 1 } }, 'a: { b: "x,z", c: w, d: 1 } # flow\n'],
  ['a: |\n  one\n  two\nb: 1\n', { a: 'short' }, 'a: short\nb: 1\n'],
  [
    'a:\n- x: 1 # one\n# next\nb: 1\n',
    { a: [{ x: 1 }, { x: 2, z: 3 }] },
    'a:\n- x: 1 # one\n- x: 2\n  z: 3\n# next\nb: 1\n',
  ],
  ['m:\r\n    a: 1\r\n', { m: { a: 1, b: [{ x: 1 }] } }, 'm:\r\n    a: 1\r\n    b:\r\n        - x: 1\r\n'],
  ['a: [] # none yet\nb: 1\n', { a: [{ x: 1 }] }, 'a: # none yet\n  - x: 1\nb: 1\n'],
  ['a:\nb: 1\n', { a: ['x'] }, 'a:\n  - x\nb: 1\n'],
  ['a:\n  - x: 1\n  # keep\n  - x: 2\n', { a: [{ x: 2 }] }, 'a:\n  # keep\n  - x: 2\n'],
  ['a: # list\n  - x: 1\nb: 1\n', { a: [] }, 'a: [] # list\nb: 1\n'],
  ['a:\n  - x: 1\n    z: 2\n', { a: [{ z: 2 }] }, 'a:\n  - z: 2\n'],
  ['\ufeffa: 1\n', { b: 2 }, '\ufeffa: 1\nb: 2\n'],
  ['# only a comment\n', { a: { b: 1 } }, '# only a comment\na:\n  b: 1\n'],
  ['{\n  "a": "x"\n}\n', { a: 'y', b: ['z'] }, '{\n  "a": "y", "b":["z"]\n}\n'],
  ['a: &unused old\nb: &used 1\nc: *used\n', { a: 'new' }, 'a: &unused new\nb: &used 1\nc: *used\n'],
  ['a: &shared { x: 1 }\nb:\n  <<: *shared\n', { b: { x: 2 } }, 'a: &shared { x: 1 }\nb:\n  <<: *shared\n  x: 2\n'],
  ['a:\n  x: 1\n', { a: { x: 1, z: null } }, 'a:\n  x: 1\n  z: null\n'],
  ['a:\n  x: 1 # one\n', { a: { x: null } }, 'a:\n  x: null # one\n'],
  ['a:\n  x: 1\n  z: null\n', { a: { x: 1 } }, 'a:\n  x: 1\n'],
  ['a:\n  x: 1\n  z:\n', { a: { x: 2, z: null } }, 'a:\n  x: 2\n  z:\n'],
])('%j with %j', (text, change, expected) => {
  expect(edit(text, change)).toBe(expected);
});

it.each([
  ['a: &shared x\nb: *shared\n', { a: 'y' }],
  ['a: &shared x\nb: *shared\n', { b: 'y' }],
  ['a: &shared { x: 1 }\nb: *shared\n', { a: { x: 1, z: 2 } }],
  ['a: &shared { x: 1, z: 1 }\nb: { <<: *shared }\n', { b: { x: 1 } }],
  ['a: &shared { x: [1] }\nb: { <<: *shared }\n', { b: { x: [1, 2] } }],
])('does not edit %j with %j', (text, change) => {
  expect(() => edit(text, change)).toThrow(NotEditable);
});

const key = fc.constantFrom(...'abcdef');
const word = fc.oneof(fc.stringMatching(/^v[a-z]{2,5}$/), fc.nat(99));
const { map: tree } = fc.letrec((tie) => ({
  map: fc.dictionary(key, tie('value'), { minKeys: 1, maxKeys: 4, noNullPrototype: true }),
  value: fc.oneof({ maxDepth: 3 }, word, tie('map'), fc.array(tie('map'), { maxLength: 3 })),
}));
const layout = fc.record({
  indent: fc.constantFrom(2, 4),
  indentSeq: fc.boolean(),
  defaultStringType: fc.constantFrom('PLAIN', 'QUOTE_SINGLE', 'QUOTE_DOUBLE'),
});

/** A document in some layout, with a numbered comment on each scalar of a block, and some collections in flow style. */
function typed(value, options, flowEvery, newline) {
  const document = new Document(value);
  let seen = 0;
  visit(document, {
    Collection(_, node, path) {
      node.flow = node.items.length === 0 || (path.length > 1 && ++seen % flowEvery === 0);
      return node.flow ? visit.SKIP : undefined;
    },
    Scalar(role, node) {
      if (role === 'value') node.comment = ` note ${++seen}`;
    },
  });
  return document.toString({ ...options, defaultKeyType: 'PLAIN', lineWidth: 0 }).replaceAll('\n', newline);
}

const texts = fc
  .tuple(tree, layout, fc.integer({ min: 2, max: 9 }), fc.constantFrom('\n', '\r\n'))
  .map((parts) => typed(...parts));
const placesIn = (value) =>
  Object.entries(value).flatMap(([name, child]) => [
    [value, name],
    ...(typeof child === 'object' ? placesIn(child ?? {}) : []),
  ]);

it('changes one line to set a scalar, and none that was there to add a key', () => {
  fc.assert(
    fc.property(texts, fc.nat(), awkwardText, fc.boolean(), (text, choice, scalar, adds) => {
      const [wanted] = readKubernetesYaml(text);
      const places = placesIn(wanted).filter(([parent, name]) => typeof parent[name] !== 'object');
      fc.pre(places.length > 0);
      const [parent, name] = places[choice % places.length];
      parent[adds ? 'added' : name] = scalar;
      const result = editYaml(text, wanted);
      expect(readKubernetesYaml(result)).toEqual([wanted]);
      expect(result.match(/# note \d+/g)).toEqual(text.match(/# note \d+/g));
      const lines = result.split('\n');
      expect(text.split('\n').filter((line) => !lines.includes(line)).length).toBeLessThanOrEqual(1);
    }),
    runs(1000),
  );
});

it('refuses a line that ends in a carriage return alone', () => {
  expect(() => edit('a: 1\rb:\n', { a: 2 })).toThrow(NotEditable);
});

it('reaches any value, with the line ends that were there', () => {
  fc.assert(
    fc.property(
      texts,
      fc.nat(),
      fc.option(fc.oneof(word, tree, fc.array(tree, { maxLength: 2 })), { nil: undefined }),
      (text, choice, value) => {
        const [wanted] = readKubernetesYaml(text);
        const places = placesIn(wanted);
        const [parent, name] = places[choice % places.length];
        if (value !== undefined) parent[name] = value;
        else if (Array.isArray(parent)) parent.splice(Number(name), 1);
        else delete parent[name];
        fc.pre(Object.keys(wanted).length > 0);
        const result = editYaml(text, wanted);
        expect(readKubernetesYaml(result)).toEqual([wanted]);
        expect(result.replaceAll(text.includes('\r') ? '\r\n' : '\n', '')).not.toMatch(/[\r\n]/);
      },
    ),
    runs(1000),
  );
});

it('sets a scalar in any text that can be read, and changes no byte far from it, or refuses', () => {
  const tokens = [...' \t\n#:-,"\'[]{}|>?', '&a ', '*a', '!!str ', '\n\n', ' # x', '\\\n'];
  fc.assert(
    fc.property(damaged(texts, tokens), fc.nat(), (text, choice) => {
      const [wanted, second] = attempt(() => readKubernetesYaml(text)) ?? [];
      fc.pre(second === undefined && wanted?.constructor === Object);
      const places = placesIn(wanted).filter(([parent, name]) => typeof parent[name] !== 'object');
      fc.pre(places.length > 0);
      const [parent, name] = places[choice % places.length];
      parent[name] = 'edited';
      const result = attempt(() => editYaml(text, wanted), NotEditable);
      fc.pre(result !== undefined);
      expect(readKubernetesYaml(result)).toEqual([wanted]);
      const [before, after] = result.split(/["']?edited["']?/);
      expect([text.slice(0, before.trimEnd().length), text.slice(text.length - after.length)]).toEqual([
        before.trimEnd(),
        after,
      ]);
    }),
    runs(1000),
  );
});

function attempt(work, expected = Error) {
  try {
    return work();
  } catch (error) {
    if (!(error instanceof expected)) throw error;
  }
}
