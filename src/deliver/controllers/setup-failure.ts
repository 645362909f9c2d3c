import type { Store } from '../../cluster/store/store.js';
import { textAt } from '../../core/yaml/location.js';

/** Something that the corrections wait for, and that the controller cannot install. */
export interface SetupFailure {
  /** What is not installed, such as `guard`. */
  readonly part: string;
  readonly effect: string;
  /** In the controller's words. */
  readonly cause: string;
  readonly remedy: string;
}

/** The failure of the first app of some kinds that has one, among those whose name has an ending. */
export function failuresOf(facts: Store, kinds: readonly string[], ending: string): string[] {
  return kinds
    .flatMap((kind) => facts.list(kind))
    .filter(({ metadata }) => metadata.name.endsWith(ending))
    .flatMap((app) => textAt(app, 'status', 'failure') ?? [])
    .slice(0, 1);
}
