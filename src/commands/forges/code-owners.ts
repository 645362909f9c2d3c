import picomatch from 'picomatch';
import type { Owners } from './forge.js';

export interface OwnersLine {
  /** As it is written, with its backslashes. */
  readonly pattern: string;
  readonly owners: string[];
}

/** The text of the first of these files that exists. */
export function firstFileOf(paths: readonly string[], read: (path: string) => string | undefined): string | undefined {
  return paths.map((path) => read(path)).find((text) => text !== undefined);
}

/** The rules of a CODEOWNERS file. A backslash keeps a space or a `#` in a word. */
export function ownersLinesIn(text: string): OwnersLine[] {
  return text.split(/[\r\n]/).flatMap((line) => {
    // A byte order mark counts as white space.
    const words: string[] = line.match(/(?:\\.|\S)+/g) ?? [];
    const comment = words.findIndex((word) => word.startsWith('#'));
    const [pattern, ...owners] = comment < 0 ? words : words.slice(0, comment);
    return pattern === undefined ? [] : [{ pattern, owners }];
  });
}

/** Whether a pattern in GitHub's dialect covers a file. It is that of .gitignore, without `!` and `[a-z]`. */
export function globMatcher(pattern: string): (path: string) => boolean {
  const isAnchored = /\/./.test(pattern);
  const bare = pattern
    .replace(/^\/|\/$/g, '')
    .replace(/\\?([^\w*?/.-])/gu, (_, character) => (/[!-~]/.test(character) ? `\\${character}` : character));
  if (bare === '') return () => true;
  const glob = isAnchored ? bare : `**/${bare}`;
  const [itself, below] = [glob.replace(/\/\*\*$/, '/**/*'), `${glob}/**/*`];
  // Unlike in .gitignore, `docs/*` stops at the files that are directly in docs/.
  const globs = pattern.endsWith('/*') ? [itself] : pattern.endsWith('/') ? [below] : [itself, below];
  return picomatch(globs, { dot: true, windows: false });
}

/** GitHub's dialect: the last rule that matches decides, even if it names no one. */
export function lastMatchOwners(lines: readonly OwnersLine[]): Owners {
  const rules = lines.map(({ pattern, owners }) => ({ matches: globMatcher(pattern), owners }));
  return (path) => [...(rules.findLast(({ matches }) => matches(path))?.owners ?? [])];
}

/** The owners by the text of a CODEOWNERS file in GitHub's dialect. */
export function codeOwnersIn(text: string): Owners {
  return lastMatchOwners(ownersLinesIn(text));
}
