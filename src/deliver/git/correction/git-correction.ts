import type { AnyObject } from '../../../core/kube/identity.js';
import type { Change } from '../../../core/plan/change.js';
import type { Target } from '../../target.js';
import type { App } from '../apps/app.js';
import type { Wish } from '../proof/wish.js';
import type { Built } from '../tools/tool.js';
import type { GitStart } from './start.js';

/** A target in an app. */
export interface Subject {
  readonly target: Target;
  readonly app: App;
  /** The policies that could not see all of its cluster. */
  readonly blind: readonly string[];
  /** The workloads in the state that its app deploys. */
  siblings(): readonly AnyObject[];
}

/** What Git is to say of a target. */
export interface Wanted extends Subject {
  readonly built: Built;
  readonly start: GitStart;
  /** What the policies have changed in this run. */
  readonly asked: readonly Change[];
  /** From the source without our patch. */
  readonly changes: readonly Change[];
  /** From the files as they are. */
  readonly fresh: readonly Change[];
  readonly final: AnyObject;
  readonly wish: Wish;
}
