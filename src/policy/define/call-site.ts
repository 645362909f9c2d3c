import { fileURLToPath } from 'node:url';

const OWN_CODE = fileURLToPath(new URL('..', import.meta.url));
const FRAME = /^\s+at (?:.*? \()?(?:async )?(.+?):(\d+):\d+\)?$/gm;

/** The innermost place in an error's stack that is the user's own code. */
export function callSiteOf(error: unknown): { file: string; line: number } | undefined {
  const frames = [...String((error as Error | undefined)?.stack).matchAll(FRAME)];
  return frames
    .map(([, file = '', line]) => ({ file: file.startsWith('file:') ? fileURLToPath(file) : file, line: Number(line) }))
    .find(({ file }) => !file.startsWith(OWN_CODE) && !file.startsWith('node:') && !file.includes('node_modules'));
}
