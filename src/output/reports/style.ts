import { styleText } from 'node:util';
import { printable } from '../../core/base/text.js';

const FORMATS = ['bold', 'dim', 'red', 'green', 'yellow'] as const;

/** Makes any text safe for a terminal, and then colours it. */
export type Style = Record<(typeof FORMATS)[number] | 'plain', (text: string) => string>;

export function createStyle(hasColor: boolean): Style {
  const painters = FORMATS.map((format) => [
    format,
    hasColor ? (text: string) => styleText(format, printable(text), { validateStream: false }) : printable,
  ]);
  return { plain: printable, ...Object.fromEntries(painters) };
}

/** A message of several lines, each indented so that none can pass for a line of the report. */
export function indented(message: string, indent: string, paint: (text: string) => string): string[] {
  return message.split('\n').map((line, i) => `${indent}${i > 0 ? '  ' : ''}${paint(line)}`);
}

/** JSON that is all ASCII, and has no `#`, is printable already. */
const MAY_NEED_ESCAPES = /[^\n -~]|#/;

export function toJson(value: unknown): string {
  const text = `${JSON.stringify(value, null, 2)}\n`;
  // Its escapes are JSON's own, so the data stays the same.
  return MAY_NEED_ESCAPES.test(text) ? text.split('\n').map(printable).join('\n') : text;
}
