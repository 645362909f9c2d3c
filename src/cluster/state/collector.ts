import { getOrCreate, groupBy, memoized } from '../../core/base/collections.js';
import { equal, isObject, type JsonObject, own } from '../../core/base/json.js';
import { InputError, type Problem } from '../../core/base/problems.js';
import { idOf } from '../../core/kube/identity.js';
import { kindOf, namesKind } from '../../core/kube/kinds.js';
import type { KubeObject } from '../../core/kube/types.js';
import type { Sketch, SketchedKind } from '../sketches/kinds.js';
import { sketchOf } from '../sketches/kinds.js';
import { sketchListingsOf } from '../sketches/sketches.js';
import { isSketchDocument, sketchesIn } from '../sketches/stored.js';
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

  /** For each sketched kind: a snapshot's own sketches, and those of the objects that were dropped. */
  private readonly sketches: Map<string, Sketch[]>;

  /** If `needs` is not given, every kind is kept. */
  constructor(
    private readonly needs?: readonly Need[],
    sketched: readonly Listing[] = [],
  ) {
    this.sketches = new Map(sketched.map(({ kind }) => [kind, []]));
  }

  /** Runs on each list entry as soon as it is parsed, and drops what is not needed, to save memory. */
  readonly shrink = (entry: unknown): unknown => {
    if (!isKubeObject(entry) || own(entry, 'items') !== undefined) return entry;
    if (!this.keeps(entry)) return DROPPED;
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
    else if (isSketchDocument(document)) this.addSketches(document, where);
    else if (typeof kind === 'string' && kind.endsWith('List') && items !== undefined)
      this.addList(document, items ?? [], where);
    else if (isKubeObject(document)) this.addObject(document, where);
    else return this.noteCapabilities(document);
    return true;
  }

  /** The state so far. Without `listed`, its kinds are those in a snapshot's index, and any others that were seen. */
  state(listed?: readonly Listing[], sketched?: readonly Listing[]): State {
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
    const objects = Array.from(this.objects.values(), ({ object }) => object);
    const [stored] = [...this.snapshots.values()].flatMap((index) => (index.sketched ? [index.sketched] : []));
    const whole = groupBy(this.sketches.size > 0 ? objects : [], kindOf);
    return {
      sketches: [...sketchListingsOf(sketched ?? all), ...(stored ?? [])].flatMap((listing) => {
        const sketches = this.sketches.get(listing.kind);
        return sketches ? { ...listing, sketches, objects: whole.get(listing.kind) } : [];
      }),
      identity: saved[0] ?? (uid === undefined ? undefined : { uid }),
      capabilities: mergeCapabilities([
        ...this.capabilities,
        ...[...this.snapshots.values()].flatMap(({ capabilities }) => capabilities ?? []),
      ]),
      hasMarks: [...this.snapshots.values()].some(({ hasMarks }) => hasMarks),
      isFromOlderSnapshot: [...this.snapshots.values()].some((index) => index.isFromOlderSnapshot),
      objects,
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

  /** Whether the run needs an object whole. If not, it may still get a sketch of it. */
  private keeps(object: KubeObject): boolean {
    const kind = kindOf(object);
    if (this.wants(object, kind)) return true;
    const sketches = this.sketches.get(kind);
    if (!sketches) return false;
    // A faulty object is kept, so that its fault is reported.
    if (shapeFault(object)) return true;
    const sketch = sketchOf(kind as SketchedKind, object);
    if (sketch) sketches.push(sketch);
    return false;
  }

  private addSketches(document: JsonObject, where: string): void {
    const lists = sketchesIn(document);
    if (!lists) this.report(where, 'is damaged; run trueup snapshot again');
    for (const [kind, sketches] of lists ?? []) for (const sketch of sketches) this.sketches.get(kind)?.push(sketch);
  }

  private wants(object: KubeObject, kind: string): boolean {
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
    if (!this.keeps(object)) return;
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
