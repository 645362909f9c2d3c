import { mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** The scheduler chooses anew in each run, so a seed may not bring a failure back. This keeps all of it in a file. */
export function keepEvidence({ name, recipe }, evidence) {
  const file = join(mkdtempSync(join(tmpdir(), 'trueup-evidence-')), `${name}.json`);
  writeFileSync(file, JSON.stringify({ recipe, ...evidence }));
  return file;
}

/** How often each word occurs. */
export function tally(words) {
  const counts = {};
  for (const word of words.toSorted()) counts[word] = (counts[word] ?? 0) + 1;
  return counts;
}
