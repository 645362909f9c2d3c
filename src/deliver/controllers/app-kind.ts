import type { AnyObject } from '../../core/kube/identity.js';
import type { Change } from '../../core/plan/change.js';
import type { Refusal } from '../delivery.js';
import type { App } from '../git/apps/app.js';

/** A kind of object that makes a controller build files of Git and apply the result. */
export interface AppKind {
  /** With its group. */
  readonly kind: string;
  /** When the app was last synced without a failure, in milliseconds. */
  syncedAt(app: AnyObject): number | undefined;
  isSuspended?(app: AnyObject): boolean;
  /** Why a sync would pass over an edit to this object. */
  inertiaOf?(live: AnyObject, built: AnyObject): string | undefined;
  /** Why some changes must not be made in Git, although a build would prove their edit. */
  obstacleTo?(changes: readonly Change[], app: App, live: AnyObject, built: AnyObject): Refusal | undefined;
  /** What else a sync may do to the objects that differ between the builds before and after an edit. */
  risksTo?(changed: readonly AnyObject[]): string[];
}
