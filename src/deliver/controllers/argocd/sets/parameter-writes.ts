import { unique } from '../../../../core/base/collections.js';
import { equal, isObject, own } from '../../../../core/base/json.js';
import { readDocument } from '../../../../core/yaml/documents.js';
import { editable } from '../../../../core/yaml/editor.js';
import type { Update } from '../../../../core/yaml/location.js';
import { mapAt, updateAt, valueAt } from '../../../../core/yaml/location.js';
import type { PlacedUpdate } from '../../../git/apps/place.js';
import type { FoundParameter, SetElement } from './generators.js';
import { findParameter, lookupIn } from './generators.js';
import { fillTemplate } from './template.js';

const MARK = /trueup-parameter-(\d+)-/g;
const WHOLE_MARK = /^trueup-parameter-(\d+)-$/;

/**
 * The edit of an element that makes a template give another value. The template is filled with a mark for each
 * parameter, and what stands at a mark in the wanted value is that parameter's new value.
 */
export function parameterWrites(template: unknown, element: SetElement, update: Update): PlacedUpdate[] {
  const lookup = lookupIn(element);
  const marks: FoundParameter[] = [];
  const pattern = fillTemplate(template, (name) => {
    const [found, value] = [findParameter(element, name), lookup(name)];
    if (!found?.parameters.place) return value;
    const mark = `trueup-parameter-${marks.push(found) - 1}-`;
    return Array.isArray(value) ? [mark] : isObject(value) ? { [mark]: mark } : mark;
  });
  const isList = (index: number) => Array.isArray(valueAt(marks[index]?.parameters.value, marks[index]?.at ?? []));
  const filled = fillTemplate(template, lookup);
  const [before, after] = [filled, editable(() => update(filled))].map(
    (value) => new Map(valuesAtMarks(pattern, value, isList)),
  ) as [Map<number, unknown>, Map<number, unknown>];
  const changes = marks.flatMap((mark, i) =>
    after.has(i) && !equal(before.get(i), after.get(i))
      ? [{ ...mark, update: replaying(before.get(i), after.get(i)) }]
      : [],
  );
  const place = changes[0]?.parameters.place;
  if (!place || changes.some(({ parameters }) => parameters.place !== place)) return [];
  return [
    { place, update: (value) => changes.reduce((result, { at, update }) => updateAt(result, at, update), value) },
  ];
}

function valuesAtMarks(pattern: unknown, value: unknown, isList: (index: number) => boolean): [number, unknown][] {
  const indexOf = (text: unknown) => Number(WHOLE_MARK.exec(String(text).trim())?.[1] ?? -1);
  if (value === undefined) return [];
  if (Array.isArray(pattern)) {
    if (pattern.length === 1 && isList(indexOf(pattern[0]))) return [[indexOf(pattern[0]), value]];
    return pattern.flatMap((entry, i) => valuesAtMarks(entry, valueAt(value, [i]), isList));
  }
  if (isObject(pattern)) {
    // A map that is written into another has all the keys that the template does not spell out.
    const others = Object.fromEntries(Object.entries(mapAt(value)).filter(([key]) => !Object.hasOwn(pattern, key)));
    return Object.entries(pattern).flatMap(([key, inner]): [number, unknown][] =>
      indexOf(key) < 0 ? valuesAtMarks(inner, own(value, key), isList) : [[indexOf(key), others]],
    );
  }
  if (typeof pattern !== 'string' || !pattern.match(MARK)) return [];
  if (indexOf(pattern) >= 0) return [[indexOf(pattern), value]];
  const inner = readDocument(pattern);
  if (inner && typeof inner === 'object') return valuesAtMarks(inner, readDocument(String(value)), isList);
  // Splitting at the marks gives fixed texts and the marks' numbers in turn.
  const parts = pattern.split(MARK);
  const source = parts.map((part, i) => (i % 2 ? '(.*)' : part.replace(/\W/g, '\\$&'))).join('');
  const found = new RegExp(`^${source}$`, 's').exec(String(value))?.slice(1) ?? [];
  return found.map((text, i) => [Number(parts[2 * i + 1]), text]);
}

/** Changes only what differs, so that several edits can be made in one map. A text stays a text. */
function replaying(before: unknown, after: unknown): Update {
  if (!isObject(after))
    return (old) => (typeof old === 'string' && typeof after === 'number' && old !== before ? String(after) : after);
  const keys = unique([...Object.keys(mapAt(before)), ...Object.keys(after)]).filter(
    (key) => !equal(own(before, key), after[key]),
  );
  return (old) =>
    keys.reduce<unknown>((result, key) => updateAt(result, [key], replaying(own(before, key), after[key])), old ?? {});
}
