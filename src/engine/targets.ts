import { NotInSnapshot } from '../cluster/store/omissions.js';
import { reloadedBy } from '../cluster/store/reloader.js';
import type { Store } from '../cluster/store/store.js';
import { lazy } from '../core/base/collections.js';
import { Discretion } from '../core/kube/discretion.js';
import type { AnyObject, ObjectRef } from '../core/kube/identity.js';
import { idOf } from '../core/kube/identity.js';
import { kindOf } from '../core/kube/kinds.js';
import { policiesOf } from '../core/plan/change.js';
import { createsObject, usesManifest } from '../core/plan/routes.js';
import type { Defines } from '../deliver/owners/find-owner.js';
import type { Owner } from '../deliver/owners/owner.js';
import type { Site } from '../deliver/owners/site.js';
import type { ClusterTargets } from '../deliver/route.js';
import type { Target } from '../deliver/target.js';
import type { Recoveries } from '../deliver/undo/old-values.js';
import type { History, Memory, Recorded } from '../memory/memory.js';
import { liveRefOf } from '../memory/memory.js';
import { predates, recordsOf } from '../memory/recall.js';
import type { Standing } from '../memory/standing.js';
import { compileMatch, labelKeysOf } from '../policy/define/match.js';
import type { Policy } from '../policy/define/policy.js';
import type { Evaluation } from '../policy/evaluate/evaluate.js';
import type { Intent } from '../policy/evaluate/intent.js';
import type { Scope } from './gates/scope.js';
import { isInScope } from './gates/scope.js';

export interface ClusterInput {
  readonly store: Store;
  readonly site: Site;
  readonly policies: readonly Policy[];
  readonly history: History;
  /** `YYYY-MM-DD`, in UTC. */
  readonly today: string;
  readonly defines?: Defines;
  readonly scope?: Scope;
  /** Deleted policies to undo. */
  readonly undo?: readonly string[];
  /** Lets `undo` take a database back a version. */
  readonly allowDowngrade?: boolean;
  /** The old values that an undo needs and the record leaves out, as found in Git's history. */
  readonly recoveries?: Recoveries;
  /** What an earlier survey has made of the same store, policies and history. */
  readonly evaluation?: Evaluation;
}

/** A cluster whose policies have run. */
export interface Evaluated extends ClusterInput {
  readonly scope: Scope;
  readonly evaluation: Evaluation;
  ownerOf(live: AnyObject): Owner;
  standingOf(live: AnyObject): Standing;
}

/** The objects that a policy is about or that the record names, and the records that have no such object. */
export function findTargets(cluster: Evaluated): Pick<ClusterTargets, 'targets' | 'untouched' | 'gone'> {
  const { store, history, scope, evaluation, ownerOf, standingOf } = cluster;
  const targetOf = (live: AnyObject, standing: Standing, owner: Owner, intents: readonly Intent[]): Target => {
    const publicTexts = () => store.options.publicTextsOf?.(live) ?? [];
    return {
      live,
      standing,
      owner,
      intents,
      publicTexts,
      discretion: new Discretion(kindOf(live), publicTexts, evaluation.written),
      operated: store.operated.of(live),
      isReloaded: reloadedBy(live, store).length > 0,
    };
  };

  // A workload's chart may make what this pull request creates for it, and only the workload's target tells its app.
  const causes = lazy(() => {
    const taken = [...evaluation.intents].flatMap(([live, intents]) => (scope.share?.takes(idOf(live)) ? intents : []));
    return new Set(taken.flatMap(({ isCreation, standsFor = [] }) => (isCreation ? standsFor.map(idOf) : [])));
  });
  // Another pull request's object needs no target, unless our edits for it are in files that this one may change.
  const isOthers = (id: string) =>
    scope.share?.takes(id) === false &&
    !causes().has(id) &&
    recordsOf(history, id).every((record) => usesManifest(record));

  const targets = new Map<AnyObject, Target>();
  for (const [live, intents] of evaluation.intents) {
    if (scope.share && isOthers(idOf(live))) continue;
    const [standing, owner] = [standingOf(live), ownerOf(live)];
    // A live object that complies is still a target if we have written to it, or if its app's files may not comply.
    const isQuiet =
      !standing.recollection &&
      owner.type !== 'git' &&
      intents.every((intent) => !intent.unplaced && intent.differencesFrom(live).length === 0);
    if (!isQuiet) targets.set(live, targetOf(live, standing, owner, intents));
  }

  const [untouched, gone]: [Recorded[], Recorded[]] = [[], []];
  const isUnjudged = ({ fields }: Memory) => policiesOf(fields).some((policy) => evaluation.blind.includes(policy));
  for (const id of new Set([...history.current.keys(), ...(history.base?.keys() ?? [])])) {
    const [record] = recordsOf(history, id) as [Recorded];
    const live = store.find(record.object);
    if (isOthers(id)) untouched.push(record);
    else if (!live) {
      const isGone =
        isSurelyAbsent(liveRefOf(record), store) &&
        !((createsObject(record) || record.chartMade) && isUnjudged(record));
      (isGone && isInScope(record, scope) && !scope.stage ? gone : untouched).push(record);
    } else if (predates(live, record)) {
      targets.delete(live);
      untouched.push(record);
    } else if (!evaluation.intents.has(live)) {
      const standing = standingOf(live);
      const isKeptUp = standing.hasManifest && (isUnjudged(record) || isDeselectedByUs(live, record, cluster));
      targets.set(live, { ...targetOf(live, standing, ownerOf(live), []), isLapsed: !isKeptUp });
    }
  }

  const all = [...targets.values()];
  const toCreate = new Set(all.filter(({ standing }) => standing.isNew).map(({ live }) => idOf(live)));
  const awaited = new Set(all.filter(({ standing }) => standing.isNew).map(({ standing }) => standing.record));
  return {
    targets: all,
    untouched: untouched.filter(({ object }) => !toCreate.has(idOf(object))),
    // What an earlier run has written to create an object is not gone, but has yet to be synced.
    gone: gone.filter((record) => !awaited.has(record)),
  };
}

/** Whether our own change of a label is why a policy no longer selects an object. The correction then has to stay. */
function isDeselectedByUs(live: AnyObject, { fields }: Memory, { policies, store }: Evaluated): boolean {
  return policies.some(({ name, match = {} }) => {
    const keys = fields
      .filter(({ path, policies }) => policies.includes(name) && path[1] === 'labels')
      .map(({ path }) => path[2]);
    const mismatch = labelKeysOf(match).some((key) => keys.includes(key)) && compileMatch(match, store)(live);
    return mismatch === 'labels' || mismatch === 'exclude';
  });
}

function isSurelyAbsent(object: ObjectRef, store: Store): boolean {
  try {
    return store.knows(kindOf(object), object.namespace) && !store.lookUp(object);
  } catch (error) {
    if (error instanceof NotInSnapshot) return false;
    throw error;
  }
}
