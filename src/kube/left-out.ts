import { randomUUID } from 'node:crypto';
import { isObject } from '../base/json.js';

const START = '<left out by trueup';

/** Stands in a snapshot for a value that nothing has read. */
export const LEFT_OUT = `${START}>`;

/** While a snapshot is being made, each mark is one of a kind, so that its value can be found. */
export function uniqueMark(): string {
  return `${START} ${randomUUID()}>`;
}

type Mark = `${typeof START}${string}`;

export function isLeftOut(value: unknown): value is Mark {
  return typeof value === 'string' && value.startsWith(START);
}

export function marksIn(value: unknown): string[] {
  if (isLeftOut(value)) return [value];
  return isObject(value) || Array.isArray(value) ? Object.values(value).flatMap(marksIn) : [];
}
