import type { Store } from '../../cluster/store/store.js';
import { lazy } from '../../core/base/collections.js';
import { equal } from '../../core/base/json.js';
import type { AnyObject, ObjectRef } from '../../core/kube/identity.js';
import { idOf } from '../../core/kube/identity.js';
import type { Hold } from '../../core/plan/plan.js';
import type { Attempts } from '../../deliver/delivery.js';
import type { Stoppable, Stopped, Stops } from '../../deliver/stops.js';
import type { Target } from '../../deliver/target.js';
import type { NodePool } from '../../policy/settings/settings.js';
import { HOW_TO_GET, namesOfKinds } from '../../rehearsal/gaps.js';
import type { PodTrouble, RestartResult } from '../../rehearsal/play-rollouts.js';
import { rehearseRestarts } from '../../rehearsal/restarts.js';
import type { ObjectUpdate } from '../../rehearsal/scene.js';
import { Scene } from '../../rehearsal/scene.js';
import { culpritsAmong } from './culprits.js';
import { acceptsDataLoss, dataLossHold } from './data-loss.js';
import type { Spares } from './hold-authors.js';
import { activeAuthorsOf, holdAll } from './hold-authors.js';
import { isTooNewFor, NOT_IN_SNAPSHOT } from './older-snapshots.js';
import type { Delivered, PlannedUpdate } from './restart-updates.js';
import { updatesOf } from './restart-updates.js';
import { freshRestartersOf } from './restarts.js';

/** What rehearsing a cluster's restarts takes. */
export interface Rehearsable {
  readonly targets: readonly Target[];
  readonly store: Store;
  readonly nodePools: readonly NodePool[];
}

interface Rehearsed {
  readonly updates: ReadonlyMap<string, PlannedUpdate>;
  readonly results: ReadonlyMap<string, RestartResult>;
  readonly scene: Scene;
  /** The policies at fault in each failing update. */
  culprits(): ReadonlyMap<string, readonly string[]>;
}

const latest = new WeakMap<Store, Rehearsed>();

/** Why an update is held, and the policies that this does not stop. */
interface Objection {
  readonly hold: Hold;
  readonly spares: Spares;
}

/** Promise 15: holds a change if it restarts a pod that would not come back, or not with its data. */
export function rehearsalHolds(cluster: Rehearsable, attempts: Attempts, stops: Stops): Stopped[] {
  const { updates, results, scene, culprits } = rehearsed(cluster, attempts);
  return [...results].flatMap(([id, { failure, dataLoss, drainFailure }]) => {
    const update = updates.get(id) as PlannedUpdate;
    const objections: (Objection | false | undefined)[] = [
      failure && { hold: failureHold(failure), spares: ({ name }) => culprits().get(id)?.includes(name) === false },
      dataLoss && {
        hold: dataLossHold(`The restart of pod ${dataLoss.pod} would lose data.`, dataLoss),
        spares: acceptsDataLoss,
      },
      drainFailure && { hold: drainHold(drainFailure), spares: ({ keepsDrains }) => !keepsDrains },
      isTooNewFor(update, scene) && { hold: NOT_IN_SNAPSHOT, spares: ({ keepsPlacement }) => keepsPlacement },
    ];
    const stopped = objections.map((objection) => (objection ? stopsFor(objection, update, stops) : []));
    return stopped.find(({ length }) => length > 0) ?? [];
  });
}

/** Stops the object's own changes or, if none of those is left to stop, the others that bring its update about. */
function stopsFor({ hold, spares }: Objection, { own, others, after }: PlannedUpdate, stops: Stops): Stopped[] {
  const causes = own ? causesIn(own, stops).filter((subject) => !stops.on(subject)) : [];
  const ofOwn = holdAll(causes, hold, spares);
  if (ofOwn.length > 0) return ofOwn;
  const authors = others.flatMap(({ target, delivery }) => activeAuthorsOf(delivery.fresh, target, stops));
  return holdAll(authors, { ...hold, message: `It makes ${idOf(after)} restart. ${hold.message}` }, spares);
}

/** What the plan says of the restarts that it delivers: the risks of each object, and one for what was not checked. */
export function rehearsalRisks(
  cluster: Rehearsable,
  attempts: Attempts,
): { of(object: AnyObject | ObjectRef): string[]; general: string[] } {
  const { results, scene } = rehearsed(cluster, attempts);
  const source = cluster.store.isFromOlderSnapshot ? 'Run trueup snapshot again.' : HOW_TO_GET;
  return {
    of(object) {
      const { failure, dataLoss, drainFailure, risks = [] } = results.get(idOf(object)) ?? {};
      const likely = [failure, dataLoss, drainFailure].flatMap((trouble) => (trouble ? causeFor(trouble) : []));
      return [
        ...likely,
        ...risks.map(
          (risk) =>
            `${risk.isUnlikely ? 'It may go wrong, by the choice of nodes. ' : ''}${causeFor(risk)} ${risk.fix}`,
        ),
      ];
    },
    general:
      results.size > 0 && scene.lacks.size > 0
        ? [
            `Whether the new pods will start was not fully checked, since the state has no ${namesOfKinds(scene.lacks, 'or')}. ${source}`,
          ]
        : [],
  };
}

/** The gates ask again after each of their rounds, mostly about the same updates. */
function rehearsed(cluster: Rehearsable, attempts: Attempts): Rehearsed {
  const updates = updatesOf(cluster.targets, attempts, cluster.store);
  const known = latest.get(cluster.store);
  const isKnown = known && equal(inputsOf(known.updates), inputsOf(updates));
  const result = { ...(isKnown ? known : rehearseAnew(cluster, updates)), updates };
  latest.set(cluster.store, result);
  return result;
}

/** All that can make two rounds' rehearsals, or their culprits, differ. */
function inputsOf(updates: Rehearsed['updates']): unknown[] {
  return [...updates].map(([id, { after, isRestarted, own }]) => [id, isRestarted, after, own?.delivery.fresh]);
}

function rehearseAnew(cluster: Rehearsable, updates: Rehearsed['updates']): Rehearsed {
  const { results, scene } = rehearse(cluster, updates);
  const culprits = lazy(() => {
    const failing = [...results].flatMap(([id, { failure }]) =>
      failure ? { update: updates.get(id) as PlannedUpdate, failure } : [],
    );
    return culpritsAmong(failing, (changed) => rehearse(cluster, new Map([...updates, ...changed])).results);
  });
  return { updates, results, scene, culprits };
}

function rehearse({ store, nodePools }: Rehearsable, byId: ReadonlyMap<string, ObjectUpdate>) {
  const updates = [...byId.values()];
  const scene = new Scene(store, { pools: nodePools, updates, isAboutUpdates: true });
  const results = new Map([...rehearseRestarts(updates, scene)].map(([{ after }, result]) => [idOf(after), result]));
  return { scene, results };
}

/** What makes an object's own delivery restart its pods, or change the pods that it makes later. */
function causesIn({ target, delivery }: Delivered, stops: Stops): Stoppable[] {
  const restarters = freshRestartersOf(target, delivery, stops);
  return restarters.length > 0 ? restarters : activeAuthorsOf(delivery.fresh, target, stops);
}

/** A plan names the pod, since the workload is still running. */
function causeFor({ cause, forecast, pod }: PodTrouble): string {
  return forecast ? `${pod ? `Pod ${pod}` : 'A new pod'} ${forecast}` : cause;
}

function failureHold(failure: PodTrouble): Hold {
  const { reason, fix, isUncertain } = failure;
  const doubt = isUncertain ? " That is likely, but depends on kube-scheduler's choices." : '';
  const mayBeForPool = reason === 'no-node' || reason === 'no-room' || reason === 'volume-out-of-reach';
  const pools = mayBeForPool
    ? ' If a pool that scales from zero would take it, list that under nodePools in trueup.yaml.'
    : '';
  return {
    reason: reason === 'not-admitted' ? reason : 'unschedulable',
    message: `${causeFor(failure)}${doubt} ${fix}${pools}`,
  };
}

function drainHold(trouble: PodTrouble): Hold {
  return { reason: 'blocks-drains', message: `${causeFor(trouble)} ${trouble.fix}` };
}
