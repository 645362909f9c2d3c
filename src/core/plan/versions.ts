import type { AnyObject } from '../kube/identity.js';

/** The versions of one object, from what runs to what is planned. The code has no other names for them. */
export interface Versions {
  /** The object as it was read from the cluster, a snapshot or an export. */
  readonly live: AnyObject;
  /** The live object, but with trueup's `1000m` where the API server has only respelt that value as `1`. */
  readonly baseline: AnyObject;
  /** The object as its app's own files build it, without trueup's patches. */
  readonly source: AnyObject;
  /** The object with all that earlier runs have put into Git, whether or not that has been synced. */
  readonly committed: AnyObject;
  /** The committed object with this run's corrections. */
  readonly desired: AnyObject;
}
