import { equal } from '../../core/base/json.js';
import type { Discretion } from '../../core/kube/discretion.js';
import type { FieldPath } from '../../core/kube/field-path.js';
import { marksIn } from '../../core/kube/left-out.js';
import { scalarsIn } from '../../core/kube/private-text.js';
import type { Reversal } from '../../memory/memory.js';
import { placeOf } from '../../memory/reversals.js';

/**
 * The record keeps no free text, so an undo looks for the old value in Git's history. This is what it found. With
 * neither key, there is nothing to put back.
 */
export interface Recovery {
  readonly old?: { readonly value: unknown };
  /** Why the old value could not be found. */
  readonly lost?: string;
}

export const CHANGED_SINCE = 'someone has changed it since';

/** By `keyOfRecovery`. */
export type Recoveries = ReadonlyMap<string, Recovery>;

export function keyOfRecovery(id: string, reversal: Reversal): string {
  return JSON.stringify([id, reversal.policy, placeOf(reversal)]);
}

export function needsRecovery({ undo, from }: Reversal): boolean {
  return undo === 'asked' && marksIn(from).length > 0;
}

/** Whether two reversals have to be undone together: one alone would leave a mix that no one has written. */
export function belongTogether(one: Reversal, other: Reversal): boolean {
  return one.policy === other.policy && equal(wholeOf(one.path), wholeOf(other.path));
}

/** The env variable, probe or hook that a field is in. Its fields exclude each other, as `value` and `valueFrom` do. */
function wholeOf(path: FieldPath): FieldPath {
  const end = path.findIndex((step, i) =>
    typeof step === 'string' ? /Probe$|^(postStart|preStop)$/.test(step) : path[i - 1] === 'env',
  );
  return end === -1 ? path : path.slice(0, end + 1);
}

/**
 * Old text that an undo has found in Git's history may go back into the app's file, but not into the plan or record.
 */
export function discretionOfUndo(discretion: Discretion, reversals: readonly Reversal[]): Discretion {
  const asked = reversals.filter(({ undo }) => undo === 'asked');
  return discretion.restoring(
    scalarsIn(asked.map(({ from }) => from)),
    scalarsIn(asked.map(({ recovered }) => recovered)),
  );
}
