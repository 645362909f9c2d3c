import { Readable } from 'node:stream';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { documentsIn } from '../../../src/cluster/state/export/documents.js';
import { ExportError } from '../../../src/cluster/state/export/export-error.js';
import { awkwardText, damaged, runs } from '../../support/arbitraries.ts';

/** Longer than the part that is read ahead, so that the chunks after it reach the parser as they are. */
const PAD = 'x'.repeat(4100);
const chunksOf = (text, size) => text.match(new RegExp(`.{1,${size}}`, 'gs')) ?? [];

async function valuesIn(chunks) {
  const values = [];
  for await (const { value } of documentsIn(Readable.from(chunks), (entry) => entry)) values.push(value);
  return values;
}

function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

it('reads JSON alike wherever its chunks end', async () => {
  const value = fc.dictionary(
    awkwardText,
    fc.oneof(
      fc.jsonValue({ stringUnit: fc.constantFrom(...'"\\[]{},a') }),
      fc.array(fc.dictionary(awkwardText, awkwardText)),
    ),
  );
  await fc.assert(
    fc.asyncProperty(
      fc.array(value, { minLength: 1, maxLength: 3 }),
      fc.integer({ min: 1, max: 9 }),
      fc.nat(2),
      async (values, size, indent) => {
        const texts = values.map((one) => JSON.stringify({ pad: PAD, ...one }, null, indent));
        expect(await valuesIn(chunksOf(texts.join(''), size))).toEqual(texts.map(parsed));
      },
    ),
    runs(200),
  );
});

it('reads damaged JSON as JSON.parse does, and never takes invalid JSON for one document', async () => {
  const start = `{"pad": "${PAD}",`;
  const list = fc
    .tuple(fc.array(fc.dictionary(awkwardText, fc.jsonValue({ maxDepth: 2 })), { maxLength: 4 }), fc.nat(2))
    .map(([items, indent]) => JSON.stringify({ items, kind: 'List' }, null, indent).slice(1));
  await fc.assert(
    fc.asyncProperty(damaged(list, [...'{}[]",:\\ \n0']), fc.integer({ min: 1, max: 40 }), async (rest, size) => {
      const result = await valuesIn([start, ...chunksOf(rest, size)]).catch((error) => error);
      const whole = parsed(start + rest);
      if (whole) return void expect(result).toEqual([whole]);
      if (result instanceof ExportError) return;
      // A brace too many ends the value early, and what follows may pass for another document.
      const early = [...rest.matchAll(/}/g)].map(({ index }) => parsed(start + rest.slice(0, index + 1))).find(Boolean);
      expect(result.length).toBeGreaterThan(1);
      expect(result[0]).toEqual(early);
    }),
    runs(1000),
  );
});
