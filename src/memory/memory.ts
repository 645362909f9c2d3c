import type { FieldPath, FieldPlace } from '../core/kube/field-path.js';
import type { ObjectRef } from '../core/kube/identity.js';
import type { Toleration } from '../core/kube/types.js';
import type { RouteName } from '../core/plan/routes.js';
import type { Addition } from '../core/yaml/additions.js';

/** How a file is known to be ours, and so ours to overwrite or remove. */
export const SIGNATURE = '# Written by trueup.';

export interface WrittenField {
  readonly path: FieldPath;
  /** Undefined for a field that a manifest has set, and a later one has taken away again. */
  readonly value: unknown;
  /** Empty for a field that is only carried along, as in an adoption. */
  readonly policies: readonly string[];
  /** For a field that an app's source sets: what the live object had when that was reviewed. */
  readonly was?: { readonly value?: unknown };
  /** For a field that a patch of ours sets: what the source has without it. */
  readonly underPatch?: { readonly value?: unknown };
  /** For tolerations: the entries that a policy took out. */
  readonly removed?: readonly Toleration[];
}

/** The smallest part of a field that a policy can change: a value, an entry of a list, a toleration or half an image. */
export interface Slot {
  readonly path: FieldPath;
  /** Inside a field that server-side apply takes whole. */
  readonly within?: FieldPlace;
  readonly part?: 'repository' | 'version';
  /** The other part of the image. */
  readonly beside?: string;
  /** Where a removed entry stood. */
  readonly index?: number;
  /** Before the policy. For an object in Git, as that built it. */
  readonly from?: unknown;
  readonly to?: unknown;
}

/** How to take back one thing that a policy has done. */
export interface Reversal extends Slot {
  readonly policy: string;
  readonly added?: AddedLines;
  /** If `from` leaves text out: the policy's earlier values, which Git's history has after the old one. */
  readonly through?: readonly unknown[];
  /** That old value, as this run has found it in the app's files. It is never recorded. */
  readonly recovered?: { readonly value: unknown };
  /** The app's file that was edited, from the project, unless `added` names it. */
  readonly file?: string;
  /** The record does not name `file`, and goes on not naming it. */
  readonly isFileGuessed?: boolean;
  /** Set by `trueup undo`. It is over once the state shows the old value, or if the field stays. */
  readonly undo?: 'asked' | 'over';
  /** Set by `--allow-downgrade`, and holds for the later waves of that undo. */
  readonly allowDowngrade?: boolean;
}

/** What an edit has added to an app's file. */
export interface AddedLines {
  /** From the project. */
  readonly file: string;
  readonly document: number;
  readonly additions: readonly Addition[];
}

/** What the plan said of the last change. */
export interface Told {
  readonly file?: string;
  readonly notes: readonly string[];
  readonly risks: readonly string[];
}

/** What trueup has written to one object. */
export interface Memory {
  readonly object: ObjectRef;
  readonly uid?: string;
  readonly createdAt?: string;
  readonly route: RouteName;
  /** A counter, which orders revisions, and a digest, which tells two with the same count apart. */
  readonly revision: string;
  /** Where its file is, or last was, in the cluster's output. */
  readonly file?: string;
  /** What the object was when its manifest was reviewed: see `reviewed.ts`. */
  readonly reviewed?: string;
  /** The file that has its patch, from the project. */
  readonly patchedIn?: string;
  readonly fields: readonly WrittenField[];
  readonly told?: Told;
  readonly reversals?: readonly Reversal[];
}

/** A memory from the output folder, or from the output at another commit. */
export interface Recorded extends Memory {
  /** Its file, if that is still there. */
  text(): string | undefined;
}

/** What earlier runs left for one cluster, by the id of the object. */
export interface History {
  readonly current: ReadonlyMap<string, Recorded>;
  /** With `--base`. */
  readonly base?: ReadonlyMap<string, Recorded>;
}

export const NO_HISTORY: History = { current: new Map() };

export function countOf({ revision }: Memory): number {
  return Number.parseInt(revision, 10);
}
