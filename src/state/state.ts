import { unique } from '../base/collections.js';
import type { Problem } from '../base/problems.js';
import { BUILT_IN_KINDS, namesKind, normalizeKind } from '../kube/kinds.js';
import type { KubeObject } from '../kube/types.js';

/** What is known of one cluster, whatever it was read from. */
export interface State {
  /** Each object once, in no particular order. */
  readonly objects: readonly KubeObject[];
  /** What was listed. A kind that is here but has no objects has none; a kind that is not here is unknown. */
  readonly listed: readonly Listing[];
}

export interface Listing {
  /** As `kindOf` gives it. */
  readonly kind: string;
  /** @default every namespace */
  readonly namespaces?: readonly string[];
}

/** Something that a run wants to read. Its kind is as a user wrote it: see `namesKind`. */
export interface Need extends Listing {
  /** The run can do without it, so a list that is forbidden is a warning. */
  readonly optional?: boolean;
  /** Only objects without a controller are needed. Most of a large cluster is the pods of controllers. */
  readonly onlyUncontrolled?: boolean;
  /** Gives the part of an object that is needed, which is then all that a snapshot keeps. */
  readonly excerpt?: (object: KubeObject) => KubeObject;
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
