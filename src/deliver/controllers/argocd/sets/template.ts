import { writeKubernetesYaml } from '../../../../core/kube/write-yaml.js';
import { mapTexts, valueAt } from '../../../../core/yaml/location.js';
import { UNREAD } from '../../../git/apps/place.js';

/** Gives the value of a parameter by its name, such as `path.basename`. It is `UNREAD` if Git does not tell. */
export type ParameterLookup = (name: string) => unknown;

/** A dash inside the braces also takes the white space outside them. */
const EXPRESSION = /(?:\s*\{\{-\s|\{\{)([^{}]*?)(?:\s-\}\}\s*|\}\})/g;
const WORD = /"[^"]*"|[^\s|]+|\|/g;

import type { Location } from '../../../../core/base/json-schema.js';

const indented = (spaces: unknown, text: unknown) =>
  String(text).replace(/^/gm, ' '.repeat(Math.min(Number(spaces) || 0, 100)));

/** The usual functions of Go's templates. A value from a pipe is the last argument. */
const FUNCTIONS: Record<string, (...args: unknown[]) => unknown> = {
  default: (fallback, value) => value || fallback,
  index: (value, ...steps) => valueAt(value, steps as Location),
  indent: indented,
  nindent: (spaces, text) => `\n${indented(spaces, text)}`,
  lower: (text) => String(text).toLowerCase(),
  quote: (text) => JSON.stringify(String(text ?? '')),
  toJson: (value) => JSON.stringify(value ?? null),
  toYaml: (value) => writeKubernetesYaml(value ?? null).trimEnd(),
};

/** Fills in the texts of a template. A condition, a loop or any other function gives `UNREAD`. */
export function fillTemplate(template: unknown, lookup: ParameterLookup): unknown {
  return mapTexts(template, (text) =>
    text.replace(EXPRESSION, (_, expression: string) => {
      const value = evaluate(expression, lookup);
      return value == null || typeof value === 'object' ? UNREAD : String(value);
    }),
  );
}

function evaluate(expression: string, lookup: ParameterLookup): unknown {
  const commands: string[][] = [[]];
  for (const word of expression.match(WORD) ?? []) {
    if (word === '|') commands.push([]);
    else commands.at(-1)?.push(word);
  }
  const operand = (word: string) => {
    if (word.startsWith('"')) return word.slice(1, -1);
    if (/^\d+$/.test(word)) return Number(word);
    return /^[\w.[\]/-]+$/.test(word) ? lookup(word.replace(/^\./, '')) : UNREAD;
  };
  let piped: unknown[] = [];
  for (const [name = '', ...words] of commands) {
    const args = [...words.map(operand), ...piped];
    const isKnown = Object.hasOwn(FUNCTIONS, name) && !args.includes(UNREAD);
    piped = [args.length === 0 ? operand(name) : isKnown ? FUNCTIONS[name]?.(...args) : UNREAD];
  }
  return piped[0];
}
