import type { PodSketch } from '../cluster/sketches/pod.js';
import { isRestartedByOperator, switchOver } from './evict/operators.js';
import { isOfNode } from './pod-sets.js';
import { joinNodeLike } from './replace/daemons.js';
import type { Replacer } from './replace/replacer.js';
import type { Scenario, Trouble } from './result.js';
import type { SimulatedNode } from './simulation.js';

/** What evictions have met in one play. */
export interface Evictions {
  /** Today's pods that cannot be evicted, or whose replacements cannot. */
  readonly refused: Map<PodSketch, Trouble>;
  /** Those that can go only if their operator is set up to help. */
  readonly doubtful: Map<PodSketch, Trouble>;
  readonly blockedNodes: Set<string>;
}

/** Does to the nodes what the scenario says. */
export function playScenario(
  { type, surge = 1 }: Scenario,
  nodes: readonly SimulatedNode[],
  replacer: Replacer,
): Evictions {
  const drainer = new Drainer(replacer);
  if (type === 'outage') drainer.lose(nodes);
  else if (type === 'drain') drainer.drainAll(nodes);
  else drainer.upgrade(nodes, surge);
  replacer.settle();
  // The drainer itself would keep the whole simulation in memory.
  const { refused, doubtful, blockedNodes } = drainer;
  return { refused, doubtful, blockedNodes };
}

class Drainer implements Evictions {
  readonly refused = new Map<PodSketch, Trouble>();
  readonly doubtful = new Map<PodSketch, Trouble>();
  readonly blockedNodes = new Set<string>();

  constructor(private readonly replacer: Replacer) {}

  lose(nodes: readonly SimulatedNode[]): void {
    for (const node of nodes) {
      node.isDown = true;
      this.empty(node);
    }
  }

  drainAll(nodes: readonly SimulatedNode[]): void {
    for (const node of nodes) node.isCordoned = true;
    // A pod is blocked only if it still cannot go once the other nodes are drained.
    let blocked = nodes.filter((node) => !this.drain(node));
    for (let refused = Number.POSITIVE_INFINITY; this.refused.size < refused; ) {
      refused = this.refused.size;
      blocked = blocked.filter((node) => !this.drain(node));
    }
  }

  upgrade(nodes: readonly SimulatedNode[], surge: number): void {
    const { simulation } = this.replacer;
    const addLike = (like: SimulatedNode | undefined) => like && joinNodeLike(like, this.replacer);
    for (const node of nodes.slice(0, surge)) addLike(node);
    for (const [i, node] of nodes.entries()) {
      // A new node takes minutes, in which the pods that have moved get ready.
      this.replacer.settle();
      node.isCordoned = true;
      const isEmpty = this.drain(node);
      if (isEmpty) {
        this.empty(node);
        simulation.removeNode(node);
        // Pods that a spread constraint has kept waiting for this node do not wait for the next one.
        this.replacer.advance();
      }
      if (isEmpty || surge > 0) addLike(nodes[i + surge]);
    }
  }

  /** Does what `kubectl drain` does: it sends all evictions at once, and repeats those that are refused. */
  private drain(node: SimulatedNode): boolean {
    const { simulation, budgets } = this.replacer;
    // The pods that have left the last node may be ready by now.
    if (simulation.chooser.pick([false, true])) this.replacer.settle();
    const leaving = new Set(
      node.pods.filter(({ sketch }) => !isOfNode(sketch) && !sketch.sumOf).map(({ today }) => today),
    );
    for (let hasChanged = true; hasChanged && leaving.size > 0; ) {
      const before = leaving.size;
      for (const today of simulation.chooser.order([...leaving])) {
        const found = node.pods.find((one) => one.today === today);
        const { pod, doubt } = found ? switchOver(found, simulation) : { pod: undefined, doubt: undefined };
        if (doubt) this.doubtful.set(today, doubt);
        const refusal = pod && !isRestartedByOperator(pod, simulation) && budgets.refusalOf(pod);
        if (refusal) {
          this.refused.set(today, refusal);
          continue;
        }
        this.refused.delete(today);
        leaving.delete(today);
        if (pod) this.replacer.replace(pod);
        // kube-scheduler may place a replacement before the next eviction arrives.
        if (simulation.chooser.pick([false, true])) this.replacer.advance();
      }
      this.replacer.advance();
      // kubectl waits for replacements to get ready only if a budget makes it.
      hasChanged = leaving.size > 0 && (this.replacer.settle() || leaving.size < before);
    }
    if (leaving.size > 0) this.blockedNodes.add(node.name);
    else this.blockedNodes.delete(node.name);
    return leaving.size === 0;
  }

  private empty(node: SimulatedNode): void {
    for (const pod of [...node.pods]) {
      if (isOfNode(pod.sketch)) this.replacer.simulation.removePod(pod);
      else this.replacer.replace(pod);
    }
  }
}
