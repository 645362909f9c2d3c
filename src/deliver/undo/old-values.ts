import { equal } from '../../core/base/json.js';
import type { Discretion } from '../../core/kube/discretion.js';
import type { FieldPath } from '../../core/kube/field-path.js';
import { marksIn } from '../../core/kube/left-out.js';
import { scalarsIn } from '../../core/kube/private-text.js';
import type { Reversal } from '../../memory/memory.js';
import { placeOf } from '../../memory/reversals.js';

/** What an app's files tell of free text that the record leaves out. With neither key, there is nothing to put back. */
export interface Recovery {
  readonly old?: { readonly value: unknown };
  /** Why it stays. */
  readonly lost?: string;
}

/** By `keyOfRecovery`. */
export type Recoveries = ReadonlyMap<string, Recovery>;

export function keyOfRecovery(id: string, reversal: Reversal): string {
  return JSON.stringify([id, reversal.policy, placeOf(reversal)]);
}

export function needsRecovery({ undo, from }: Reversal): boolean {
  return undo === 'asked' && marksIn(from).length > 0;
}

/** Whether undoing only one of them would leave something that neither the owner nor the policy has written. */
export function belongTogether(one: Reversal, other: Reversal): boolean {
  return one.policy === other.policy && equal(wholeOf(one.path), wholeOf(other.path));
}

/** A variable has a `value` or a `valueFrom`, and a probe or a hook has one handler, so there one field replaces another. */
function wholeOf(path: FieldPath): FieldPath {
  const end = path.findIndex((step, i) =>
    typeof step === 'string' ? /Probe$|^(postStart|preStop)$/.test(step) : path[i - 1] === 'env',
  );
  return end === -1 ? path : path.slice(0, end + 1);
}

/** What an undo has found goes back into the app's file, and nowhere else. */
export function discretionOfUndo(discretion: Discretion, reversals: readonly Reversal[]): Discretion {
  const asked = reversals.filter(({ undo }) => undo === 'asked');
  return discretion.restoring(
    scalarsIn(asked.map(({ from }) => from)),
    scalarsIn(asked.map(({ recovered }) => recovered)),
  );
}
