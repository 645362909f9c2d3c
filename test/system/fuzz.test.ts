import { Readable } from 'node:stream';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { documentsIn } from '../../src/cluster/state/export/documents.js';
import { ExportError } from '../../src/cluster/state/export/export-error.js';
import { formatPath } from '../../src/core/kube/field-path.js';
import { formatImage, parseImage } from '../../src/core/kube/image.js';
import { parsePattern } from '../../src/core/kube/path-pattern.js';
import { parseQuantity } from '../../src/core/kube/quantity.js';
import { parseSelector, SelectorError } from '../../src/core/kube/selector.js';
import { awkwardText, damaged, runs } from '../support/arbitraries.ts';

/** Texts made of a language's own tokens. Long repeats would hang a pattern that backtracks. */
function soupOf(tokens) {
  const few = fc.string({ unit: fc.constantFrom(...tokens, ' ', '\n', '\\', 'é', '\u0000'), maxLength: 6 });
  return fc
    .tuple(few, few, fc.constantFrom(1, 1, 2, 3000), few)
    .map(([start, middle, times, end]) => start + middle.repeat(times) + end);
}

const holds = (arbitrary, check) => fc.assert(fc.property(arbitrary, check), runs(1000));

it('any text is a selector, or a SelectorError', () => {
  holds(soupOf([...'a0=!(),<>/.-_', ' in ', 'notin']), (text) => {
    try {
      for (const { key } of parseSelector(text)) expect(text).toContain(key);
    } catch (error) {
      expect(error).toBeInstanceOf(SelectorError);
    }
  });
});

it('any text is an image that prints as that text, or none', () => {
  holds(soupOf([...'aA0:/@.-_[]', '__', 'sha256:', 'f'.repeat(32)]), (text) => {
    const image = parseImage(text);
    expect(image ? formatImage(image) : text).toBe(text);
  });
});

it('any text is a finite quantity, or none', () => {
  holds(soupOf([...'0199.+-eEmkKi', 'Gi']), (text) => {
    expect(Number.isFinite(parseQuantity(text) ?? 0)).toBe(true);
  });
});

it('any text is a path that starts with a key, or none', () => {
  holds(soupOf([...'a0.[]",*-', '\\"', '\\u00e9', '["', '"]']), (text) => {
    expect(parsePattern(text)?.[0] ?? '').toBeTypeOf('string');
  });
});

it('a path reads back as it is printed', () => {
  const key = fc.oneof(awkwardText, fc.string({ unit: 'binary', maxLength: 4 }));
  const step = fc.oneof(key, fc.record({ name: key }), fc.record({ port: fc.nat(), protocol: key }));
  holds(fc.array(step, { maxLength: 4 }), (steps) => {
    const path = ['spec', ...steps];
    expect(parsePattern(formatPath(path)).map((one) => one.values ?? [one])).toEqual(
      path.map((one) => (typeof one === 'string' ? [one] : Object.values(one).map(String))),
    );
  });
});

it('damaged JSON is read as JSON.parse reads it, or is an ExportError', async () => {
  const list = fc
    .tuple(fc.array(fc.dictionary(awkwardText, fc.jsonValue({ maxDepth: 2 })), { maxLength: 4 }), fc.nat(2))
    .map(([items, indent]) => JSON.stringify({ items, kind: 'List' }, null, indent).slice(1));
  await fc.assert(
    fc.asyncProperty(damaged(list, [...'{}[]",:\\ \n0']), fc.integer({ min: 1, max: 40 }), async (rest, size) => {
      // Past the part that is read ahead, so that the chunks reach the parser as they are.
      const start = `{"pad": "${'x'.repeat(4100)}",`;
      const chunks = Readable.from([start, ...(rest.match(new RegExp(`[^]{1,${size}}`, 'g')) ?? [])]);
      const found = [];
      try {
        for await (const { value } of documentsIn(chunks, (entry) => entry)) found.push(value);
      } catch (error) {
        expect(error).toBeInstanceOf(ExportError);
        return void expect(() => JSON.parse(start + rest)).toThrow();
      }
      // A brace too many ends the value early, and what follows may pass for another document.
      if (found.length === 1) expect(found[0]).toEqual(JSON.parse(start + rest));
    }),
    runs(1000),
  );
});
