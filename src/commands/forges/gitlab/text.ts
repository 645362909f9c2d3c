// GitLab takes some text as a command. What is written here is read back as it was, so that a page compares equal.

/** GitLab would run a line such as `/merge` with the token's rights. Markdown does not show the backslash. */
export const writtenBody = (body: string) => body.replaceAll('\r', '').replace(/^(?=\\*\/\w+(?:\s|$))/gm, '\\');
export const readBody = (body: string | null) => body?.replace(/^\\(?=\\*\/\w+(?:\s|$))/gm, '') ?? '';
