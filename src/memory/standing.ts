import type { Store } from '../cluster/store/store.js';
import { getOrCreate } from '../core/base/collections.js';
import { type AnyObject, idOf, refOf } from '../core/kube/identity.js';
import { isAnnotated } from './annotations.js';
import { type History, isApplied, type Recorded } from './memory.js';
import { isAbout, onceSynced, type Recollection, recall, recordsOf, respelt } from './recall.js';

/** Where an object stands before any policy has run. */
export interface Standing {
  /** It does not exist, and a placeholder stands for it. */
  readonly isNew: boolean;
  readonly recollection?: Recollection;
  /** The latest record of this very object. */
  readonly record?: Recorded;
  /** The record of an object that this one has replaced, if its overlay is still in the output. */
  readonly predecessor?: Recorded;
  /** Whether the output has a manifest for it. */
  readonly hasManifest: boolean;
  /** The object in the state, in our spelling where the API server has only respelt what we wrote. */
  readonly baseline: AnyObject;
  /** The object once our manifests have been synced. */
  readonly expected: AnyObject;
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
    if (records.length === 0 && !isAnnotated(live))
      return { isNew, hasManifest: false, baseline: live, expected: live };
    return getOrCreate(known, live, () => {
      // An edit of an app's files also reaches the object that the app makes anew.
      const isOwn = (record: Recorded) => isAbout(record, live) || (!isApplied(record.route) && isInGit(live));
      const own = records.filter((record) => (isNew ? record.route === 'create' : isOwn(record)));
      const predecessor = records.find(
        (record) => !own.includes(record) && record.route === 'overlay' && record.text(),
      );
      const [record] = own;
      const recollection = recall(own, live);
      // Once an app deploys the object, no manifest of ours is synced to it.
      const applied = recollection && isApplied(recollection.memory.route) && !isInGit(live) ? recollection : undefined;
      const baseline = applied ? respelt(live, applied.memory) : live;
      const expected = applied && !applied.isConfirmed ? onceSynced(baseline, applied.memory) : baseline;
      const hasManifest = record !== undefined && isApplied(record.route) && record.text() !== undefined;
      return { isNew, recollection, record, predecessor, hasManifest, baseline, expected };
    });
  };
}
