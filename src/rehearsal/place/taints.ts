import type { PodSketch } from '../../cluster/sketches/pod.js';
import { tolerates } from '../../core/kube/tolerations.js';
import type { Taint } from '../../core/kube/types.js';
import type { Filter, NodeCheck } from './filter.js';

const CORDON = { key: 'node.kubernetes.io/unschedulable', effect: 'NoSchedule' };
const UNREACHABLE = { key: 'node.kubernetes.io/unreachable', effect: 'NoSchedule' };

export const taints: Filter = {
  reason: 'no-node',
  endsWith: 'room',
  fix: 'Add a node that it may run on, or let it tolerate the taint of one that is there.',
  prepare: checkTaints,
};

export function checkTaints({ tolerations }: PodSketch): NodeCheck {
  const bars = (taint: Partial<Taint>) =>
    taint.effect !== 'PreferNoSchedule' && !tolerations?.some((toleration) => tolerates(toleration, taint));
  return (node) => {
    if (node.isCordoned && bars(CORDON)) return 'is cordoned';
    if (node.isDown && bars(UNREACHABLE)) return 'is down';
    const taint = node.taints?.find(bars);
    return taint && `has the taint ${taint.key}:${taint.effect}, which it does not tolerate`;
  };
}

/** Whether a pod can be put on a node that is cordoned or lost. */
export function passesBars({ tolerations }: PodSketch): boolean {
  return (
    tolerations?.some((toleration) => tolerates(toleration, CORDON) || tolerates(toleration, UNREACHABLE)) ?? false
  );
}
