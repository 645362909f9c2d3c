import type { FieldPath, FieldPlace } from '../core/kube/field-path.js';
import { withField } from '../core/kube/field-path.js';
import type { AnyObject, ObjectRef } from '../core/kube/identity.js';
import type { Toleration } from '../core/kube/types.js';
import type { RouteName } from '../core/plan/routes.js';
import type { Addition } from '../core/yaml/additions.js';

/** The comment that marks a file as ours, which we may overwrite or remove. */
export const SIGNATURE = '# Written by trueup.';

export interface WrittenField {
  readonly path: FieldPath;
  /** Undefined for a field that a manifest has set, and a later one has taken away again. */
  readonly value: unknown;
  /** The policies that asked for the value. Empty if a manifest only repeats the live value, as in an adoption. */
  readonly policies: readonly string[];
  /** For a field that we edited in an app's files: the live value at the time of the edit. */
  readonly was?: { readonly value?: unknown };
  /** For a field that a patch of ours sets: what the source has without it. */
  readonly underPatch?: { readonly value?: unknown };
  /** For tolerations: the entries that a policy took out. */
  readonly removed?: readonly Toleration[];
}

/** The smallest part of a field that a policy can change: a value, an entry of a list, a toleration or half an image. */
export interface Slot {
  readonly path: FieldPath;
  /** The way to the slot inside an atomic field, which server-side apply treats as one value. */
  readonly within?: FieldPlace;
  readonly part?: 'repository' | 'version';
  /** With `part`: the half of the image that did not change. */
  readonly beside?: string;
  /** The position that a removed entry had in its list. */
  readonly index?: number;
  /** The value before the policy changed it. For an object in Git, the value that the app's files built. */
  readonly from?: unknown;
  readonly to?: unknown;
}

/** How to take back one thing that a policy has done. */
export interface Reversal extends Slot {
  readonly policy: string;
  readonly added?: AddedLines;
  /**
   * If `from` has free text left out: the values that the policy set before `to`. A search of Git's history for the old
   * value has to skip those.
   */
  readonly through?: readonly unknown[];
  /** The full old value, as this run has found it in Git's history. It is never recorded. */
  readonly recovered?: { readonly value: unknown };
  /** The app's file that was edited, relative to the project. Unset if `added` names it. */
  readonly file?: string;
  /** `file` is only a guess, for a record of 0.2.0, and is not written back to the record. */
  readonly isFileGuessed?: boolean;
  /** `asked` once `trueup undo` has run. `over` once the state shows the old value, or if the field has to stay. */
  readonly undo?: 'asked' | 'over';
  /** Set by `--allow-downgrade`, and holds for the later waves of that undo. */
  readonly allowDowngrade?: boolean;
}

/** What an edit has added to an app's file. */
export interface AddedLines {
  /** Relative to the project. */
  readonly file: string;
  readonly document: number;
  readonly additions: readonly Addition[];
  /** For a Helm value: what the layers below give the slot without these lines. 0.2.0 did not note that. */
  readonly below?: { readonly value?: unknown };
  /** If the lines repeat a whole list or map of a lower layer: their digest, for as long as no one else edits them. */
  readonly copy?: string;
  /** A digest of the changes below that the lines go on hiding. Each new one so fails `synth --check`. */
  readonly hides?: string;
}

/** What the plan said of the last change, so that it can say so again while the change is pending. */
export interface Told {
  readonly file?: string;
  readonly notes: readonly string[];
  readonly risks: readonly string[];
  /** The other workloads that the syncs of its edits restart. Each takes a place in a wave while it is not ready. */
  readonly restarted?: readonly ObjectRef[];
}

/** How an app's chart came to make a budget that a policy asked for. */
export interface ChartMade {
  /** The chart's name for it. The record goes by the policy's. */
  readonly name: string;
  /** The workload whose app makes it. */
  readonly workload: ObjectRef;
  /** The files whose values switch it on, relative to the project. */
  readonly files: readonly string[];
  /** Those that asked for it. Others may have corrected it since. */
  readonly policies: readonly string[];
}

/** What trueup has written to one object. */
export interface Memory {
  readonly object: ObjectRef;
  readonly uid?: string;
  readonly createdAt?: string;
  readonly route: RouteName;
  /** Such as `3-9f2c41ab`: a counter, which orders revisions, and a digest of the fields' values. */
  readonly revision: string;
  /** Where its manifest is, or last was, in the cluster's output. */
  readonly file?: string;
  /** What the object was when its manifest was reviewed: see `reviewed.ts`. */
  readonly reviewed?: string;
  /** The app's file that has our patch for the object, relative to the project. */
  readonly patchedIn?: string;
  readonly chartMade?: ChartMade;
  readonly fields: readonly WrittenField[];
  readonly told?: Told;
  readonly reversals?: readonly Reversal[];
}

/** A memory from the output folder, or from the output at another commit. */
export interface Recorded extends Memory {
  /** The text of its manifest, if that file is still there. */
  text(): string | undefined;
}

/** What earlier runs left for one cluster, by the id of the object. */
export interface History {
  readonly current: ReadonlyMap<string, Recorded>;
  /** The records at the commit that `--base` names. */
  readonly base?: ReadonlyMap<string, Recorded>;
  /** The records that an open pull request would write. */
  readonly proposed?: ReadonlyMap<string, Memory>;
}

export const NO_HISTORY: History = { current: new Map() };

/** The object as the cluster calls it. */
export function liveRefOf({ object, chartMade }: Memory): ObjectRef {
  return chartMade ? { ...object, name: chartMade.name } : object;
}

export function countOf({ revision }: Memory): number {
  return Number.parseInt(revision, 10);
}

/** An object with the values of some written fields. */
export function withWritten(object: AnyObject, fields: readonly WrittenField[]): AnyObject {
  return fields.reduce((result, { path, value }) => withField(result, path, value), object);
}
