import type { Selection, Subset } from '../../cluster/state/state.js';
import type { Lookup } from '../../cluster/store/omissions.js';
import { checkKept, checkReplaced, gapBehind, type Omissions } from '../../cluster/store/omissions.js';
import { getOrCreate, sortBy } from '../../core/base/collections.js';
import { canonical } from '../../core/base/json.js';
import { type AnyObject, idOf } from '../../core/kube/identity.js';
import type { Pruner } from './pruner.js';

/** Notes which objects and texts the policies ask for while a snapshot is made, so that the snapshot keeps those. */
export class Recorder implements Omissions {
  /** The ids of the objects that a policy has been given. */
  readonly used = new Set<string>();
  private readonly lookups = new Map<string, Map<string, boolean>>();
  private readonly selections = new Map<string, Map<string, Selection>>();

  /** `earlier` is what the state already leaves out, if it is itself a snapshot. */
  constructor(
    private readonly pruner: Pruner,
    private readonly hasKey: boolean,
    private readonly earlier?: Omissions,
  ) {}

  reveal(mark: string): unknown {
    if (!this.pruner.has(mark)) throw gapBehind(mark, this.hasKey);
    return this.pruner.read(mark);
  }

  onReplace(mark: string, written: string | undefined): unknown {
    return this.pruner.has(mark) ? this.pruner.replace(mark, written) : checkReplaced(mark, written, this.hasKey);
  }

  onKeep(mark: string): unknown {
    return this.pruner.has(mark) ? this.pruner.keep(mark) : checkKept(mark, this.hasKey);
  }

  onLookup(lookup: Lookup): void {
    const { kind, query, found, isSingle } = lookup;
    this.earlier?.onLookup(lookup);
    getOrCreate(this.lookups, kind, () => new Map()).set(query, isSingle && found.length > 0);
    for (const object of found) this.used.add(idOf(object));
  }

  onSelection(kind: string, selection: Selection, found: readonly AnyObject[]): void {
    this.earlier?.onSelection(kind, selection, found);
    getOrCreate(this.selections, kind, () => new Map()).set(JSON.stringify(canonical(selection)), selection);
    for (const object of found) this.used.add(idOf(object));
  }

  /**
   * The selections and lookups that were made of a kind, so that a later run knows which ones the snapshot can answer.
   */
  partOf(kind: string, hasExcerpts: boolean): Subset {
    const lookups = [...(this.lookups.get(kind) ?? [])].filter(([, isFound]) => hasExcerpts || !isFound);
    return {
      selections: sortBy(this.selections.get(kind) ?? [], ([text]) => text).map(([, selection]) => selection),
      lookups: lookups.map(([query]) => query).sort(),
      hasExcerpts: hasExcerpts || undefined,
    };
  }
}
