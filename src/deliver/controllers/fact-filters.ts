import { isEmpty, isObject } from '../../core/base/json.js';

/** Stands for inline values, patches and variables. They can hold passwords, so they are read from Git instead. */
export const READ_FROM_GIT = true;

/** Gives what a snapshot keeps of a value. */
export type FactFilter = (value: unknown) => unknown;

const keep: FactFilter = (value) => value;
export const leaveOut: FactFilter = (value) => (isEmpty(value) || value === '' ? undefined : READ_FROM_GIT);
export const urlWithoutLogin: FactFilter = (url) => String(url).replace(/(?<=:\/\/)[^/]*@|^[^/@]*:[^/@]*@|\?.*/g, '');
export const urlsWithoutLogin: FactFilter = (urls) => [urls].flat().map(urlWithoutLogin);

/** Keeps the named keys of a map, or of each map in a list. */
export function only(kept: string, filters: Record<string, FactFilter> = {}): FactFilter {
  const all = Object.entries({ ...Object.fromEntries(kept.split(' ').map((key) => [key, keep])), ...filters });
  const filter: FactFilter = (value) => {
    if (Array.isArray(value)) return value.map(filter);
    if (!isObject(value)) return undefined;
    return Object.fromEntries(all.flatMap(([key, inner]) => (value[key] == null ? [] : [[key, inner(value[key])]])));
  };
  return filter;
}
