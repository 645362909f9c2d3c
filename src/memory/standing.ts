import type { Store } from '../cluster/store/store.js';
import { getOrCreate } from '../core/base/collections.js';
import { type AnyObject, idOf, refOf } from '../core/kube/identity.js';
import { policiesOf } from '../core/plan/change.js';
import { createsObject, reachesSuccessor, usesManifest } from '../core/plan/routes.js';
import type { Versions } from '../core/plan/versions.js';
import { isAnnotated } from './annotations.js';
import type { History, Memory, Recorded } from './memory.js';
import { isAbout, onceSynced, type Recollection, recall, recordsOf, respelt } from './recall.js';

/** Where an object stands before any policy has run. */
export interface Standing extends Pick<Versions, 'baseline' | 'committed'> {
  /** The object does not exist yet: a policy is to create it, and `live` is a placeholder. */
  readonly isNew: boolean;
  readonly recollection?: Recollection;
  /** The latest record of this very object. */
  readonly record?: Recorded;
  /** The record of an earlier object of the same name, if that object's manifest is still in the output. */
  readonly predecessor?: Recorded;
  /** What an open pull request would write for it. */
  readonly proposed?: Memory;
  /** Whether the output has a manifest for it. */
  readonly hasManifest: boolean;
}

/** Joins the state with what was written before. */
export function compileStandings(
  store: Store,
  history: History,
  isInGit: (live: AnyObject) => boolean,
): (live: AnyObject) => Standing {
  const known = new Map<AnyObject, Standing>();
  const hasHistory = history.current.size > 0 || history.base !== undefined;

  return (live) => {
    const isNew = !live.metadata.uid && !store.find(refOf(live));
    const records = hasHistory ? recordsOf(history, idOf(live)) : [];
    const proposed = history.proposed?.get(idOf(live));
    if (records.length === 0 && !isAnnotated(live))
      return { isNew, proposed, hasManifest: false, baseline: live, committed: live };
    return getOrCreate(known, live, () => {
      // An edit of an app's files also applies to a recreated object, although its uid is new.
      const isOwn = (record: Recorded) => isAbout(record, live) || (!usesManifest(record) && isInGit(live));
      const own = records.filter((record) => (isNew ? createsObject(record) || record.chartMade : isOwn(record)));
      const predecessor = records.find((record) => !own.includes(record) && reachesSuccessor(record) && record.text());
      const [record] = own;
      const recollection = recall(own, live);
      // Once an app deploys the object, no manifest of ours is synced to it.
      const applied = recollection && usesManifest(recollection.memory) && !isInGit(live) ? recollection : undefined;
      const baseline = applied ? respelt(live, applied.memory) : live;
      const committed = applied && !applied.isConfirmed ? onceSynced(baseline, applied.memory) : baseline;
      const hasManifest = record !== undefined && usesManifest(record) && record.text() !== undefined;
      return { isNew, recollection, record, predecessor, proposed, hasManifest, baseline, committed };
    });
  };
}

/** The policies that have written to the object in earlier runs. */
export function pastAuthorsOf({ recollection }: Standing): string[] {
  return policiesOf(recollection?.memory.fields ?? []);
}
