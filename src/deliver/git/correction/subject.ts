import type { AnyObject } from '../../../core/kube/identity.js';
import type { Target } from '../../target.js';
import type { App } from '../apps/app.js';
import type { Reopened } from '../patches/added-values.js';

/** A target, with the app that deploys it. */
export interface Subject {
  readonly target: Target;
  readonly app: App;
  /** The policies that could not be evaluated on the whole cluster. */
  readonly blind: readonly string[];
  /** The Helm values of ours that this run has taken out of its app's files, along with our patches. */
  readonly reopened?: readonly Reopened[];
  /** It is a budget, and no edit was found that replaces its limit by one of the other kind. */
  readonly keepsLimit?: boolean;
  /** The workloads in the state that its app deploys. */
  siblings(): readonly AnyObject[];
  /** Whether its app has been synced from the files as they are. */
  isSynced(): boolean;
}
