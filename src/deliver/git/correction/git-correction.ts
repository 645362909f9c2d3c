import type { Change } from '../../../core/plan/change.js';
import type { Versions } from '../../../core/plan/versions.js';
import type { Intent } from '../../../policy/evaluate/intent.js';
import type { Wish } from '../proof/wish.js';
import type { Built } from '../tools/tool.js';
import type { GitStart } from './start.js';
import type { Subject } from './subject.js';

/** The correction of a target, worked out on what its app builds. No edit has been found for it yet. */
export interface GitCorrection extends Subject, Pick<Versions, 'desired'> {
  /** The intents that no stop holds back. */
  readonly active: readonly Intent[];
  readonly built: Built;
  readonly start: GitStart;
  /** What the policies have changed in this run. */
  readonly asked: readonly Change[];
  /** From the source to the desired version: all that our edits and our patch have to set. */
  readonly changes: readonly Change[];
  /** From the committed version to the desired one: what is new in this run. */
  readonly fresh: readonly Change[];
  readonly wish: Wish;
}
