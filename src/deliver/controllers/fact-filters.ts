import type { JsonObject } from '../../core/base/json.js';
import { canonical, isEmpty, isObject, own } from '../../core/base/json.js';
import { mapAt } from '../../core/yaml/location.js';

/** Stands for inline values, patches and variables. They can hold passwords, so they are read from Git instead. */
export const READ_FROM_GIT = true;

/** Gives what a snapshot keeps of a value. */
export type FactFilter = (value: unknown) => unknown;

const keep: FactFilter = (value) => value;
export const leaveOut: FactFilter = (value) => (isEmpty(value) || value === '' ? undefined : READ_FROM_GIT);
export const urlWithoutLogin: FactFilter = (url) => String(url).replace(/(?<=:\/\/)[^/]*@|^[^/@]*:[^/@]*@|\?.*/g, '');
export const urlsWithoutLogin: FactFilter = (urls) => [urls].flat().map(urlWithoutLogin);

/** Adds a note under `key` to what a filter keeps of a map. A map from a snapshot keeps the note that it has. */
export function noting(key: string, noteOn: (map: JsonObject) => unknown, filter: FactFilter): FactFilter {
  return (value) => {
    const note = canonical(own(value, key) ?? noteOn(mapAt(value)));
    return { ...mapAt(filter(value)), [key]: isEmpty(note) ? undefined : note };
  };
}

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
