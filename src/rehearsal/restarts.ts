import type { PodSketch } from '../cluster/sketches/pod.js';
import { isKind } from '../core/kube/identity.js';
import { Chooser, playAll } from './chooser.js';
import { strandedByNewSpread } from './next-drain.js';
import { modelFor, scalableNodesOf } from './place/new-nodes.js';
import { NODE_FILTERS, nodesFor } from './place/place.js';
import { currentOf, podsBy, seatPodsOf } from './replace/old-pods.js';
import { Replacer } from './replace/replacer.js';
import { type Rolled, roll } from './replace/roll.js';
import { type Rollout, rolloutsAfter } from './replace/rollouts.js';
import type { Templates } from './replace/successor.js';
import { successorOf } from './replace/successor.js';
import type { Trouble } from './result.js';
import type { ObjectUpdate, Scene } from './scene.js';
import { isSetback, troubleOf } from './setback.js';
import { Simulation } from './simulation.js';
import { claimLossOf, dataLossOf, fleetingDataOf } from './start/data.js';
import { NEEDS_NODE, preemptionOf } from './troubles.js';

export interface PodTrouble extends Trouble {
  /** The name of today's pod whose successor has the trouble. Undefined for a pod that is made only later. */
  readonly pod?: string;
  /** It happens only with some of the scheduler's choices, and not with most. */
  readonly isUnlikely?: boolean;
  /** It happens with most of those choices, but not with all. */
  readonly isUncertain?: boolean;
}

/** What would come of one update, if it restarts pods. */
export interface RestartResult {
  /** Why a pod would most likely not come back. */
  readonly failure?: PodTrouble;
  /** How it would most likely lose a database. */
  readonly dataLoss?: PodTrouble;
  /** Why a pod that comes back would most likely not get through the next drain. */
  readonly drainFailure?: PodTrouble;
  /** What may go wrong, and what it takes from others. */
  readonly risks: readonly PodTrouble[];
}

const TROUBLES = ['failure', 'dataLoss', 'drainFailure'] as const;

/** Every plan pays for these plays, so they are fewer than those of a scenario. */
const PODS_IN_ALL_PLAYS = 5000;

/** Rolls all the updates out, one after another. An update that fails is taken back, so that it takes no other's room. */
export function rehearseRestarts(updates: readonly ObjectUpdate[], scene: Scene): Map<ObjectUpdate, RestartResult> {
  const rollouts = new Map(
    updates.map((update) => [update, rolloutsAfter(update, scene)] as const).filter(([, all]) => all.length > 0),
  );
  if (rollouts.size === 0) return new Map();
  if (scene.nodes.length === 0) scene.lacks.add('Node');
  if (!scene.sketches.listOf('Pod')?.hasSums) scene.knows('Pod');
  const play = (chooser: Chooser) => playRollouts(rollouts, new Replacer(new Simulation(scene, chooser)));
  // Without nodes, no choice makes a difference.
  const plays =
    scene.nodes.length > 0
      ? playAll(PODS_IN_ALL_PLAYS / (scene.pods.length + 10 * rollouts.size), play)
      : [play(new Chooser(0))];
  return new Map(
    [...rollouts.keys()].map((update) => [update, likelyOf(plays.map((play) => play.get(update) as RestartResult))]),
  );
}

export function playRollouts(
  rollouts: ReadonlyMap<ObjectUpdate, readonly Rollout[]>,
  replacer: Replacer,
): Map<ObjectUpdate, RestartResult> {
  const { simulation } = replacer;
  const originals = new Map([...rollouts.values()].flat().map((rollout) => [rollout, seatPodsOf(rollout, simulation)]));
  const resultOf = (rollout: Rollout): RestartResult => {
    const old = currentOf(originals.get(rollout) ?? [], simulation);
    if (rollout.restarts === 0 || old.length === 0) return { failure: laterFailureOf(rollout, simulation), risks: [] };
    const preemptions = replacer.preempted.size;
    const rolled = roll(rollout, old, replacer);
    const { stuck } = rolled;
    const dataLoss = dataLossIn(rolled, simulation.scene);
    if (!stuck?.setback) {
      const failure = unseenFailureOf(rollout, rolled, simulation);
      const drainFailure = strandedByNewSpread(rollout, rolled, simulation);
      return { failure, dataLoss, drainFailure, risks: sideEffectsOf(rolled, replacer, preemptions) };
    }
    takeBack(rolled, replacer);
    return { failure: { ...troubleOf(stuck.setback), pod: stuck.today.name }, dataLoss, risks: [] };
  };
  return new Map(
    [...rollouts].map(([update, all]) => {
      const results = all.map(resultOf);
      const [failure, dataLoss, drainFailure] = TROUBLES.map((key) => results.find((one) => one[key])?.[key]);
      return [update, { failure, dataLoss, drainFailure, risks: results.flatMap(({ risks }) => risks) }];
    }),
  );
}

/** What happens in most plays is taken to happen. What happens in fewer is a risk. */
function likelyOf(plays: readonly RestartResult[]): RestartResult {
  const risks = [...(plays[0]?.risks ?? [])];
  const [failure, dataLoss, drainFailure] = TROUBLES.map((key) => {
    const troubles = plays.flatMap((play) => play[key] ?? []);
    const isLikely = 2 * troubles.length > plays.length || (2 * troubles.length === plays.length && plays[0]?.[key]);
    if (!isLikely) risks.push(...troubles.slice(0, 1).map((trouble) => ({ ...trouble, isUnlikely: true })));
    return isLikely && troubles[0] ? { ...troubles[0], isUncertain: troubles.length < plays.length } : undefined;
  });
  return { failure, dataLoss, drainFailure, risks };
}

/** A rollout that is not stuck may still have shown nothing of its new pods. */
function unseenFailureOf(rollout: Rollout, { made, deleted }: Rolled, simulation: Simulation): PodTrouble | undefined {
  // A DaemonSet whose template is for none of its nodes deletes its pods, and may make none.
  if (isKind(rollout.workload, 'DaemonSet') && made.length === 0 && deleted.size > 0)
    return podsBy(rollout).map((old) => loneFailureOf(old, rollout, simulation))[0];
  // The rollout has ended early, at a pod that was pending before.
  return made.some(({ setback }) => setback) ? laterFailureOf(rollout, simulation) : undefined;
}

/**
 * For pods that are made only later, such as a CronJob's: what would fail whatever else runs by then, and does not with
 * the live template.
 */
function laterFailureOf(rollout: Rollout, simulation: Simulation): PodTrouble | undefined {
  const { before } = rollout;
  return podsBy(rollout)
    .map((old) =>
      loneFailureOf(old, { before, after: before }, simulation) ? undefined : loneFailureOf(old, rollout, simulation),
    )
    .find(Boolean);
}

/** Why a pod's successor would not run even in an empty cluster. */
function loneFailureOf(old: PodSketch, templates: Templates, simulation: Simulation): Trouble | undefined {
  const { scene } = simulation;
  const { sketch, refusal } = successorOf(old, templates, scene);
  const found = refusal ?? (scene.nodes.length > 0 ? nodesFor(sketch, simulation, NODE_FILTERS) : []);
  const isFinal = isSetback(found) && (refusal || !modelFor(sketch, scalableNodesOf(scene), simulation).model);
  return isFinal ? troubleOf(found) : undefined;
}

function dataLossIn({ deleted, made }: Rolled, scene: Scene): PodTrouble | undefined {
  const nodes = new Set(deleted.values());
  for (const [{ set, today }, node] of deleted) {
    const successor = made.find((one) => one.today === today)?.pod;
    const changesNode = set.ref.kind === 'Deployment' ? !nodes.has(successor?.node) : successor?.node !== node;
    const loss =
      dataLossOf(fleetingDataOf(today.fleeting, set.component), Boolean(node && successor?.node) && changesNode) ??
      claimLossOf(today, scene);
    if (loss && today.phase !== 'pending') return { ...loss, pod: today.name };
  }
  return undefined;
}

function sideEffectsOf({ made }: Rolled, { preempted }: Replacer, earlier: number): PodTrouble[] {
  const scaledUp = made.find(({ pod }) => pod?.node?.isScaledUp);
  const [victim, cause] = (preempted.size > earlier && [...preempted].at(earlier)) || [];
  return [
    ...(scaledUp ? [{ ...NEEDS_NODE, pod: scaledUp.today.name }] : []),
    ...(victim && cause ? [{ ...preemptionOf(victim, cause), pod: cause.name }] : []),
  ];
}

function takeBack({ made, deleted }: Rolled, replacer: Replacer): void {
  const { simulation } = replacer;
  for (const replacement of made) {
    replacer.cancel(replacement);
    replacer.rolled.delete(replacement.today);
  }
  for (const [{ sketch, today }, node] of deleted) {
    const pod = simulation.addPod(sketch, today);
    if (node) simulation.bind(pod, node);
    simulation.setReady(pod, !today.phase);
  }
}
