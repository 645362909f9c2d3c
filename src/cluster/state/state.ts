import { unique } from '../../core/base/collections.js';
import type { Problem } from '../../core/base/problems.js';
import { BUILT_IN_KINDS, kindOf, namesKind, normalizeKind } from '../../core/kube/kinds.js';
import type { KubeObject } from '../../core/kube/types.js';

/** What is known of one cluster, whatever it was read from. */
export interface State {
  /** Each object once, in no particular order. */
  readonly objects: readonly KubeObject[];
  /** What was listed. A kind that is here but has no objects has none; a kind that is not here is unknown. */
  readonly listed: readonly Listing[];
  /** It is from a snapshot that has marks in the place of free text. */
  readonly hasMarks?: boolean;
  /** Undefined if the state does not say which cluster it is of. */
  readonly identity?: Identity;
}

export interface Identity {
  /** Of the Namespace kube-system, which lasts as long as its cluster. */
  readonly uid: string;
  /** That of the cluster which had the same name before this one was built. */
  readonly replaces?: string;
}

/** The conditions by which a policy selects among the objects of a kind. */
export type Selection = Readonly<Record<string, unknown>>;

/** The questions that a snapshot can answer about a kind of which it has only some objects. */
export interface Subset {
  readonly selections: readonly Selection[];
  readonly lookups: readonly string[];
  /** Of some objects it has only what the engine reads. */
  readonly hasExcerpts?: boolean;
}

export interface Listing {
  /** As `kindOf` gives it. */
  readonly kind: string;
  /** @default every namespace */
  readonly namespaces?: readonly string[];
  readonly only?: Subset;
}

/** Something that a run wants to read. Its kind is as a user wrote it: see `namesKind`. */
export interface Need extends Omit<Listing, 'only'> {
  /** The run can do without it, so a list that is forbidden is a warning. */
  readonly optional?: boolean;
  /** Only objects without a controller are needed. Most of a large cluster is the pods of controllers. */
  readonly onlyUncontrolled?: boolean;
  /** Only the children of some operators are needed, so a live read lists none unless one of those is installed. */
  readonly onlyOf?: { readonly kinds: readonly string[]; wants(object: KubeObject): boolean };
  /** Gives the part of an object that the engine needs, which a snapshot keeps even if no policy uses the object. */
  readonly excerpt?: (object: KubeObject) => KubeObject | undefined;
}

export interface ReadOptions {
  /** @default everything that is there */
  readonly needs?: readonly Need[];
  onProgress?(message: string): void;
  onWarning?(warning: Problem): void;
}

export function need(written: string, namespaces?: readonly string[], optional?: boolean): Need {
  const kind = normalizeKind(written);
  return { kind, namespaces: BUILT_IN_KINDS.get(kind)?.namespaced === false ? undefined : namespaces, optional };
}

/** Where a kind is needed, if anywhere. */
export function scopeOf(needs: readonly Need[], kind: string): Need | undefined {
  const relevant = needs.filter((candidate) => namesKind(candidate.kind, kind));
  if (relevant.length === 0) return undefined;
  const optional = relevant.every((candidate) => candidate.optional);
  if (relevant.some(({ namespaces }) => !namespaces)) return { kind, optional };
  return { kind, optional, namespaces: unique(relevant.flatMap(({ namespaces }) => namespaces ?? [])).sort() };
}

export function excerptOf(object: KubeObject, needs: readonly Need[]): KubeObject | undefined {
  const { namespace = '' } = object.metadata;
  const covers = ({ kind, namespaces }: Need) => kind === kindOf(object) && (namespaces?.includes(namespace) ?? true);
  return needs.find((need) => need.excerpt && covers(need))?.excerpt?.(object);
}
