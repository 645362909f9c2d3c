import { type FieldPlace, getField } from '../../core/kube/field-path.js';
import type { AnyObject } from '../../core/kube/identity.js';
import { parsePattern, placesOf } from '../../core/kube/path-pattern.js';

interface Condition {
  readonly path: string;
  readonly isNegated: boolean;
  readonly values?: readonly string[];
}

/** Splits a field such as `size if kind=disk and !template` into its path and its conditions. */
export function parseField(text: string): { path: string; conditions: Condition[] } {
  const [path = '', ...conditions] = text.split(/ if | and /);
  return {
    path,
    conditions: conditions.map((condition) => {
      const [tested = '', values] = condition.replace(/^!/, '').split('=');
      return { path: tested, isNegated: condition.startsWith('!'), values: values?.split('|') };
    }),
  };
}

export function isField(text: string): boolean {
  const field = parseField(text);
  return [field, ...field.conditions].every(({ path }) => parsePattern(path.replace(/^\//, '')) !== undefined);
}

/** Appends a key to a section's path, and keeps its conditions: `pod if a` becomes `pod.key if a`. */
export function below(section: string | readonly string[], key: string): string[] {
  return [section].flat().map((text) => text.replace(/ if |$/, (rest) => `.${key}${rest}`));
}

/** A field that trueup reads and writes only if the resource has it already. */
export function ifSet(path: string): string {
  return `${path} if ${path}`;
}

export function holds(resource: AnyObject, start: FieldPlace, { path, isNegated, values }: Condition): boolean {
  const isMet = placesIn(resource, start, path).some((place) => {
    const value = getField(resource, place);
    if (value === undefined) return false;
    return values ? values.some((one) => patternOf(one).test(String(value))) : value !== false && value !== '';
  });
  return isMet !== isNegated;
}

export function placesIn(resource: AnyObject, start: FieldPlace, path: string): FieldPlace[] {
  const base = path.startsWith('/') ? [] : start;
  const pattern = parsePattern(path.replace(/^\//, '')) ?? [];
  return placesOf(getField(resource, base), pattern).map((place) => [...base, ...place]);
}

/** Turns a template for a name into a regular expression: `*` is any text, and `{n}` a number. */
export function patternOf(template: string): RegExp {
  const parts = template
    .split(/(\{n\}|\*)/)
    .map((part) => (part === '*' ? '.*' : part === '{n}' ? '\\d+' : part.replace(/\W/g, '\\$&')));
  return new RegExp(`^${parts.join('')}$`);
}
