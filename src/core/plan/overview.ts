import type { Problem } from '../base/problems.js';
import type { ObjectRef } from '../kube/identity.js';
import type { Plan } from './plan.js';

export interface Link {
  /** Such as `team/warehouse`, or `team/platform, branch prod`. */
  readonly place: string;
  readonly url: string;
}

/** One policy's change to one object. */
export interface PieceName {
  readonly cluster: string;
  readonly object: ObjectRef;
  readonly policy: string;
}

/** What the body of a pull request tells. */
export interface PullRequestView {
  /** Only what merging it does. */
  readonly plan: Plan;
  /** With `pullRequests.splitBy`: whose it is, such as `namespace shop` or `@team/payments`. */
  readonly audience?: string;
  /** Whether this one has trueup's record, and not only edits in another repository or branch. */
  readonly hasRecord: boolean;
  /** The other pull requests of the same changes. If this one lacks the record, the first has it. */
  readonly companions: readonly Link[];
}

/** Why an approved pull request is pushed again, or closed. */
export interface Amendment {
  /** The files in which it conflicts with its base. */
  readonly conflicts: readonly string[];
  /** The pieces that leave it, each with the reason if the plan gives one. */
  readonly dropped: readonly (PieceName & { readonly reason?: string })[];
  /** The pieces that now write other values. */
  readonly changed: readonly (PieceName & {
    readonly fields: readonly { readonly path: string; readonly from?: unknown; readonly to?: unknown }[];
  })[];
  /** The files whose corrections differ, as for a manifest that is renewed because its object has changed. */
  readonly files: readonly string[];
  readonly isClosed: boolean;
}

/**
 * - `open`: its pull request is kept up to date.
 * - `approved`: its pull request takes nothing new.
 * - `taken-over`: a person has committed to its branch, so it is left alone until the branch is merged or deleted.
 * - `half-merged`: a companion is merged, and the pull request with the record is left alone until it is merged too.
 * - `declined`: a person has closed its pull request. Reopening that, or any new content, brings it back.
 * - `blocked`: it has no pull request, since its branch still has a person's commits.
 * - `queued`: `pullRequests.limit` leaves no room for it.
 */
export type ParcelStatus = 'open' | 'approved' | 'taken-over' | 'half-merged' | 'declined' | 'blocked' | 'queued';

export interface ParcelView {
  readonly branch: string;
  readonly title: string;
  readonly status: ParcelStatus;
  /** Its pull requests, the one with the record first. */
  readonly links: readonly Link[];
}

/**
 * - `approved`: the pull request that it would join is approved, so it waits for the next one.
 * - `depends`: it can be delivered only after another pull request is merged.
 * - `no-forge`: its file is in a checkout that has no remote on this forge, so a person has to run `synth` and commit.
 */
export type Delay = 'approved' | 'depends' | 'no-forge';

export interface Delayed extends PieceName {
  readonly delay: Delay;
}

/** What the dashboard tells. */
export interface Overview {
  /** The plan of the whole project. */
  readonly plan: Plan;
  readonly parcels: readonly ParcelView[];
  /** The pieces that the plan delivers, and no parcel has. */
  readonly delayed: readonly Delayed[];
  /** The clusters whose state could not be read, and which are planned from their last merged snapshot, if any. */
  readonly unread: readonly string[];
}

/** What `trueup check` has found. */
export interface CheckView {
  /** Only what the pull request changes. `waiting` has the restarts that it leaves to a later pull request. */
  readonly plan: Plan;
  /** Why the check fails. */
  readonly failures: readonly Problem[];
  /** What is wrong on the base too, and what could not be checked. */
  readonly notes: readonly Problem[];
}
