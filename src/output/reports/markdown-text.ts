import { printable } from '../../core/base/text.js';
import { atMost } from '../../core/base/words.js';

const MAX_LINE = 400;
const MAX_LINES = 40;
const MAX_SHORT = 80;
const MAX_URL = 1000;
/** An invisible character, which parts what a forge would act on. */
const JOINER = '\u2060';
const WORD_JOINER = `&#${JOINER.charCodeAt(0)};`;
const REFERENCE = /@|(?<!&)#|!(?=\d)|:(?=\S)|\bwww(?=\.)|\bGH(?=-\d)/gi;

/**
 * What acts even in code, since a forge reads it in the page's source or in a squashed commit: a closing keyword
 * before a reference, and the start of a comment, which could pass for trueup's hidden mark.
 */
const ACTS_IN_CODE = /\b(clos|fix|resolv|implement|reopen)(?=(e?[sd]?|ing):?\s+(issues?\s+)?\S*[#!/-]\d)|<(?=!--)/gi;

function clipped(text: string, length = MAX_LINE): string {
  const safe = printable(text.slice(0, length + 1));
  const short = safe.length > length ? `${safe.slice(0, length).replace(/[\ud800-\udbff]$/, '')}…` : safe;
  return short.replace(ACTS_IN_CODE, (start) => `${start.slice(0, 1)}${JOINER}${start.slice(1)}`);
}

function fenceFor(text: string, least: number): string {
  return '`'.repeat(Math.max(least, ...[...text.matchAll(/`+/g)].map(([run]) => run.length + 1)));
}

export function code(text: string): string {
  // Two fences with nothing between them would be one, and pair with a later fence.
  const safe = clipped(text) || '""';
  const [fence, padding] = [fenceFor(safe, 1), safe.includes('`') ? ' ' : ''];
  return fence + padding + safe + padding + fence;
}

/** A value within a line of text. */
export function shortCode(text: string): string {
  return code(clipped(text, MAX_SHORT));
}

/** Running text, in which nothing is markup, a link, a mention or a reference to an issue. */
export function prose(text: string): string {
  return clipped(text, 2 * MAX_LINE)
    .replace(/[\\`*_[\]<>&|~$]|^[-+=/]|(?<=^\d+)[.)]/g, (character) => `&#${character.charCodeAt(0)};`)
    .replace(REFERENCE, (start) => `${start === '#' ? '&#35;' : start}${WORD_JOINER}`);
}

/** Text for a title, where a forge reads no markup, but does act on mentions and references. */
export function titleText(text: string, length: number): string {
  return clipped(text.replace(REFERENCE, `$&${JOINER}`), length);
}

export function codeBlock(language: string, lines: readonly string[]): string {
  const shown = atMost(MAX_LINES, lines, (more) => `# and ${more} more lines`);
  const body = shown.map((line) => clipped(line)).join('\n');
  const fence = fenceFor(body, 3);
  return `${fence}${language}\n${body}\n${fence}`;
}

/** One of our messages: a line of text, and then perhaps YAML to paste. */
export function message(text: string): string {
  const [first = '', ...rest] = text.split('\n');
  return rest.length > 0 ? `${prose(first)}\n\n${codeBlock('yaml', rest)}` : prose(first);
}

/** A collapsed section. `summary` is not escaped, so it must not come from the cluster. */
export function folded(summary: string, body: string): string {
  return `<details><summary>${summary}</summary>\n\n${body}\n\n</details>`;
}

export function listItem(paragraphs: readonly string[]): string {
  return `- ${paragraphs.join('\n\n').replace(/\n(?=.)/g, '\n  ')}`;
}

/** A link to a page of the forge. With any other address than a web one, only its text. */
export function link(text: string, url: string): string {
  const address = URL.parse(url);
  if (!address || !/^https?:$/.test(address.protocol) || address.href.length > MAX_URL) return prose(text);
  const encode = (character: string) => `%${character.charCodeAt(0).toString(16).toUpperCase()}`;
  const withoutLogin = address.origin + address.pathname + address.search + address.hash;
  return `[${prose(text)}](${withoutLogin.replace(/[()\\`]/g, encode)})`;
}
