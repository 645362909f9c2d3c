import { isObject } from '../base/json.js';

const START = '<left out by trueup';

/** Stands in a snapshot for a value that nothing has read. */
export const LEFT_OUT = `${START}>`;

/** While a snapshot is being made, a mark has a number, by which its value is found. */
export function numberedMark(index: number): string {
  return `${START} ${index}>`;
}

type Mark = `${typeof START}${string}`;

export function isLeftOut(value: unknown): value is Mark {
  return typeof value === 'string' && value.startsWith(START);
}

export function marksIn(value: unknown): string[] {
  if (isLeftOut(value)) return [value];
  return isObject(value) || Array.isArray(value) ? Object.values(value).flatMap(marksIn) : [];
}
