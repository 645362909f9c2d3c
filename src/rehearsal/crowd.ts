import type { PodSketch } from '../cluster/sketches/pod.js';
import type { PodSet } from './pod-sets.js';

interface Member<Node> {
  readonly sketch: PodSketch;
  readonly set: PodSet;
  readonly node?: Node;
  readonly isReady: boolean;
}

/** The pods of one set, or those that one selector fits. It keeps count as they change, so that no check has to. */
export class Crowd<Pod extends Member<Node>, Node> {
  readonly pods = new Set<Pod>();
  /** How many of them are on each node that has any. */
  readonly onNodes = new Map<Node, number>();
  /** How many of those with an owner are in each set that has any. */
  readonly inSets = new Map<PodSet, number>();
  ready = 0;
  /** The fewest that have been ready at one time. */
  fewestReady = 0;

  add(pod: Pod): void {
    this.pods.add(pod);
    if (pod.isReady) this.countReady(1);
    if (pod.node) this.countOn(pod.node, 1);
    if (pod.sketch.owner) tally(this.inSets, pod.set, 1);
  }

  /** For a pod that is no longer ready, and has no node. */
  remove(pod: Pod): void {
    if (this.pods.delete(pod) && pod.sketch.owner) tally(this.inSets, pod.set, -1);
  }

  countReady(change: number): void {
    this.ready += change;
    this.fewestReady = Math.min(this.fewestReady, this.ready);
  }

  countOn(node: Node, change: number): void {
    tally(this.onNodes, node, change);
  }
}

function tally<Key>(counts: Map<Key, number>, key: Key, change: number): void {
  const sum = (counts.get(key) ?? 0) + change;
  if (sum === 0) counts.delete(key);
  else counts.set(key, sum);
}
