import { operatedProgressOf } from '../../cluster/store/operated-progress.js';
import { isPodField } from '../../cluster/store/operated-rollout.js';
import { type Progress, progressOf, rollingPodsOf } from '../../cluster/store/rollout.js';
import type { Store } from '../../cluster/store/store.js';
import { groupBy, sortBy, unique } from '../../core/base/collections.js';
import { count, listOf } from '../../core/base/words.js';
import { applyDifferences } from '../../core/kube/diff.js';
import { type AnyObject, idOf, refOf } from '../../core/kube/identity.js';
import { podTemplateOf, workloadIdOf } from '../../core/kube/workloads.js';
import { policiesOf, touches } from '../../core/plan/change.js';
import type { Wave } from '../../core/plan/plan.js';
import { createsObject } from '../../core/plan/routes.js';
import type { Attempts } from '../../deliver/delivery.js';
import { type Delivery, deliveryTo } from '../../deliver/delivery.js';
import type { Stopped, Stops } from '../../deliver/stops.js';
import { type Target, unsyncedOf } from '../../deliver/target.js';
import type { Memory, WrittenField } from '../../memory/memory.js';
import type { Exception } from '../../policy/settings/settings.js';
import { restartersOf, restartsBetween, sideRestartersOf } from './restarts.js';
import type { Scope } from './scope.js';
import type { Staged } from './stages.js';

/** What waves need to know of one cluster. A wave is the workloads that may restart at the same time. */
export interface Paced extends Pick<Staged, 'targets' | 'stageOf'> {
  readonly store: Store;
  readonly scope: Scope;
  readonly maxWorkloads?: number;
  excusesOf(
    workload: Pick<Target, 'live' | 'intents' | 'operated'>,
    restarters: readonly string[],
  ): readonly Exception[];
}

const KEPT_FREE = 'The wave is kept free for workloads that have to go together. A later run admits it, after those.';

/** `restarters` are the policies from which a stuck workload needs an exception. */
type Place = Wave['inFlight'][number] & { readonly restarters?: readonly string[] };
/** By live object. A workload that only restarts with its app's sync need not be a target. */
type Places = Map<AnyObject, Place>;

/** The written fields whose change replaces this workload's pods. */
export function rollingFieldsOf({ live, operated }: Target, memory: Memory): WrittenField[] {
  const written = createsObject(memory) ? [] : memory.fields.filter(({ policies }) => policies.length > 0);
  if (operated) return written.filter(({ path }) => isPodField(operated, path));
  return podTemplateOf(live) && rollingPodsOf(live) > 0 ? written.filter(({ path }) => path[1] === 'template') : [];
}

/** The policies that have ever changed this workload's pods. */
function pastRestartersOf(target: Target): string[] {
  const memory = target.standing.recollection?.memory;
  return memory ? policiesOf(rollingFieldsOf(target, memory)) : [];
}

/** The workloads that have restarted, or will, only because an edit of this object made their app sync. */
export function restartedWith({ standing: { record } }: Target, store: Store): AnyObject[] {
  return (record?.told?.restarted ?? []).flatMap((ref) => store.find(ref) ?? []);
}

export function hasRolled(target: Target): boolean {
  return pastRestartersOf(target).length > 0;
}

export function progressOfTarget(
  { live, operated }: Pick<Target, 'live' | 'operated'>,
  store: Store,
): Progress | undefined {
  return operated ? operatedProgressOf(operated, store) : progressOf(live, store);
}

/**
 * Fills a wave for each stage. Undefined without `maxWorkloads`. `excuses` are the exceptions that have freed a place.
 */
export function planWaves(
  paced: Paced,
  attempts: Attempts,
  stops: Stops,
): { wave: Wave; waits: Stopped[]; excuses: Exception[] } | undefined {
  const { maxWorkloads } = paced;
  if (maxWorkloads === undefined) return undefined;
  const waves = [...groupBy(paced.targets, ({ live }) => paced.stageOf(live)).values()].map((own) => {
    const workloads = sortBy(
      own.filter(
        (target) =>
          isPaceable(target) ||
          target.standing.record?.told?.restarted ||
          sideRestartersOf(effectiveOf(target, attempts)).length > 0,
      ),
      ({ live }) =>
        `${paced.scope.share?.has(idOf(live)) ? 0 : 1} ${live.metadata.namespace} ${live.metadata.name} ${live.kind}`,
    );
    const { places, excuses } = takenPlaces(workloads, attempts, stops, paced);
    return { places, excuses, waits: admit(workloads, places, attempts, stops, maxWorkloads) };
  });
  return {
    wave: {
      maxWorkloads,
      inFlight: waves.flatMap(({ places }) => [...places.values()]).map(({ restarters, ...place }) => place),
    },
    waits: waves.flatMap(({ waits }) => waits),
    excuses: waves.flatMap(({ excuses }) => excuses),
  };
}

/**
 * The object with all that Git has for it. If this run leaves it out, or its app is not built, only the record tells.
 */
function committedOf(target: Target, delivery: Delivery | undefined, attempts: Attempts, stops: Stops): AnyObject {
  const { standing } = target;
  const isLeftOut = stops.allOn(target).some((stop) => stop.type === 'waiting' && stop.waitsFor === 'another-run');
  if (!isLeftOut && attempts.get(target) !== 'unbuilt')
    return applyDifferences(delivery?.committed ?? standing.baseline, delivery?.unsynced ?? []);
  const start = delivery?.committed ?? (standing.hasManifest ? standing.committed : standing.baseline);
  return applyDifferences(start, unsyncedOf(target));
}

function isPaceable({ live, operated }: Target): boolean {
  return Boolean(operated ?? (podTemplateOf(live) && !workloadIdOf(live)));
}

function effectiveOf(target: Target, attempts: Attempts): Delivery | undefined {
  const delivery = deliveryTo(target, attempts);
  return delivery?.inertia ? undefined : delivery;
}

/** The workloads that earlier runs have admitted, and that are not rolled out and ready yet. */
function takenPlaces(
  workloads: readonly Target[],
  attempts: Attempts,
  stops: Stops,
  { store, excusesOf }: Paced,
): { places: Places; excuses: Exception[] } {
  const places: Places = new Map();
  const excuses: Exception[] = [];
  for (const target of workloads) {
    const delivery = effectiveOf(target, attempts);
    if (delivery?.changes.some(({ path }) => !touches(delivery.fresh, path)))
      for (const live of sideRestartersOf(delivery).filter((one) => !places.has(one)))
        places.set(live, { object: refOf(live), isStuck: false, message: 'it restarts with the next sync of its app' });
    if (!isPaceable(target)) continue;

    const committed = committedOf(target, delivery, attempts, stops);
    // If this run takes back a change that is not synced yet, nothing will restart, so the workload needs no place.
    const isPending = [committed, applyDifferences(committed, delivery?.fresh ?? [])].every(
      (version) => restartsBetween(target, target.standing.baseline, version) > 0,
    );
    const progress = isPending
      ? { isStuck: false, message: 'its change is in the output, but the state does not show it yet' }
      : hasRolled(target) && progressOfTarget(target, store);
    if (!progress) continue;
    const own = isPending ? [] : excusesOf(target, pastRestartersOf(target));
    excuses.push(...own);
    if (own.length === 0)
      places.set(target.live, { object: refOf(target.live), ...progress, restarters: pastRestartersOf(target) });
  }
  for (const target of workloads)
    for (const live of restartedWith(target, store).filter((one) => !places.has(one))) {
      const workload = { live, intents: target.intents, operated: store.operated.of(live) };
      const progress = progressOfTarget(workload, store);
      const restarters = policiesOf(target.standing.record?.fields ?? []);
      const own = progress ? excusesOf(workload, restarters) : [];
      excuses.push(...own);
      if (progress && own.length === 0) places.set(live, { object: refOf(live), ...progress, restarters });
    }
  return { places, excuses };
}

/** Gives places to restarting workloads while there is room, and returns the waits of the others. */
function admit(
  workloads: readonly Target[],
  places: Places,
  attempts: Attempts,
  stops: Stops,
  maxWorkloads: number,
): Stopped[] {
  const placesNeededBy = (target: Target): AnyObject[] => {
    const delivery = effectiveOf(target, attempts);
    if (!delivery) return [];
    const restarts = [target.standing.baseline, delivery.committed].every(
      (version) => isPaceable(target) && restartsBetween(target, version, delivery.desired) > 0,
    );
    const withSync = delivery.fresh.length > 0 ? sideRestartersOf(delivery) : [];
    return [...(restarts ? [target.live] : []), ...withSync].filter((live) => !places.has(live));
  };
  const newcomers = workloads.filter((target) => placesNeededBy(target).length > 0);
  const linesOf = (target: Target) => deliveryTo(target, attempts)?.lines ?? [];
  const bundled = (targets: readonly Target[]) => [...groupBy(targets, (one) => stops.bundleOf(one)[0]).values()];
  // Workloads that one edit changes go in one batch if they fit in a wave. Otherwise only bundles stay together.
  const byEdit = groupBy(bundled(newcomers), (bundle) => bundle.flatMap(linesOf)[0] ?? bundle);
  const batches = [...byEdit.values()].flatMap((all) => (all.flat().length > maxWorkloads ? all : [all.flat()]));

  const [stuck] = [...places].flatMap(([live, place]) => (place.isStuck ? stuckMessage(live, place) : []));
  const full = `The wave is full, with ${count(maxWorkloads, 'workload')}. A later run admits it, once the state shows one of those rolled out and ready.`;
  const waits: Stopped[] = [];
  let isKeptFree = false;
  for (const batch of batches) {
    const members = unique(batch.flatMap((target) => stops.bundleOf(target)));
    const needed = unique(batch.flatMap(placesNeededBy));
    if (needed.length === 0) continue;
    const restarted = unique([...members.map(({ live }) => live), ...needed]);
    const isBundle = batch.some((target) => stops.bundleOf(target).length > 1 || placesNeededBy(target).length > 1);
    const isAlone = isBundle && [...places.keys()].every((live) => restarted.includes(live));
    const hasRoom = places.size + needed.length <= maxWorkloads;
    if (!stuck && !isKeptFree && (hasRoom || isAlone)) {
      const message = hasRoom ? 'admitted by this run' : 'admitted by this run, with the others that its edit changes';
      for (const live of needed) places.set(live, { object: refOf(live), isStuck: false, message });
      continue;
    }
    const together = `One edit changes ${listOf(restarted.map(idOf))}, so they go together.`;
    const room = needed.length > maxWorkloads ? 'is empty' : 'has room for them';
    const message = isBundle
      ? `${together} ${stuck ?? `A later run admits them, once the wave ${room}.`}`
      : (stuck ?? (isKeptFree ? KEPT_FREE : full));
    // Admit no one after a waiting bundle, or single workloads would keep taking the places that it needs.
    isKeptFree ||= isBundle;
    for (const target of members) {
      const delivery = deliveryTo(target, attempts);
      const sharesEditWith = (other: Target) => linesOf(other).some((lines) => linesOf(target).includes(lines));
      for (const subject of delivery ? restartersOf(target, delivery, stops) : [])
        waits.push([subject, { type: 'waiting', waitsFor: 'wave', message, sharesEditWith }]);
    }
  }
  return waits;
}

function stuckMessage(live: AnyObject, { message, restarters = [] }: Place): string {
  const way = `If it may stay so, give it an exception from ${listOf(restarters)}.`;
  return `The wave has stopped at ${idOf(live)}: ${message}. Repair that workload; corrections to it alone still go through. ${way}`;
}
