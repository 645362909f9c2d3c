import { equal } from '../../core/base/json.js';
import type { FieldPath } from '../../core/kube/field-path.js';
import type { AnyObject } from '../../core/kube/identity.js';
import type { PublicTexts } from '../../core/kube/redact.js';
import type { Change } from '../../core/plan/change.js';
import type { WrittenField } from '../../memory/memory.js';

/** What a route can do safely. The guards hold a change that needs more. */
export interface Abilities {
  /** The route edits the object's own definition, and so can take fields away and reorder lists. */
  readonly removes: boolean;
  readonly scales: boolean;
  /**
   * The route can tie a change to the object as it was reviewed, so that a later sync fails if the object has changed.
   */
  readonly pins: boolean;
}

export interface Proposal {
  readonly before: AnyObject;
  readonly after: AnyObject;
  readonly changes: readonly Change[];
  readonly abilities: Abilities;
  readonly isNew?: boolean;
  /** The policies that say `allowDelete: true`. */
  readonly mayDelete: readonly string[];
  /** The policies that say `allowDowngrade: true`. */
  readonly mayDowngrade?: readonly string[];
  readonly publicTexts?: PublicTexts;
  /** What earlier runs have written to the object. */
  readonly written?: readonly WrittenField[];
  /** Whether an earlier manifest, not yet synced, was reviewed to change this field from the value that it has now. */
  isUnderway?(path: FieldPath): boolean;
}

/** What policies have written to a field in earlier runs. A field that was only carried along does not count. */
export function earlierWritesTo(path: FieldPath, { written = [] }: Proposal): WrittenField[] {
  return written.filter((field) => field.policies.length > 0 && equal(field.path, path));
}
