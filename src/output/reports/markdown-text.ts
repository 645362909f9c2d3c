import { printable } from '../../core/base/text.js';
import { atMost } from '../../core/base/words.js';

const MAX_LINE = 400;
const MAX_LINES = 40;
const MAX_URL = 1000;
const WORD_JOINER = '&#8288;';

function clipped(text: string, length = MAX_LINE): string {
  const safe = printable(text.slice(0, length + 1));
  return safe.length > length ? `${safe.slice(0, length).replace(/[\ud800-\udbff]$/, '')}…` : safe;
}

function fenceFor(text: string, least: number): string {
  return '`'.repeat(Math.max(least, ...[...text.matchAll(/`+/g)].map(([run]) => run.length + 1)));
}

export function code(text: string): string {
  const safe = clipped(text);
  const [fence, padding] = [fenceFor(safe, 1), safe.includes('`') ? ' ' : ''];
  return fence + padding + safe + padding + fence;
}

/** Running text, in which nothing is markup, a link, a mention or a reference to an issue. */
export function prose(text: string): string {
  return clipped(text, 2 * MAX_LINE)
    .replace(/[\\`*_[\]<>&|~$]|^[-+=/]|(?<=^\d+)[.)]/g, (character) => `&#${character.charCodeAt(0)};`)
    .replace(
      /@|(?<!&)#|!(?=\d)|:(?=\S)|\bwww(?=\.)|\bGH(?=-\d)/gi,
      (start) => `${start === '#' ? '&#35;' : start}${WORD_JOINER}`,
    );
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
  return `[${prose(text)}](${address.origin}${(address.pathname + address.search + address.hash).replace(/[()[\]\\`|]/g, encode)})`;
}
