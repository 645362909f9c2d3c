import { printable } from '../base/text.js';

const CODES = { plain: 0, bold: 1, dim: 2, red: 31, green: 32, yellow: 33 };

/** Makes any text safe for a terminal, and then colours it. */
export type Style = Record<keyof typeof CODES, (text: string) => string>;

export function createStyle(hasColor: boolean): Style {
  const paint = (code: number) => (text: string) =>
    hasColor && code ? `\u001b[${code}m${printable(text)}\u001b[0m` : printable(text);
  return Object.fromEntries(Object.entries(CODES).map(([name, code]) => [name, paint(code)])) as Style;
}

/** A message of several lines, each indented so that none can pass for a line of the report. */
export function indented(message: string, indent: string, paint: (text: string) => string): string[] {
  return message.split('\n').map((line, i) => `${indent}${i > 0 ? '  ' : ''}${paint(line)}`);
}

export function toJson(value: unknown): string {
  // Its escapes are JSON's own, so the data stays the same.
  return `${JSON.stringify(value, null, 2).split('\n').map(printable).join('\n')}\n`;
}
