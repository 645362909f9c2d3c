import picomatch from 'picomatch';
import { addToGroup, unique } from '../../../core/base/collections.js';
import { firstFileOf } from '../code-owners.js';
import type { Owners } from '../forge.js';

const FILES = ['CODEOWNERS', 'docs/CODEOWNERS', '.gitlab/CODEOWNERS'];

/** Such as `^[Databases][2] @team/databases`: optional, two approvals, and a default owner. */
const HEADING = /^\^?\[(?<name>[^\]]+)\](?:\[[^\]]*\])?(?<rest>.*)/;
const ENTRY = /^(?<exclusion>!?)(?<pattern>(?:\\.|\S)+)(?<rest>.*)/;
/** A user, a group, a role such as `@@maintainer`, or an e-mail address. */
const OWNER = /[\w.+-]*@@?[\w./-]*[\w-]/g;

interface Entry {
  readonly matches: (path: string) => boolean;
  readonly isExclusion: boolean;
  readonly owners: readonly string[];
}

/** Each section adds the owners of its last entry that matches, unless it excludes the file anywhere. */
export function gitLabOwnersBy(read: (path: string) => string | undefined): Owners | undefined {
  const text = firstFileOf(FILES, read);
  if (text === undefined) return undefined;
  const sections = sectionsIn(text);
  return (path) =>
    unique(
      sections.flatMap((entries) => {
        const matching = entries.filter(({ matches }) => matches(path));
        return matching.some(({ isExclusion }) => isExclusion) ? [] : (matching.at(-1)?.owners ?? []);
      }),
    );
}

function sectionsIn(text: string): Entry[][] {
  const sections = new Map<string, Entry[]>();
  let section = { name: '', defaults: '' };
  for (const line of text.split(/[\r\n]/).map((one) => one.trim())) {
    if (line === '' || line.startsWith('#')) continue;
    const heading = HEADING.exec(line)?.groups;
    if (heading) {
      section = { name: heading.name?.toLowerCase() ?? '', defaults: heading.rest ?? '' };
      continue;
    }
    const { exclusion, pattern = '', rest } = ENTRY.exec(line)?.groups ?? {};
    const owners = (rest || section.defaults).match(OWNER) ?? [];
    addToGroup(sections, section.name, { matches: matcherOf(pattern), isExclusion: Boolean(exclusion), owners });
  }
  return [...sections.values()];
}

/** Unlike on GitHub, a path without a slash in front matches at any depth, and only `docs/` covers a folder. */
function matcherOf(pattern: string): (path: string) => boolean {
  const glob = (pattern.startsWith('/') ? pattern.slice(1) : `**/${pattern}`)
    .replace(/(?<=^|\/)$/, '**/*')
    // Ruby's fnmatch has no groups, and takes a `**` at the end for `*`.
    .replace(/\*\*$/, '*')
    .replace(/\\.|(?<!\[)!|[(){}|+@"]/g, (found) => (found.length > 1 ? found : `\\${found}`));
  return picomatch(glob, { dot: true, posix: true, windows: false });
}
