import type { PodSketch } from '../cluster/sketches/pod.js';
import { isKind } from '../core/kube/identity.js';
import { claimLossOf, dataDoubtOf, dataLossOf, fleetingDataOf, isOfDatabase } from './data-loss.js';
import { goesByMajority, TWO_MEMBERS } from './harms.js';
import { strandedByNewSpread } from './next-drain.js';
import { modelFor, scalableNodesOf } from './place/new-nodes.js';
import { NODE_FILTERS, nodesFor } from './place/place.js';
import { currentOf, podsBy, seatPodsOf } from './replace/old-pods.js';
import type { Replacer } from './replace/replacer.js';
import type { Rolled } from './replace/roll.js';
import { roll } from './replace/roll.js';
import type { Rollout } from './replace/rollouts.js';
import type { Templates } from './replace/successor.js';
import { successorOf, unchanged } from './replace/successor.js';
import type { Trouble } from './result.js';
import type { ObjectUpdate, Scene } from './scene.js';
import type { Foreseen } from './setback.js';
import { foreseenOf, isSetback } from './setback.js';
import { NEEDS_NODE, preemptionOf } from './side-effects.js';
import type { Simulation } from './simulation.js';

export interface PodTrouble extends Foreseen {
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

export const TROUBLES = ['failure', 'dataLoss', 'drainFailure'] as const;

/** One play of some rollouts, in their order. One that is stuck is taken back, so that it takes no other's room. */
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
      const risks = [
        ...databaseRisksOf(rollout, rolled, simulation.scene),
        ...sideEffectsOf(rolled, replacer, preemptions),
      ];
      return { failure, dataLoss, drainFailure, risks };
    }
    takeBack(rolled, replacer);
    return { failure: { ...foreseenOf(stuck.setback), pod: stuck.today.name }, dataLoss, risks: [] };
  };
  return new Map(
    [...rollouts].map(([update, all]) => {
      const results = all.map(resultOf);
      const [failure, dataLoss, drainFailure] = TROUBLES.map((key) => results.find((one) => one[key])?.[key]);
      return [update, { failure, dataLoss, drainFailure, risks: results.flatMap(({ risks }) => risks) }];
    }),
  );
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
  return podsBy(rollout)
    .map((old) =>
      loneFailureOf(old, unchanged(rollout.before), simulation) ? undefined : loneFailureOf(old, rollout, simulation),
    )
    .find(Boolean);
}

/** Why a pod's successor would not run even in an empty cluster. */
function loneFailureOf(old: PodSketch, templates: Templates, simulation: Simulation): Foreseen | undefined {
  const { scene } = simulation;
  const { sketch, refusal } = successorOf(old, templates, scene);
  const found = refusal ?? (scene.nodes.length > 0 ? nodesFor(sketch, simulation, NODE_FILTERS) : []);
  const isFinal = isSetback(found) && (refusal || !modelFor(sketch, scalableNodesOf(scene), simulation).model);
  return isFinal ? foreseenOf(found) : undefined;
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

/** What a restart may do to a database although all its pods come back. */
function databaseRisksOf({ workload, before, replicas }: Rollout, { deleted }: Rolled, scene: Scene): Trouble[] {
  const running = [...deleted.keys()].filter(({ today }) => today.phase !== 'pending');
  const doubt = running.map(({ today, set }) => dataDoubtOf(today.fleeting, set.component)).find(Boolean);
  const [first] = running;
  const facts = { kind: workload.kind, replicas, spec: before.spec };
  const needsBoth =
    first &&
    replicas === 2 &&
    goesByMajority({ ...facts, isDatabase: isOfDatabase(first.today, scene) }, first.set.component);
  return [...(doubt ? [doubt] : []), ...(needsBoth ? [TWO_MEMBERS] : [])];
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
  for (const [{ sketch, today }, node] of deleted) simulation.addSettled(sketch, today, node, !today.phase);
}
