import { unique } from '../base/collections.js';
import { listOf } from '../base/words.js';
import type { Difference } from '../kube/diff.js';
import { type FieldPath, formatPath, overlaps } from '../kube/field-path.js';

/** A difference, and the policies that ask for it. */
export interface Change extends Difference {
  readonly policies: readonly string[];
}

export type Authored = Pick<Change, 'path' | 'policies'>;

export function policiesOf(changes: readonly Pick<Change, 'policies'>[]): string[] {
  return unique(changes.flatMap(({ policies }) => policies)).sort();
}

export function authorsOf(path: FieldPath, changes: readonly Authored[]): string[] {
  return policiesOf(changes.filter((change) => overlaps(change.path, path)));
}

/** Adds to each difference the policies behind it, from the first of the lists that has a change at its path. */
export function attributed(differences: readonly Difference[], ...lists: (readonly Authored[])[]): Change[] {
  return differences.map((difference) => ({
    ...difference,
    policies: lists.map((list) => authorsOf(difference.path, list)).find(({ length }) => length > 0) ?? [],
  }));
}

export function touches(changes: readonly Pick<Change, 'path'>[], path: FieldPath): boolean {
  return changes.some((change) => overlaps(change.path, path));
}

/** The paths of some fields, as a message lists them. */
export function listPaths(fields: readonly Pick<Change, 'path'>[]): string {
  return listOf(fields.map(({ path }) => formatPath(path)));
}
