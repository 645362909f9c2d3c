import type { FieldPath } from '../../core/kube/field-path.js';
import type { AnyObject } from '../../core/kube/identity.js';
import type { PublicTexts } from '../../core/kube/redact.js';
import type { Change } from '../../core/plan/change.js';
import type { WrittenField } from '../../memory/memory.js';

/** What the way of delivery can do safely. */
export interface Abilities {
  /** It changes the object's own definition, and so can take fields away and reorder lists. */
  readonly removes: boolean;
  readonly scales: boolean;
  /** It can be tied to one version of the object. */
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
  /** Those that say `allowDowngrade: true`. */
  readonly mayDowngrade?: readonly string[];
  readonly publicTexts?: PublicTexts;
  /** What earlier runs have written to the object. */
  readonly written?: readonly WrittenField[];
  /** Whether a manifest is on its way that was reviewed with this field as it is now. */
  isUnderway?(path: FieldPath): boolean;
}
