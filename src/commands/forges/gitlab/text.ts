// GitLab takes some text as a command. What is written here is read back as it was, so that a page compares equal.

/** GitLab would run a line such as `/merge` with the token's rights. Markdown does not show the backslash. */
export const writtenBody = (body: string) => body.replaceAll('\r', '').replace(/^(?=\\*\/\w+(?:\s|$))/gm, '\\');
export const readBody = (body: string | null) => body?.replace(/^\\(?=\\*\/\w+(?:\s|$))/gm, '') ?? '';

const DRAFT = /^(?:(?:\[draft\]|\(draft\)|draft:)\s*)+/i;
const WORD_JOINER = '\u2060';

/** A person marks a merge request as a draft by the start of its title. The mark stays, and trueup sets none. */
export function writtenTitle(title: string, earlier = ''): string {
  return `${DRAFT.exec(earlier)?.[0] ?? ''}${DRAFT.test(title) ? WORD_JOINER : ''}${title}`;
}

export const readTitle = (title: string) => title.replace(DRAFT, '').replace(new RegExp(`^${WORD_JOINER}`), '');
