import { zoneOfNode } from '../cluster/sketches/kinds.js';
import type { PodSketch } from '../cluster/sketches/pod.js';
import { groupBy, sortBy } from '../core/base/collections.js';
import { listOf } from '../core/base/words.js';
import { Chooser } from './chooser.js';
import { sortsOf } from './place/new-nodes.js';
import { Replacer } from './replace/replacer.js';
import type { ClusterRehearsal, Hindrance, Scenario, Trouble } from './result.js';
import type { NodeSketch, Scene } from './scene.js';
import { Simulation } from './simulation.js';

/** How long each of them waits for a node's pods, in seconds, from the least patient on. */
const DRAINERS = [
  { name: 'cluster-autoscaler', seconds: 600 },
  { name: 'EKS', seconds: 900 },
  { name: 'AKS', seconds: 1800 },
];

/** Plays the upgrade without a surge, and adds a node whenever a pod would otherwise wait. */
export function spareNodesFor(
  nodes: readonly NodeSketch[],
  scene: Scene,
  play: (scenario: Scenario, replacer: Replacer) => void,
): ClusterRehearsal['spareNodes'] {
  const simulation = new Simulation(scene, new Chooser(0));
  const models = sortsOf(nodes).map((like) => ({ like, isScaledUp: true }));
  play({ type: 'upgrade', surge: 0 }, new Replacer(simulation, () => models));
  const spares = groupBy(
    simulation.nodes.all.filter(({ isScaledUp }) => isScaledUp),
    zoneOfNode,
  );
  return sortBy(spares, ([zone]) => zone ?? '').map(([zone, { length }]) => ({ zone, count: length }));
}

export function hindrancesAmong(pods: readonly PodSketch[], scene: Scene): Hindrance[] {
  return [slowShutdownOf, nodeKeepingOf].flatMap((troubleOf) =>
    [...groupBy(pods.filter(troubleOf), (pod) => scene.sets.of(pod))].map(([{ ref }, own]) => ({
      workload: ref,
      pods: own.map(({ namespace, name }) => `${namespace}/${name}`),
      ...(troubleOf(own[0]) as Trouble),
    })),
  );
}

function slowShutdownOf({ shutdownSeconds }: PodSketch): Trouble | undefined {
  const impatient = shutdownSeconds ? DRAINERS.filter(({ seconds }) => seconds < shutdownSeconds) : [];
  if (impatient.length === 0) return undefined;
  return {
    reason: 'slow-shutdown',
    cause: `Its pods may take ${shutdownSeconds} s to shut down, and ${listOf(impatient.map(({ name, seconds }) => `${name} waits ${seconds} s`))}.`,
    fix: "Drain their nodes with kubectl first, or allow less time: terminationGracePeriodSeconds, or an operator's own field such as CloudNativePG's stopDelay.",
  };
}

function nodeKeepingOf({ keepsNode }: PodSketch): Trouble | undefined {
  if (!keepsNode) return undefined;
  return {
    reason: 'keeps-node',
    cause: `Its pods have the annotation ${keepsNode}, so that autoscaler never drains their nodes.`,
    fix: 'Drain their nodes with kubectl, or take the annotation off for the upgrade.',
  };
}
