import { type PodSketch, sketchOfPod } from '../cluster/sketches/pod.js';
import { isKind } from '../core/kube/identity.js';
import type { Pod } from '../core/kube/types.js';
import { ordinalsOf } from '../core/kube/workloads.js';
import { playAll } from './chooser.js';
import { modelFor, scalableNodesOf } from './place/new-nodes.js';
import { NODE_FILTERS, nodesFor, pickNode } from './place/place.js';
import { Replacer } from './replace/replacer.js';
import { type Rolled, roll } from './replace/roll.js';
import { type Rollout, rolloutsOf } from './replace/rollouts.js';
import { successorOf } from './replace/successor.js';
import type { Trouble } from './result.js';
import type { ObjectUpdate, Scene } from './scene.js';
import { isSetback, troubleOf } from './setback.js';
import { type SimulatedPod, Simulation } from './simulation.js';
import { claimLossOf, dataLossOf, fleetingDataOf } from './start/data.js';
import { NEEDS_NODE, preemptionOf } from './troubles.js';

export interface PodTrouble extends Trouble {
  /** The name of today's pod whose successor has the trouble. */
  readonly pod: string;
}

/** What would come of one update, if it restarts pods. */
export interface RestartResult {
  /** Why a pod would most likely not come back. */
  readonly failure?: PodTrouble;
  /** How it would most likely lose a database. */
  readonly dataLoss?: PodTrouble;
  /** What may go wrong, and what it takes from others. */
  readonly risks: readonly PodTrouble[];
}

/** Rolls all the updates out, one after another. An update that fails is taken back, so that it takes no other's room. */
export function rehearseRestarts(updates: readonly ObjectUpdate[], scene: Scene): Map<ObjectUpdate, RestartResult> {
  const rollouts = new Map(
    updates.map((update) => [update, rolloutsOf(update, scene)] as const).filter(([, all]) => all.length > 0),
  );
  if (rollouts.size === 0) return new Map();
  if (scene.nodes.length === 0) scene.lacks.add('Node');
  if (!scene.sketches.listOf('Pod')?.hasSums) scene.knows('Pod');
  const plays = playAll(scene.pods.length + 10 * rollouts.size, (chooser) =>
    playRollouts(rollouts, new Replacer(new Simulation(scene, chooser))),
  );
  return new Map(
    [...rollouts.keys()].map((update) => [update, likelyOf(plays.map((play) => play.get(update) as RestartResult))]),
  );
}

export function playRollouts(
  rollouts: ReadonlyMap<ObjectUpdate, readonly Rollout[]>,
  replacer: Replacer,
): Map<ObjectUpdate, RestartResult> {
  const { simulation } = replacer;
  const assumed = new Map([...rollouts.values()].flat().map((rollout) => [rollout, assumePodsOf(rollout, simulation)]));
  const resultOf = (rollout: Rollout): RestartResult => {
    const old = assumed.get(rollout) ?? currentPodsOf(rollout, simulation);
    if (rollout.restarts === 0 || old.length === 0) return { failure: laterFailureOf(rollout, simulation), risks: [] };
    const preemptions = replacer.preempted.size;
    const rolled = roll(rollout, old, replacer);
    const { stuck } = rolled;
    const dataLoss = dataLossIn(rollout, rolled, simulation.scene);
    if (!stuck?.setback) {
      const failure = isKind(rollout.workload, 'DaemonSet') ? laterFailureOf(rollout, simulation) : undefined;
      return { failure, dataLoss, risks: sideEffectsOf(rolled, replacer, preemptions) };
    }
    takeBack(rolled, replacer);
    return { failure: { ...troubleOf(stuck.setback), pod: stuck.today.name }, dataLoss, risks: [] };
  };
  return new Map(
    [...rollouts].map(([update, all]) => {
      const results = all.map(resultOf);
      const [failure, dataLoss] = (['failure', 'dataLoss'] as const).map(
        (key) => results.find((one) => one[key])?.[key],
      );
      return [update, { failure, dataLoss, risks: results.flatMap(({ risks }) => risks) }];
    }),
  );
}

/** What happens in most plays is taken to happen. What happens in fewer is a risk. */
function likelyOf(plays: readonly RestartResult[]): RestartResult {
  const risks = [...(plays[0]?.risks ?? [])];
  const [failure, dataLoss] = (['failure', 'dataLoss'] as const).map((key) => {
    const troubles = plays.flatMap((play) => play[key] ?? []);
    const isLikely = 2 * troubles.length > plays.length || (2 * troubles.length === plays.length && plays[0]?.[key]);
    if (!isLikely) risks.push(...troubles.slice(0, 1));
    return isLikely ? troubles[0] : undefined;
  });
  return { failure, dataLoss, risks };
}

function currentPodsOf({ pods }: Rollout, simulation: Simulation): SimulatedPod[] {
  const [first] = pods;
  if (!first) return [];
  const own = new Set(pods);
  return [...simulation.membersOf(simulation.scene.sets.of(first)).pods].filter(({ today }) => own.has(today));
}

/** The pods that a workload's live template would give. */
function podsBy({ workload, before, replicas }: Rollout): PodSketch[] {
  const { apiVersion, kind, metadata } = workload;
  const ownerReferences = [{ apiVersion, kind, name: metadata.name, uid: '', controller: true }];
  const isOrdered = isKind(workload, 'StatefulSet');
  const ordinals = isOrdered ? ordinalsOf({ ...workload, spec: { ...workload.spec, replicas: replicas || 1 } }) : [];
  const templates = (isOrdered && workload.spec.volumeClaimTemplates) || [];
  return Array.from({ length: isKind(workload, 'DaemonSet') ? 1 : replicas || 1 }, (_, i) => {
    const name = isOrdered ? `${metadata.name}-${ordinals[i]}` : metadata.name;
    const pod = {
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { ...before.metadata, name, namespace: metadata.namespace, ownerReferences },
      spec: before.spec,
    };
    const sketch = sketchOfPod(pod as Pod) as PodSketch;
    const claims = [...(sketch.claims ?? []), ...templates.map((template) => `${template.metadata?.name}-${name}`)];
    return { ...sketch, phase: undefined, node: undefined, claims: claims.length > 0 ? claims : undefined };
  });
}

/** If the state lacks a workload's pods, they are taken to run wherever they fit. Undefined if it has them. */
function assumePodsOf(rollout: Rollout, simulation: Simulation): SimulatedPod[] | undefined {
  const { scene } = simulation;
  if (rollout.pods.length > 0) return undefined;
  if (rollout.restarts === 0 || rollout.replicas === 0 || isKind(rollout.workload, 'DaemonSet')) return [];
  return podsBy(rollout).map((sketch) => {
    const pod = simulation.addPod(sketch, sketch);
    const found = scene.nodes.length > 0 ? nodesFor(sketch, simulation) : undefined;
    if (found && !isSetback(found)) simulation.bind(pod, pickNode(pod, found, simulation));
    simulation.setReady(pod, !found || pod.node !== undefined);
    return pod;
  });
}

/**
 * For pods that are made only later, such as a CronJob's: what would fail whatever else runs by then, and does not with
 * the live template.
 */
function laterFailureOf(rollout: Rollout, simulation: Simulation): PodTrouble | undefined {
  const { scene } = simulation;
  for (const old of podsBy(rollout)) {
    const [was, is] = [rollout.before, rollout.after].map((after) => {
      const { sketch, refusal } = successorOf(old, { before: rollout.before, after }, scene);
      const found = refusal ?? (scene.nodes.length > 0 ? nodesFor(sketch, simulation, NODE_FILTERS) : []);
      return isSetback(found) && (refusal || !modelFor(sketch, scalableNodesOf(scene), simulation)) ? found : undefined;
    });
    if (is && !was) return { ...troubleOf(is), pod: old.name };
  }
  return undefined;
}

function dataLossIn({ before }: Rollout, { deleted, made }: Rolled, scene: Scene): PodTrouble | undefined {
  const nodes = new Set(deleted.values());
  for (const [{ set, today }, node] of deleted) {
    const successor = made.find((one) => one.today === today)?.pod;
    const changesNode = set.ref.kind === 'Deployment' ? !nodes.has(successor?.node) : successor?.node !== node;
    const loss =
      dataLossOf(fleetingDataOf(before.spec, set.component), Boolean(node && successor?.node) && changesNode) ??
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
