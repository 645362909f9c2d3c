import type { Difference } from '../core/kube/diff.js';
import type { FieldPath } from '../core/kube/field-path.js';
import type { AnyObject } from '../core/kube/identity.js';
import type { Change } from '../core/plan/change.js';
import { policiesOf } from '../core/plan/change.js';
import type { Hold } from '../core/plan/plan.js';
import type { RouteName } from '../core/plan/routes.js';
import type { Versions } from '../core/plan/versions.js';
import type { Memory, Reversal } from '../memory/memory.js';
import type { AppSync } from './side-change.js';
import type { Target } from './target.js';

export type Leaf = 'volumes' | 'workloads' | 'adopted' | 'pods' | 'objects' | 'created' | 'one-off';

/** A manifest of ours. Its namespace and leaf decide which folder of the cluster's output it goes to. */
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
  /** Earlier edits of the app's files that the next sync will apply, even if no policy asks for them any more. */
  readonly unsynced?: readonly Difference[];
  /** The changes that an undo would take back. They leave out what changes only because a patch of ours is dropped. */
  readonly undoable?: { readonly before: AnyObject; readonly changes: readonly Change[] };
  /** The app's file that is edited to set a field, and the lines that the edit adds. */
  editFor?(path: FieldPath): Pick<Reversal, 'added' | 'file'> | undefined;
  /** The differences from the live object to `desired`. */
  readonly changes: readonly Change[];
  /** The changes that Git does not have yet. */
  readonly fresh: readonly Change[];
  readonly memory?: Memory;
  readonly manifest?: Manifest;
  /** The app's file that this run edits, relative to the project. */
  readonly file?: string;
  /** A key for each edited place in the app's files. Two objects with the same key are changed by one edit. */
  readonly lines?: readonly string[];
  readonly notes?: readonly string[];
  readonly risks?: readonly string[];
  /** The syncs that the edits bring about: that of the object's app, and of any other that reads an edited file. */
  readonly syncs?: readonly AppSync[];
  /** Why the controller will not apply the change for now, such as a suspended app. No pod then restarts. */
  readonly inertia?: string;
}

/**
 * A hold with the changes that it refuses. The plan shows them even if the live object complies and only Git does not.
 */
export interface Refusal extends Hold {
  readonly changes?: readonly Change[];
}

/**
 * What a route makes of a target. Undefined if there is nothing to write. `unbuilt` if the target's app was not built,
 * or failed to build, so that only the record tells what Git has for it.
 */
export type Attempt = Delivery | Refusal | 'unbuilt' | undefined;

export type Attempts = ReadonlyMap<Target, Attempt>;

export function deliveryTo(target: Target, attempts: Attempts): Delivery | undefined {
  const attempt = attempts.get(target);
  return typeof attempt === 'object' && 'route' in attempt ? attempt : undefined;
}

/** Undefined if there are no changes to refuse. */
export function refuse(changes: readonly Change[], reason: Hold['reason'], message: string): Refusal | undefined {
  return changes.length > 0 ? { reason, message, changes, policies: policiesOf(changes) } : undefined;
}
