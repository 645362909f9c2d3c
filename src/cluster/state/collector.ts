import { getOrCreate, memoized } from '../../core/base/collections.js';
import { equal, isObject, type JsonObject, own } from '../../core/base/json.js';
import { InputError, type Problem } from '../../core/base/problems.js';
import { idOf } from '../../core/kube/identity.js';
import { kindOf, namesKind } from '../../core/kube/kinds.js';
import type { KubeObject } from '../../core/kube/types.js';
import type { Capabilities } from './capabilities.js';
import { capabilitiesIn, mergeCapabilities } from './capabilities.js';
import { removeChurn } from './churn.js';
import { EXPORT_COMMAND } from './export/export-error.js';
import { isKubeObject, isMisspeltKind, shapeFault } from './shape.js';
import { isSnapshotIndex, parseIndex, type SnapshotIndex } from './snapshot.js';
import type { Listing, Need, State } from './state.js';

/** Replaces a list's entry that the run does not need, so that the object can be freed at once. */
const DROPPED = Symbol('dropped');

/** Collects the objects from exports, snapshots or a live cluster into one state, and notes faulty input. */
export class Collector {
  readonly problems: Problem[] = [];
  /** The indexes of snapshots, by where they were read. */
  readonly snapshots = new Map<string, SnapshotIndex>();
  /** How many objects were read, needed or not. */
  seen = 0;
  /** The uid of each Namespace kube-system that was read. More than one means that two clusters are mixed. */
  private readonly clusterUids = new Set<string>();
  private readonly objects = new Map<string, { object: KubeObject; where: string }>();
  private readonly capabilities: Capabilities[] = [];
  private readonly kinds = new Set<string>();

  private readonly needsOfControlled = new Map<string, { wantsAll: boolean; partial: NonNullable<Need['onlyOf']>[] }>();

  /** If `needs` is not given, every kind is kept. */
  constructor(private readonly needs?: readonly Need[]) {}

  /** Runs on each list entry as soon as it is parsed, and drops what is not needed, to save memory. */
  readonly shrink = (entry: unknown): unknown => {
    if (!isKubeObject(entry) || own(entry, 'items') !== undefined) return entry;
    if (!this.wants(entry)) return DROPPED;
    removeChurn(entry);
    return entry;
  };

  /** Adds an object, a list or a snapshot's index. Gives false if the document is none of those. */
  add(document: unknown, where: string): boolean {
    if (Array.isArray(document)) {
      const isList = document.some((entry) => entry === DROPPED || isKubeObject(entry));
      if (isList) this.addList({ kind: 'List' }, document, where);
      return isList;
    }
    if (!isObject(document)) return false;
    const { kind, items } = document;
    const fault = documentFault(document);
    if (fault) this.report(where, fault);
    else if (isSnapshotIndex(document)) this.snapshots.set(where, parseIndex(document, where));
    else if (typeof kind === 'string' && kind.endsWith('List') && items !== undefined)
      this.addList(document, items ?? [], where);
    else if (isKubeObject(document)) this.addObject(document, where);
    else return this.noteCapabilities(document);
    return true;
  }

  /** The state so far. Without `listed`, its kinds are those in a snapshot's index, and any others that were seen. */
  state(listed?: readonly Listing[]): State {
    const indexed = [...this.snapshots.values()].flatMap((index) => index.listed);
    const implied = [...this.kinds]
      .filter((kind) => !indexed.some((listing) => listing.kind === kind))
      .map((kind) => ({ kind }));
    const all = listed ?? [...indexed, ...implied];
    const saved = [...this.snapshots.values()].flatMap(({ identity }) => identity ?? []);
    const [uid, other] = new Set([...saved.map((identity) => identity.uid), ...this.clusterUids]);
    if (other)
      throw new InputError({
        where: 'the state',
        message: 'is of two clusters, since it has two Namespaces kube-system; give one',
      });
    return {
      identity: saved[0] ?? (uid === undefined ? undefined : { uid }),
      capabilities: mergeCapabilities([
        ...this.capabilities,
        ...[...this.snapshots.values()].flatMap(({ capabilities }) => capabilities ?? []),
      ]),
      hasMarks: [...this.snapshots.values()].some(({ hasMarks }) => hasMarks),
      isFromOlderSnapshot: [...this.snapshots.values()].some((index) => index.isFromOlderSnapshot),
      objects: Array.from(this.objects.values(), ({ object }) => object),
      listed: all.filter(({ kind }) => this.needsOf(kind).length > 0),
    };
  }

  report(where: string, message: string): void {
    this.problems.push({ where, message });
  }

  private readonly needsOf = memoized((kind: string): readonly Need[] =>
    this.needs && !isMisspeltKind(kind) ? this.needs.filter((need) => namesKind(need.kind, kind)) : [{ kind }],
  );

  private noteCapabilities(document: unknown): boolean {
    const told = capabilitiesIn(document);
    if (told) this.capabilities.push(told);
    return told !== undefined;
  }

  private wants(object: KubeObject): boolean {
    const kind = kindOf(object);
    const { namespace = '', ownerReferences } = object.metadata;
    this.kinds.add(kind);
    this.noteCapabilities(object);
    if (kind === 'Namespace' && object.metadata.name === 'kube-system' && object.metadata.uid)
      this.clusterUids.add(String(object.metadata.uid));
    const needs = this.needsOf(kind);
    const isControlled = Array.isArray(ownerReferences) && ownerReferences.some((owner) => owner?.controller);
    if (needs.length === 0 || !isControlled) return needs.length > 0;
    const { wantsAll, partial } = getOrCreate(this.needsOfControlled, `${kind} ${namespace}`, () => {
      const relevant = needs.filter((need) => !need.onlyUncontrolled && (need.namespaces?.includes(namespace) ?? true));
      return {
        wantsAll: relevant.some(({ onlyOf }) => !onlyOf),
        partial: relevant.flatMap(({ onlyOf }) => onlyOf ?? []),
      };
    });
    return wantsAll || partial.some(({ wants }) => wants(object));
  }

  private addList(list: JsonObject, items: unknown, where: string): void {
    if (!Array.isArray(items)) return void this.report(where, 'is a List whose items are not a list');
    // The API server leaves the kind out of the items of a typed list.
    const type = { apiVersion: String(list.apiVersion), kind: String(list.kind).slice(0, -'List'.length) };
    if (type.kind) this.kinds.add(kindOf(type));
    for (const [i, item] of items.entries()) {
      const object = type.kind && isObject(item) && !item.kind ? { ...type, ...item } : item;
      if (object === DROPPED) this.seen++;
      else if (!this.add(object, where)) this.report(where, `item ${i + 1} has no apiVersion, kind or metadata`);
    }
  }

  private addObject(object: KubeObject, where: string): void {
    const kind = kindOf(object);
    this.seen++;
    if (!this.wants(object)) return;
    const fault = shapeFault(object);
    if (fault) return void this.report(where, `${object.metadata.name ? idOf(object) : `a ${kind}`} ${fault}`);
    removeChurn(object);
    const id = idOf(object);
    const first = this.objects.get(id);
    if (!first) this.objects.set(id, { object, where });
    else if (!equal(first.object, object))
      this.report(where, `${id} differs from its copy in ${first.where}; keep only the newer export`);
  }
}

function documentFault({ kind, apiVersion, items, metadata, status }: JsonObject): string | undefined {
  // kubectl prints a List's kind after its items, so YAML that is cut short is still YAML, but has no kind.
  const isKindCutOff = typeof kind !== 'string' || (kind !== 'List' && 'List'.startsWith(kind));
  if (apiVersion && items !== undefined && isKindCutOff)
    return 'is a List without its end, so it was cut short; export it again';
  if (kind === 'Status' && status === 'Failure')
    return `is an error message from the API server. Put that right and export again: ${EXPORT_COMMAND}`;
  if (String(apiVersion).startsWith('meta.k8s.io/'))
    return `is a ${kind}, which leaves out most fields. Export again: ${EXPORT_COMMAND}`;
  if (own(metadata, 'continue')) return 'is only one page of a longer list; export it without a limit';
  return undefined;
}
