import { diffObjects } from '../kube/diff.js';
import type { AnyObject } from '../kube/identity.js';
import type { Memory, Route } from '../memory/memory.js';
import type { Recollection } from '../memory/recall.js';
import { authorsOf, type Change } from '../plan/merge.js';
import type { Hold } from '../plan/plan.js';

/** Where a cluster's output is. */
export interface OutputPlace {
  readonly fromProject: string;
  readonly fromRepository: string;
}

/** What the policies want of one object. */
export interface Correction {
  /** The object in the state, in the spelling that we wrote where the API server has only respelt it. */
  readonly live: AnyObject;
  /** It does not exist, and `live` is a placeholder. */
  readonly isNew: boolean;
  /** The object once all earlier output has been synced. */
  readonly expected: AnyObject;
  readonly recollection?: Recollection;
  /** An `ensure` policy builds it, or may. */
  readonly isBuilt: boolean;
  /** The overlay of an object that this one has replaced. */
  readonly predecessor?: Memory;
  /** From `expected` to what is wanted. */
  readonly changes: readonly Change[];
  /** What the same policies want of another version, such as the one in Git. */
  changesTo(version: AnyObject): readonly Change[] | Hold;
  /** The policies that say `allowDelete: true`. */
  readonly mayDelete: readonly string[];
}

export type Leaf = 'volumes' | 'workloads' | 'pods' | 'objects' | 'created' | 'one-off';

/** A file in the cluster's output. */
export type Document =
  | { readonly type: 'manifest'; readonly namespace?: string; readonly leaf: Leaf; readonly manifest: AnyObject }
  | { readonly type: 'patch'; readonly folder: string; readonly transformers: readonly AnyObject[] };

/** A change to a file that is not ours. */
export interface SourceEdit {
  readonly file: string;
  /** Which of the file's documents. */
  readonly document: number;
  /** Which entry, if the document is a List. */
  readonly item?: number;
  readonly changes: readonly Change[];
  /** The owner of the `sources` entry that led to the file. */
  readonly owner?: string;
  /** The other clusters, and the other owners and objects here, that the same lines deploy. */
  readonly sharedWith: Readonly<Record<'clusters' | 'owners' | 'objects', readonly string[]>>;
}

/** A line that a kustomization file needs under `transformers:`. */
export interface Reference {
  readonly file: string;
  readonly line: string;
}

export interface Delivery {
  readonly route: Route;
  /** The object once this has been synced. */
  readonly final: AnyObject;
  /** The object once the earlier output has been synced. */
  readonly committed: AnyObject;
  /** From the state to `final`. */
  readonly changes: readonly Change[];
  /** The part that the earlier output does not have yet. */
  readonly fresh: readonly Change[];
  readonly memory?: Memory;
  readonly document?: Document;
  readonly edit?: SourceEdit;
  readonly reference?: Reference;
  readonly notes?: readonly string[];
  /** What a person has to do for it to take effect. */
  readonly step?: string;
}

/** What differs from the state: new changes, and earlier ones that it does not show yet. */
export function visibleChanges({ live, changes, recollection }: Correction, final: AnyObject): Change[] {
  const fields = recollection?.memory.fields ?? [];
  return diffObjects(live, final).map((difference) => {
    const authors = authorsOf(difference.path, changes);
    return { ...difference, policies: authors.length > 0 ? authors : authorsOf(difference.path, fields) };
  });
}
