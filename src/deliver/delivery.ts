import type { Difference } from '../core/kube/diff.js';
import type { FieldPath } from '../core/kube/field-path.js';
import type { AnyObject } from '../core/kube/identity.js';
import type { Change } from '../core/plan/change.js';
import { policiesOf } from '../core/plan/change.js';
import type { Hold } from '../core/plan/plan.js';
import type { RouteName } from '../core/plan/routes.js';
import type { Versions } from '../core/plan/versions.js';
import type { Memory, Reversal } from '../memory/memory.js';

export type Leaf = 'volumes' | 'workloads' | 'adopted' | 'pods' | 'objects' | 'created' | 'one-off';

/** A file in the cluster's output. */
export interface Manifest {
  readonly namespace?: string;
  readonly leaf: Leaf;
  readonly object: AnyObject;
}

/** A correction on its way to an object. */
export interface Delivery extends Pick<Versions, 'committed' | 'desired'> {
  readonly route: RouteName;
  /** The committed version as an app's files build it, without what only the live object has. */
  readonly committedAsBuilt?: AnyObject;
  /** What the next sync brings to the fields of earlier edits, even if no policy asks for them now. */
  readonly unsynced?: readonly Difference[];
  /** What an undo would take back. A patch that stops hiding its source changes more than that. */
  readonly byPolicies?: { readonly before: AnyObject; readonly changes: readonly Change[] };
  /** Where an app's file is edited for a field. */
  editFor?(path: FieldPath): Pick<Reversal, 'added' | 'file'> | undefined;
  /** From the state to `desired`. */
  readonly changes: readonly Change[];
  /** The part that Git does not have yet. */
  readonly fresh: readonly Change[];
  readonly memory?: Memory;
  readonly manifest?: Manifest;
  /** The file of an app that is edited for it, from the project. */
  readonly file?: string;
  /** Each stands for lines that are edited. Other objects may change with them. */
  readonly lines?: readonly string[];
  readonly notes?: readonly string[];
  readonly risks?: readonly string[];
  /** Why its controller will not apply it as things stand. It then restarts nothing. */
  readonly inertia?: string;
}

/** A hold that may be about changes which only Git needs. */
export interface Refusal extends Hold {
  readonly changes?: readonly Change[];
}

/** What a route makes of a target. Undefined if there is nothing to write. */
export type Attempt = Delivery | Refusal | undefined;

export function deliveryOf(attempt: Attempt): Delivery | undefined {
  return attempt && 'route' in attempt ? attempt : undefined;
}

/** Undefined if there are no changes to refuse. */
export function refuse(changes: readonly Change[], reason: Hold['reason'], message: string): Refusal | undefined {
  return changes.length > 0 ? { reason, message, changes, policies: policiesOf(changes) } : undefined;
}
