import type { Finding } from '../../core/plan/plan.js';
import type { Recorded } from '../../memory/memory.js';

/** What the repository has to say about one cluster. */
export interface Remarks {
  readonly findings: readonly Finding[];
  /** Further findings, which fail a check: an app's files take a database back without consent. */
  readonly downgrades: readonly Finding[];
  readonly steps: readonly string[];
  /** Whether a patch or an edit may still be there for an object that is gone from the state. */
  isInFiles(record: Recorded): boolean;
}
