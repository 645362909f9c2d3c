import { unique } from '../base/collections.js';
import { equal, isEmpty, isObject, own } from '../base/json.js';
import { type FieldPlace, getField } from './field-path.js';

export interface LeafChange {
  readonly within: FieldPlace;
  readonly from: unknown;
  readonly to: unknown;
}

/**
 * The smallest differences inside a value that server-side apply replaces whole, such as a list in a custom resource.
 * An added or removed list entry is one difference, and so is a whole list of tolerations.
 */
export function leavesBetween(from: unknown, to: unknown, within: FieldPlace = []): LeafChange[] {
  if (equal(from, to)) return [];
  const steps = within.at(-1) === 'tolerations' ? [] : stepsInto(from, to, typeof within.at(-1) === 'object');
  if (steps.length === 0) return [{ within, from, to }];
  return steps.flatMap((step) => leavesBetween(getField(from, [step]), getField(to, [step]), [...within, step]));
}

function stepsInto(from: unknown, to: unknown, isEntry: boolean): FieldPlace {
  const present = [from, to].filter((value) => value !== undefined);
  if (isEntry && present.length === 1) return [];
  if (present.every(isObject)) return unique(present.flatMap(Object.keys));
  if (!present.every(Array.isArray) || present.every(isEmpty)) return [];
  const names = present.map((list) => list.map((entry) => own(entry, 'name')));
  const isNamed = names.every(
    (own) => own.every((name) => typeof name === 'string') && unique(own).length === own.length,
  );
  if (isNamed) return unique(names.flat() as string[]).map((name) => ({ name }));
  const [one, other] = present;
  return one && one.length === other?.length && one.every(isObject) ? [...one.keys()] : [];
}
