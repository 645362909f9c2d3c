import { fileURLToPath } from 'node:url';
import { packagePath } from '../../core/base/package.js';

// trueup's own stack frames. The package's root would be too wide, since the example's policies are under it.
const OWN_CODE = ['src/', 'dist/'].map(packagePath);
const FRAME = /^\s+at (?:.*? \()?(?:async )?(.+?):(\d+):\d+\)?$/gm;

/** The innermost place in an error's stack that is the user's own code. */
export function callSiteOf(error: unknown): { file: string; line: number } | undefined {
  const frames = [...String((error as Error | undefined)?.stack).matchAll(FRAME)];
  return frames
    .map(([, file = '', line]) => ({ file: file.startsWith('file:') ? fileURLToPath(file) : file, line: Number(line) }))
    .find(
      ({ file }) => ![...OWN_CODE, 'node:'].some((start) => file.startsWith(start)) && !file.includes('node_modules'),
    );
}
