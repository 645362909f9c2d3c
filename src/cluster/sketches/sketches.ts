import { compareText, getOrCreate, groupBy, sortBy, unique, uniqueBy } from '../../core/base/collections.js';
import type { AnyObject } from '../../core/kube/identity.js';
import { kindOf } from '../../core/kube/kinds.js';
import { isSketched, type Sketch, type SketchedKind, type SketchOf, sketchOf } from './kinds.js';

/** What a state has of one kind, for rehearsals. */
export interface SketchList {
  readonly kind: SketchedKind;
  /** The namespaces in which it has every object. @default all */
  readonly namespaces?: readonly string[];
  /** A snapshot has left out some of the objects. */
  readonly isPartial?: boolean;
  /** A snapshot has the pods of all other namespaces as sums. */
  readonly hasSums?: boolean;
  readonly sketches: readonly Sketch[];
  /** Objects that the run keeps whole anyway. They are sketched only once they are asked for. */
  readonly objects?: readonly AnyObject[];
}

/** An object stands in for its sketch until that is asked for. */
type ByName = Map<string | undefined, Map<string, Sketch | AnyObject | undefined>>;

/** The sketches of one cluster, in the order of namespace and name. */
export class Sketches {
  private readonly lists: Map<SketchedKind, SketchList>;
  private readonly byName = new Map<SketchedKind, ByName>();

  constructor(
    lists: readonly SketchList[],
    private readonly base?: Sketches,
  ) {
    this.lists = new Map(lists.map((list) => [list.kind, list]));
  }

  /** These sketches with those of some new or changed objects. */
  with(objects: readonly AnyObject[]): Sketches {
    const lists = [...groupBy(objects, kindOf)].flatMap(([kind, changed]) =>
      isSketched(kind) ? { kind, sketches: [], objects: changed } : [],
    );
    return new Sketches(lists, this);
  }

  listOf(kind: SketchedKind): SketchList | undefined {
    return (this.base ?? this).lists.get(kind);
  }

  /** Whether an object that is not among the sketches does not exist. Without a namespace, anywhere. */
  knows(kind: SketchedKind, namespace?: string): boolean {
    const list = this.listOf(kind);
    if (!list?.namespaces) return list !== undefined && !list.isPartial;
    return namespace !== undefined && list.namespaces.includes(namespace);
  }

  get<Kind extends SketchedKind>(kind: Kind, name: string, namespace?: string): SketchOf<Kind> | undefined {
    const own = this.index(kind).get(namespace);
    const found = own?.get(name);
    if (found && 'metadata' in found) own?.set(name, sketchOf(kind, found));
    return (own?.get(name) as SketchOf<Kind> | undefined) ?? this.base?.get(kind, name, namespace);
  }

  in<Kind extends SketchedKind>(kind: Kind, namespace: string | undefined): SketchOf<Kind>[] {
    const own = this.index(kind).get(namespace);
    const others = this.base?.in(kind, namespace).filter(({ name }) => !own?.has(name)) ?? [];
    const found = [...others, ...[...(own?.keys() ?? [])].flatMap((name) => this.get(kind, name, namespace) ?? [])];
    return found.sort((a, b) => compareText(a.name, b.name));
  }

  all<Kind extends SketchedKind>(kind: Kind): SketchOf<Kind>[] {
    const namespaces = unique([...this.index(kind).keys(), ...(this.base?.index(kind).keys() ?? [])]);
    return namespaces.sort().flatMap((namespace) => this.in(kind, namespace));
  }

  /** The sketches of a state that pass a test. Unlike `all`, this builds no index of the others. */
  filter<Kind extends SketchedKind>(kind: Kind, test: (sketch: SketchOf<Kind>) => boolean): SketchOf<Kind>[] {
    const keyOf = ({ namespace, name }: Sketch) => `${namespace} ${name}`;
    const { objects = [], sketches = [] } = this.lists.get(kind) ?? {};
    const all = [...objects.flatMap((object) => sketchOf(kind, object) ?? []), ...sketches] as SketchOf<Kind>[];
    return sortBy(uniqueBy(all.filter(test), keyOf), keyOf);
  }

  private index(kind: SketchedKind): ByName {
    return getOrCreate(this.byName, kind, () => {
      const { objects = [], sketches = [] } = this.lists.get(kind) ?? {};
      const index: ByName = new Map();
      const add = ({ namespace, name }: Sketch, entry: Sketch | AnyObject) =>
        getOrCreate(index, namespace, () => new Map()).set(name, entry);
      for (const object of objects) add(object.metadata, object);
      // A snapshot's own sketch comes last and wins, since the snapshot has left out the object's free text.
      for (const sketch of sketches) add(sketch, sketch);
      return index;
    });
  }
}

/** What can be sketched of the kinds that were listed. */
export function sketchListingsOf(
  listed: readonly { readonly kind: string; readonly namespaces?: readonly string[]; readonly only?: unknown }[],
): Omit<SketchList, 'sketches'>[] {
  return listed.flatMap(({ kind, namespaces, only }) =>
    isSketched(kind) ? [only ? { kind, isPartial: true } : { kind, namespaces }] : [],
  );
}
