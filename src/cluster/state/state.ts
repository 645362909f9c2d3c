import { unique } from '../../core/base/collections.js';
import type { Problem } from '../../core/base/problems.js';
import { BUILT_IN_KINDS, kindOf, namesKind, normalizeKind } from '../../core/kube/kinds.js';
import type { KubeObject } from '../../core/kube/types.js';
import type { SketchList } from '../sketches/sketches.js';
import type { Capabilities } from './capabilities.js';

/** What is known of one cluster, whatever it was read from. */
export interface State {
  /** Each object once, in no particular order. */
  readonly objects: readonly KubeObject[];
  /** The kinds that were listed. A listed kind without objects has none in the cluster; any other kind is unknown. */
  readonly listed: readonly Listing[];
  /** True for a snapshot that has `<left out by trueup>` in place of free text. */
  readonly hasMarks?: boolean;
  /** It is from a snapshot of an earlier format, which lacks some of what tells what a sync will do. */
  readonly isFromOlderSnapshot?: boolean;
  /** Which cluster this is. Undefined if the source does not tell. */
  readonly identity?: Identity;
  readonly capabilities?: Capabilities;
  /** What rehearsals read. Undefined if the state has left no object out, so that they can read those. */
  readonly sketches?: readonly SketchList[];
}

export interface Identity {
  /** The uid of the Namespace kube-system, which lasts as long as its cluster. */
  readonly uid: string;
  /** If the cluster was rebuilt under the same name: the `uid` of the earlier cluster. */
  readonly replaces?: string;
}

/** The conditions by which a policy selects among the objects of a kind. */
export type Selection = Readonly<Record<string, unknown>>;

/** For a kind of which a snapshot has only some objects: the selections and look-ups that it can answer in full. */
export interface Subset {
  readonly selections: readonly Selection[];
  readonly lookups: readonly string[];
  /** Some of the objects are only excerpts, with just the fields that trueup itself reads. */
  readonly hasExcerpts?: boolean;
}

export interface Listing {
  /** `StatefulSet`, or `Kind.group` for any kind that is not built in. */
  readonly kind: string;
  /** @default every namespace */
  readonly namespaces?: readonly string[];
  readonly only?: Subset;
}

/** A kind that a run has to read. It is spelt as the user wrote it, perhaps without a group: see `namesKind`. */
export interface Need extends Omit<Listing, 'only'> {
  /** The run can do without this kind, so being forbidden to list it is only a warning. */
  readonly optional?: boolean;
  /** Only objects without a controller are needed. Most of a large cluster is the pods of controllers. */
  readonly onlyUncontrolled?: boolean;
  /** A live read takes only the names. kubectl receives the metadata too. */
  readonly onlyNames?: boolean;
  /** Only what some operators make is needed. A live read skips the kind unless one of those operators is installed. */
  readonly onlyOf?: { readonly kinds: readonly string[]; wants(object: KubeObject): boolean };
  /** It only serves to tell what an app's sync will do, so a snapshot of a cluster without apps leaves it out. */
  readonly isForSyncs?: boolean;
  /** Gives the part of an object that trueup itself needs. A snapshot keeps that even if no policy uses the object. */
  readonly excerpt?: (object: KubeObject) => KubeObject | undefined;
}

export interface ReadOptions {
  /** @default everything that is there */
  readonly needs?: readonly Need[];
  /** The kinds of which rehearsals need a sketch of each object. The run does without those that it may not list. */
  readonly sketched?: readonly Listing[];
  onProgress?(message: string): void;
  onWarning?(warning: Problem): void;
}

export function need(written: string, namespaces?: readonly string[], optional?: boolean): Need {
  const kind = normalizeKind(written);
  return { kind, namespaces: BUILT_IN_KINDS.get(kind)?.namespaced === false ? undefined : namespaces, optional };
}

/** Merges all needs for one kind into one, with all their namespaces. Undefined if the kind is not needed. */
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
