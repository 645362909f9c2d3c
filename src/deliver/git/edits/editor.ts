import type { Hold } from '../../../core/plan/plan.js';
import type { RouteName } from '../../../core/plan/routes.js';
import type { Edit } from '../repository/tree.js';
import type { Workbench } from '../tools/tool.js';
import type { Write } from './write.js';

/** An edit to try, or a reason why there is none. Without `edit`, the files already give what is asked. */
export type Offer =
  | {
      readonly edit?: Edit;
      /** The edit patches what a template has built, so it would get around a value that the template refuses. */
      readonly overridesTemplate?: boolean;
    }
  | Hold;

/** A way to change what an app in Git builds. It only guesses: the proof tells which offer is right. */
export interface Editor {
  readonly route: RouteName;
  /** Its edits of a file that another cluster shares are tried after those of the app's own files. */
  readonly prefersOwnFiles?: boolean;
  /** The edits that might carry out a write, the smallest first. */
  offers(write: Write, bench: Workbench): AsyncGenerator<Offer>;
}

/** How a request has been met. */
export interface Grant {
  readonly route: RouteName;
  /** Undefined if the edit for another request gives this one too. */
  readonly edit?: Edit;
}
