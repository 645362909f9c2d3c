import { equal } from '../../core/base/json.js';
import { encryptedIn, KEY_ADVICE } from '../../core/kube/encryption.js';
import type { AnyObject } from '../../core/kube/identity.js';
import { isWithheld, NOTE, notesOn, unlike } from '../../core/kube/left-out.js';
import { isTrivial } from '../../core/kube/private-text.js';
import type { Listing, Selection } from '../state/state.js';

export interface Lookup {
  readonly kind: string;
  /** Identifies the look-up, so that a snapshot can list those that it answers. */
  readonly query: string;
  readonly found: AnyObject[];
  /** The look-up asks for one object, by its name. */
  readonly isSingle: boolean;
}

/** Checks each thing that a policy asks of a snapshot, which may lack it. Each method may throw `NotInSnapshot`. */
export interface Omissions {
  /** A policy reads a mark (`<left out by trueup>`). Gives the value that the mark stands for. */
  reveal(mark: string): unknown;
  /**
   * A policy overwrites a mark without reading it, so all that matters is whether the hidden text equals `written`. If
   * the mark stands for a map or a list, this gives that value, with marks inside.
   */
  onReplace(mark: string, written: string | undefined): unknown;
  /** A policy changes a list, and a mark stays in it. Gives the same as `onReplace`. */
  onKeep(mark: string): unknown;
  onLookup(lookup: Lookup): void;
  onSelection(kind: string, selection: Selection, found: readonly AnyObject[]): void;
}

/** A policy needs something that the snapshot lacks. The message says what, and how to get it. */
export class NotInSnapshot extends Error {
  /** `question` is what the policy does, such as "reads a field". */
  static leavingOut(question: string): NotInSnapshot {
    return new NotInSnapshot(`it ${question} that the snapshot leaves out; take a new snapshot`);
  }

  static withoutKey(): NotInSnapshot {
    return new NotInSnapshot(
      `it reads text that a snapshot keeps only encrypted, and this one was taken without a key; ${KEY_ADVICE} and take a new snapshot, or use --live`,
    );
  }
}

/** The error that says why a snapshot lacks the text behind a `<left out by trueup>`, and how to get it. */
export function gapBehind(mark: string, hasKey: boolean, question = 'reads a field'): NotInSnapshot {
  if (notesOn(mark).includes(NOTE.noKey)) return NotInSnapshot.withoutKey();
  if (!encryptedIn(mark)) return NotInSnapshot.leavingOut(question);
  return new NotInSnapshot(
    hasKey
      ? 'it needs text that this TRUEUP_HASH_KEY does not decrypt, so the snapshot has another key or was edited; set that key, take a new snapshot, or use --live'
      : 'it needs text that the snapshot has encrypted; set TRUEUP_HASH_KEY, or use --live',
  );
}

/** The checks for a stored snapshot, from its index. Undefined for a state that has left nothing out. */
export function omissionsOf(listed: readonly Listing[], hasMarks: boolean, hasKey = false): Omissions | undefined {
  const subsets = new Map(
    listed.flatMap(({ kind, only }) => (only ? [[kind, { ...only, lookups: new Set(only.lookups) }]] : [])),
  );
  if (!hasMarks && subsets.size === 0) return undefined;
  return {
    reveal(mark) {
      throw gapBehind(mark, hasKey);
    },
    onReplace: (mark, written) => checkReplaced(mark, written, hasKey),
    onKeep: (mark) => checkKept(mark, hasKey),
    onLookup({ kind, query, found, isSingle }) {
      const subset = subsets.get(kind);
      const isFound = isSingle && found.length > 0 && !subset?.hasExcerpts;
      if (subset && !isFound && !subset.lookups.has(query)) throw NotInSnapshot.leavingOut(`looks up ${kind} objects`);
    },
    onSelection(kind, selection) {
      // A selection that adds conditions to a recorded one finds a subset of its objects, so the snapshot has them all.
      const covers = (recorded: Selection) =>
        Object.entries(recorded).every(([key, condition]) => equal(condition, selection[key]));
      if (subsets.get(kind)?.selections.some(covers) === false)
        throw NotInSnapshot.leavingOut(`selects ${kind} objects`);
    },
  };
}

/** Throws unless the mark's notes prove that its hidden text differs from the one that a policy writes. */
export function checkReplaced(mark: string, written: string | undefined, hasKey: boolean): undefined {
  const differs =
    written === undefined || isTrivial(written) ? isWithheld(mark) : notesOn(mark).includes(unlike(written));
  if (!differs) throw gapBehind(mark, hasKey, 'changes a field');
}

/** A changed list is written whole, so a mark may stay in it only if the snapshot has withheld its text on purpose. */
export function checkKept(mark: string, hasKey: boolean): undefined {
  if (!isWithheld(mark)) throw gapBehind(mark, hasKey, 'changes a field');
}
