import type { AnyObject } from '../kube/identity.js';

/** The versions of one object, from what runs to what is planned. The code has no other names for them. */
export interface Versions {
  /** As the state has it. */
  readonly live: AnyObject;
  /** The live object in our spelling, where the API server has only respelt a value that we wrote, as `1000m` to `1`. */
  readonly baseline: AnyObject;
  /** As its app's own files have it, without any patch of ours. */
  readonly source: AnyObject;
  /** With all that earlier runs have put into Git, whether or not that has been synced. */
  readonly committed: AnyObject;
  /** With this run's corrections too. */
  readonly desired: AnyObject;
}
