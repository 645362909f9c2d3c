import { perObject } from '../../core/base/collections.js';
import { printable } from '../../core/base/text.js';

/** Markup that is safe to put into a page. Only `html` makes it. */
class Markup {
  constructor(readonly text: string) {}
}

export type { Markup };

/** Text is escaped, a list is joined, and `false` and `undefined` leave nothing. */
export type Content = Markup | string | number | false | undefined | readonly Content[];

const unindented = perObject((parts: TemplateStringsArray) => parts.map((part) => part.replace(/\n\s*/g, '\n')));

/** A template in which every value stays text, between tags and in a quoted attribute. */
export function html(parts: TemplateStringsArray, ...values: readonly Content[]): Markup {
  return new Markup(
    unindented(parts)
      .map((part, i) => part + textOf(values[i]))
      .join(''),
  );
}

function textOf(content: Content): string {
  if (content === false || content === undefined) return '';
  if (content instanceof Markup) return content.text;
  if (typeof content === 'object') return content.map(textOf).join('');
  return printable(String(content)).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}
