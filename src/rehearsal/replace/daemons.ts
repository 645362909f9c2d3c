import { tolerates } from '../../core/kube/tolerations.js';
import { addEmptyNode, ownPodsOf } from '../place/new-nodes.js';
import type { NodeSketch } from '../scene.js';
import type { Replacer } from './replacer.js';
import { successorOf, templateOf, unchanged } from './successor.js';

const NOT_READY = { key: 'node.kubernetes.io/not-ready', effect: 'NoSchedule' };

/**
 * Adds a node like another. The pods of its DaemonSets are made before it is ready, and then compete for it with all
 * other pods that wait, unless they tolerate a node that is not ready.
 */
export function joinNodeLike(like: NodeSketch, replacer: Replacer): void {
  const { simulation } = replacer;
  const { scene } = simulation;
  const node = addEmptyNode({ like }, simulation);
  for (const today of ownPodsOf(like, scene)) {
    const isDaemon = today.owner?.kind === 'DaemonSet' && !today.sumOf;
    if (!isDaemon) {
      simulation.addSettled(today, today, node, true);
      continue;
    }
    const template = replacer.rolled.get(today)?.after ?? templateOf(today, scene.sets.of(today), scene);
    const { sketch, refusal } = successorOf(today, template && unchanged(template), scene);
    const daemon = { ...sketch, node: node.name, affinity: { ...sketch.affinity, nodeAffinity: undefined } };
    const isEarly = daemon.tolerations?.some((toleration) => tolerates(toleration, NOT_READY));
    const replacement = replacer.request({ sketch: daemon, refusal }, today);
    if (isEarly) replacer.advanceOne(replacement);
    else replacer.make(replacement);
  }
}
