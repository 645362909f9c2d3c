import { isAbsolute, relative, sep } from 'node:path';

/** A backslash, or a step that is empty, `.` or `..`. */
const UNTIDY = /\\|(^|\/)\.{0,2}(\/|$)/;

/** A relative path with `/` on every system, since it ends up in files that are committed. */
export function portableRelative(from: string, to: string): string {
  // A run asks this of thousands of files, most of which plainly lie in the folder.
  const rest = from && to.startsWith(`${from}/`) ? to.slice(from.length + 1) : '';
  if (!UNTIDY.test(rest)) return rest;
  return relative(from, to).replaceAll(sep, '/') || '.';
}

/** Whether a path is a folder or lies in it. Links are not followed. */
export function isInside(path: string, folder: string): boolean {
  const way = portableRelative(folder, path);
  return !isAbsolute(way) && !`${way}/`.startsWith('../');
}

/** trueup keeps this file in a folder while it rewrites it. The other files may then be half old and half new. */
export const JOURNAL = '.trueup-journal';
