import { equal } from '../base/json.js';
import type { AnyObject } from '../kube/identity.js';
import type { Listing, Selection } from '../state/state.js';
import type { Lookup } from './cluster.js';

/** Is told whatever a policy asks of a state that may not have it all. Each method may throw `NotInSnapshot`. */
export interface Omissions {
  /** A policy has reached the mark for a value that is left out. Gives the value. */
  reveal(mark: string): unknown;
  onLookup(lookup: Lookup): void;
  onSelection(kind: string, selection: Selection, found: readonly AnyObject[]): void;
}

export class NotInSnapshot extends Error {}

/** Those of a snapshot, which knows the questions that it can answer. Undefined for a state that is whole. */
export function omissionsOf(listed: readonly Listing[], hasMarks: boolean): Omissions | undefined {
  const parts = new Map(
    listed.flatMap(({ kind, only }) => (only ? [[kind, { ...only, lookups: new Set(only.lookups) }]] : [])),
  );
  if (!hasMarks && parts.size === 0) return undefined;
  return {
    reveal() {
      throw new NotInSnapshot('reads a field');
    },
    onLookup({ kind, query, found, isSingle }) {
      const part = parts.get(kind);
      const isFound = isSingle && found.length > 0 && !part?.hasExcerpts;
      if (part && !isFound && !part.lookups.has(query)) throw new NotInSnapshot(`looks up ${kind} objects`);
    },
    onSelection(kind, selection) {
      // A selection with further conditions finds a part of what the recorded one has found.
      const covers = (recorded: Selection) =>
        Object.entries(recorded).every(([key, condition]) => equal(condition, selection[key]));
      if (parts.get(kind)?.selections.some(covers) === false) throw new NotInSnapshot(`selects ${kind} objects`);
    },
  };
}
