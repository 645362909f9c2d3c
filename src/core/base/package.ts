import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

const ROOT = dirname(createRequire(import.meta.url).resolve('trueup/package.json'));

/** Reads a file that ships with trueup. */
export function readPackageFile(path: string): string {
  return readFileSync(join(ROOT, path), 'utf8');
}
