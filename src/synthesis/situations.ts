import { getOrCreate } from '../base/collections.js';
import { type AnyObject, idOf } from '../kube/identity.js';
import { isAnnotated } from '../memory/annotations.js';
import { type History, isApplied, type Memory, type Recorded } from '../memory/memory.js';
import { isAbout, onceSynced, type Recollection, recall, recordsOf, respelt } from '../memory/recall.js';
import type { Background } from '../plan/evaluation.js';
import { policiesOf } from '../plan/merge.js';
import type { Router } from '../routes/router.js';

/** Where an object stands before any policy has run. */
export interface Situation {
  readonly isNew: boolean;
  readonly recollection?: Recollection;
  /** The latest record of this very object. */
  readonly record?: Recorded;
  /** The record of an object that this one has replaced, if its overlay is still in the output. */
  readonly predecessor?: Memory;
  /** Whether the output has a file for it. */
  readonly hasFile: boolean;
  /** The object in the state, in our spelling where the API server has only respelt what we wrote. */
  readonly baseline: AnyObject;
  readonly expected: AnyObject;
}

/** Joins the state with what was written before. */
export class Situations implements Background {
  private readonly known = new Map<AnyObject, Situation>();
  private readonly placeholders = new Set<AnyObject>();

  constructor(
    private readonly history: History,
    private readonly router: Router,
  ) {}

  readonly expected = (live: AnyObject): AnyObject => this.of(live).expected;

  authorsOf(live: AnyObject): string[] {
    const { recollection } = this.of(live);
    return recollection ? policiesOf(recollection.memory.fields) : [];
  }

  markNew(placeholder: AnyObject): void {
    this.placeholders.add(placeholder);
  }

  of(live: AnyObject): Situation {
    const isNew = this.placeholders.has(live);
    const hasHistory = this.history.current.size > 0 || this.history.base !== undefined;
    const records = hasHistory ? recordsOf(this.history, idOf(live)) : [];
    if (records.length === 0 && !isAnnotated(live)) return { isNew, hasFile: false, baseline: live, expected: live };
    return getOrCreate(this.known, live, () => {
      const own = records.filter((record) => (isNew ? record.route === 'create' : isAbout(record, live)));
      const predecessor = records.find(
        (record) => !own.includes(record) && record.route === 'overlay' && record.text(),
      );
      return { ...this.recollect(live, isNew, own), predecessor };
    });
  }

  private recollect(live: AnyObject, isNew: boolean, records: readonly Recorded[]): Situation {
    const [record] = records;
    const recollection = recall(records, live);
    const route = recollection?.memory.route;
    // What was written on another route than today's will never be synced.
    const stillApplies = this.router.ownerOf(live).type === 'git' ? route === 'patch' : route && isApplied(route);
    const written = stillApplies ? recollection : undefined;
    const baseline = written ? respelt(live, written.memory) : live;
    const expected = written && !written.isConfirmed ? onceSynced(baseline, written.memory) : baseline;
    return { isNew, recollection, record, hasFile: record?.text() !== undefined, baseline, expected };
  }
}
