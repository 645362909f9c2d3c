import type { KubeObject } from '../kube/types.js';

/** What is known of one cluster, whatever it was read from. */
export interface State {
  /** Each object once, in no particular order. */
  readonly objects: readonly KubeObject[];
  /** What was listed. A kind that is here but has no objects has none; a kind that is not here is unknown. */
  readonly listed: readonly Listing[];
}

export interface Listing {
  /** As `kindOf` gives it. */
  readonly kind: string;
  /** @default every namespace */
  readonly namespaces?: readonly string[];
}

/** Something that a run wants to read. Its kind is as a user wrote it: see `namesKind`. */
export interface Need extends Listing {
  /** The run can do without it, so a list that is forbidden is a warning. */
  readonly optional?: boolean;
}
