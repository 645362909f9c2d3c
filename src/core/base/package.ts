import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

const ROOT = dirname(createRequire(import.meta.url).resolve('trueup/package.json'));

/** Where a file of trueup's package is, whether this code runs from `src/` or from `dist/`. */
export function packagePath(path: string): string {
  return join(ROOT, path);
}

/** Reads a file that ships with trueup. */
export function readPackageFile(path: string): string {
  return readFileSync(packagePath(path), 'utf8');
}
