import { zoneOfNode } from '../cluster/sketches/kinds.js';
import type { PodSketch } from '../cluster/sketches/pod.js';
import type { Store } from '../cluster/store/store.js';
import { groupBy } from '../core/base/collections.js';
import { playAll } from './chooser.js';
import { chooseNodes, compileRetired } from './chosen-nodes.js';
import { isOfDatabase, lossAmong } from './data-loss.js';
import { type Fate, fatesOf } from './fates.js';
import { gapsOf, HOW_TO_GET, namesOfKinds } from './gaps.js';
import { compareHarms, type Harm, harmsOf } from './harms.js';
import { playRollouts } from './play-rollouts.js';
import type { PodSet } from './pod-sets.js';
import { Replacer } from './replace/replacer.js';
import { rolloutsByUpdate } from './replace/rollouts.js';
import type { ClusterRehearsal, NodeFate, PodFate, RehearsalVerdict, Scenario, WorkloadHarm } from './result.js';
import { type Evictions, playScenario } from './scenarios.js';
import { type NodeSketch, Scene, type SceneOptions } from './scene.js';
import { type SimulatedNode, Simulation } from './simulation.js';
import { hindrancesAmong, spareNodesFor } from './upgrade-needs.js';

interface Play {
  readonly fates: Map<PodSketch, Fate>;
  readonly harms: Map<PodSet, Harm>;
  readonly evictions: Evictions;
}

/** The larger the cluster, the fewer plays it gets. */
const PODS_IN_ALL_PLAYS = 30_000;

/**
 * What a drain, an upgrade or an outage would do to a cluster. It is played several times, with other choices wherever
 * Kubernetes has one, and an outcome is certain if every play has it.
 * @throws InputError if the scenario names nodes that the cluster lacks
 */
export function rehearse(store: Store, scenario: Scenario, options: SceneOptions = {}): ClusterRehearsal {
  const scene = new Scene(store, options);
  const empty = { name: store.name, workloads: [], pods: [], nodes: [], spareNodes: [], hindrances: [] };
  if (scene.nodes.length === 0) scene.lacks.add('Node');
  if (scene.pods.length === 0) scene.knows('Pod');
  if (scene.lacks.size > 0) {
    const unchecked = [
      `The state has no ${namesOfKinds(scene.lacks, 'or')}, so nothing could be rehearsed. ${HOW_TO_GET}`,
    ];
    return { ...empty, verdict: 'not-evaluated', isComplete: false, unchecked };
  }
  const chosen = chooseNodes(scenario, scene);
  const rollouts = rolloutsByUpdate(options.updates ?? [], scene);
  const playWith = (played: Scenario, replacer: Replacer) => {
    const { simulation } = replacer;
    playRollouts(rollouts, replacer);
    replacer.startAfresh();
    simulation.isRetired = compileRetired(played);
    const nodes = chosen.map(({ name }) => simulation.nodeNamed.get(name) as SimulatedNode);
    return playScenario(played, nodes, replacer);
  };
  const plays = playAll(PODS_IN_ALL_PLAYS / scene.pods.length, (chooser): Play => {
    const replacer = new Replacer(new Simulation(scene, chooser));
    const evictions = playWith(scenario, replacer);
    const fates = fatesOf(evictions, replacer);
    return { fates, harms: harmsOf(fates, scenario, replacer.simulation), evictions };
  });

  const [pods, workloads] = [podFatesOf(plays, scenario, scene), workloadHarmsOf(plays)];
  const leaving = [...plays[0].fates.keys()];
  const gaps = gapsOf(scenario, chosen, leaving, scene);
  const isUpgrade = scenario.type === 'upgrade';
  return {
    name: store.name,
    verdict: verdictOf(scenario, pods, workloads, gaps.grave.length > 0),
    isComplete: gaps.grave.length === 0,
    workloads,
    pods,
    nodes: nodeFatesOf(chosen, plays[0], scene),
    spareNodes: isUpgrade ? spareNodesFor(chosen, scene, playWith) : [],
    hindrances: isUpgrade ? hindrancesAmong(leaving, scene) : [],
    unchecked: [...gaps.grave, ...gaps.lesser],
  };
}

/** The likely fates. A pod that moves in the likely play, and not in another, has that play's trouble. */
function podFatesOf(plays: readonly [Play, ...Play[]], { type }: Scenario, scene: Scene): PodFate[] {
  return scene.pods.flatMap((pod): PodFate | [] => {
    const all = plays.map(({ fates }) => fates.get(pod));
    const likely = all.find(Boolean);
    if (!likely || pod.node === undefined) return [];
    const worse = likely.outcome === 'moves' ? all.find((fate) => fate && fate.outcome !== 'moves') : undefined;
    const certain = !plays[0].evictions.doubtful.has(pod) && all.every((fate) => fate?.outcome === likely.outcome);
    const { reason, cause, fix } = worse ?? likely;
    const isShielded = likely.outcome === 'blocked' && lossAmong([pod], type, scene);
    const workload = pod.owner && scene.sets.of(pod).ref;
    return {
      pod: `${pod.namespace}/${pod.name}`,
      node: pod.node,
      workload,
      isDatabase: isOfDatabase(pod, scene),
      outcome: likely.outcome,
      certain,
      reason,
      cause,
      fix: isShielded ? 'Do not lift this block: it keeps the pod with its data. Move the data first.' : fix,
    };
  });
}

/** Only the likely harms count. The other plays heap a workload's pods on one node, which kube-scheduler avoids. */
function workloadHarmsOf(plays: readonly [Play, ...Play[]]): WorkloadHarm[] {
  return [...plays[0].harms]
    .map(([set, likely]) => ({ ...likely, certain: plays.every(({ harms }) => harms.get(set)?.harm === likely.harm) }))
    .sort(compareHarms);
}

function nodeFatesOf(chosen: readonly NodeSketch[], { fates, evictions }: Play, scene: Scene): NodeFate[] {
  const going = new Set(chosen);
  const staying = groupBy(
    scene.pods.filter((pod) => !fates.has(pod) && !pod.sumOf),
    ({ node }) => node,
  );
  return scene.nodes.map((node) => ({
    name: node.name,
    zone: zoneOfNode(node),
    outcome: evictions.blockedNodes.has(node.name) ? 'blocked' : going.has(node) ? 'goes' : 'stays',
    otherPods: (staying.get(node.name) ?? []).map(({ namespace, name }) => `${namespace}/${name}`),
  }));
}

function verdictOf(
  { type }: Scenario,
  pods: readonly PodFate[],
  workloads: readonly WorkloadHarm[],
  hasGraveGap: boolean,
): RehearsalVerdict {
  // Replicas are there for an outage. Those of a lost zone may well be stranded, as long as the others serve.
  const isStuck = type !== 'outage' && pods.some(({ outcome }) => outcome !== 'moves');
  if (isStuck || workloads.some(({ isLasting }) => isLasting)) return 'unsafe';
  if (hasGraveGap) return 'not-evaluated';
  return workloads.length > 0 || pods.some(({ reason }) => reason) ? 'disruptive' : 'safe';
}
