import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './project.ts';

export const PAGES = [
  'README.md',
  'CHANGELOG.md',
  'CONTRIBUTING.md',
  'SECURITY.md',
  ...readdirSync(join(ROOT, 'docs'))
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
];

/** The fenced blocks of a page, each with the heading that it stands under. */
export function blocksOf(page) {
  let heading = '';
  const parts = [...readFileSync(join(ROOT, page), 'utf8').matchAll(/^#+ (.+)$|^(`{3,})(\w*)\n([\s\S]*?)^\2$/gm)];
  return parts.flatMap(([, title, , language, text]) => {
    heading = title?.replaceAll('`', '') ?? heading;
    return title ? [] : [{ heading, language, text }];
  });
}

export function exampleUnder(page, heading) {
  const block = blocksOf(page).find((candidate) => candidate.heading === heading);
  if (!block) throw new Error(`${page} has no example under "${heading}"`);
  return block.text;
}

/** The blocks of all pages that are in a language and fit a pattern, each with its `place`: the page and the heading. */
export function blocksWith(language, pattern) {
  return PAGES.flatMap((page) =>
    blocksOf(page).map((block) => ({ ...block, place: `${page}: ${block.heading}` })),
  ).filter((block) => block.language === language && pattern.test(block.text));
}
