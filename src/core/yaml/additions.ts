import { isEmpty, isObject, omit, own } from '../base/json.js';
import type { FieldPlace } from '../kube/field-path.js';
import { along, listAt, mapAt, textAt, type Update, valueAt } from './location.js';
import { insideText, readInsideText } from './rewrite.js';
import { isWrittenAlike } from './steps.js';

/** A key or list entry that an edit has added to a document. It records no value, since the file may hold passwords. */
export interface Addition {
  /** The addition's path. If there are several, each but the last leads to a string that holds YAML. */
  readonly at: readonly FieldPlace[];
  /** Set if it went into an empty value such as `{}`: that value, to be restored, and its depth along the last path. */
  readonly into?: { readonly depth: number; readonly empty: unknown };
}

export function additionsBetween(
  before: unknown,
  after: unknown,
  path: FieldPlace = [],
  into?: Addition['into'],
): Addition[] {
  if (isWrittenAlike(before, after) || after === undefined) return [];
  if (after === null) return before === undefined ? [{ at: [path], into }] : [];
  if (typeof before === 'string' && typeof after === 'string' && after.includes('\n'))
    return additionsBetween(readInsideText(before), readInsideText(after)).map((one) => ({
      ...one,
      at: [path, ...one.at],
    }));
  const isNew = isEmpty(before) || before === '';
  const around = before != null && isNew ? { depth: path.length, empty: before } : into;
  if (isObject(after))
    return Object.keys(after).flatMap((key) => additionsBetween(own(before, key), after[key], [...path, key], around));
  const names = listAt(after).map((entry) => textAt(entry, 'name'));
  if (names.length === 0 || names.includes(undefined)) {
    if (isNew) return [{ at: [path], into: around }];
    return listAt(before).flatMap((entry, i) => additionsBetween(entry, listAt(after)[i], [...path, i]));
  }
  return names.flatMap((name = '') => {
    const [had, has] = [before, after].map((list) => valueAt(list, [{ name }]));
    return had ? additionsBetween(had, has, [...path, { name }]) : [{ at: [[...path, { name }]], into: around }];
  });
}

/** An update that removes the additions again, along with each map or list that this leaves empty. */
export function withoutAdditions(additions: readonly Addition[]): Update {
  return (document) => additions.reduce((value, addition) => without(addition)(value), document);
}

function without({ at: [path = [], ...inner], into }: Addition): Update {
  if (inner.length > 0) return along(path, (text) => text && insideText(without({ at: inner, into }))(text));
  return (document) => {
    let result = document;
    for (let depth = path.length; depth > 0; depth--) {
      const place = path.slice(0, depth);
      const value = valueAt(result, place);
      const [parent, key] = [place.slice(0, -1), String(place.at(-1))];
      if (depth === path.length && own(valueAt(result, parent), key) === null) {
        // No update can tell a null from an absent key, so the map is written without it.
        result = along(parent, (map) => omit(mapAt(map), key))(result);
        continue;
      }
      if (value === undefined || (depth < path.length && !isEmpty(value))) break;
      if (depth === into?.depth) return along(place, () => into.empty)(result);
      result = along(place, () => undefined)(result);
    }
    return result;
  };
}

/** What a document has at an addition. For an entry of a list that is the whole list, which Helm takes as one value. */
export function contentOf({ at }: Addition, document: unknown): unknown {
  return at.reduce((value, path, i) => {
    const list = path.findIndex((step) => typeof step !== 'string');
    const inside = i > 0 && typeof value === 'string' ? readInsideText(value) : value;
    return valueAt(inside, i === at.length - 1 && list >= 0 ? path.slice(0, list) : path);
  }, document);
}
