import type { PodSketch } from '../cluster/sketches/pod.js';
import type { Replacer } from './replace/replacer.js';
import type { PodFate } from './result.js';
import type { Evictions } from './scenarios.js';
import { troubleOf } from './setback.js';
import { NEEDS_NODE, preemptionOf } from './side-effects.js';

export type Fate = Pick<PodFate, 'outcome' | 'reason' | 'cause' | 'fix'>;

const MOVES: Fate = { outcome: 'moves' };

/** What one play has done to each of today's pods that had to leave. */
export function fatesOf(
  { refused, doubtful }: Evictions,
  { fates: replaced, preempted }: Replacer,
): Map<PodSketch, Fate> {
  const fates = new Map<PodSketch, Fate>();
  for (const [pod, fate] of replaced) {
    if (!('today' in fate)) fates.set(pod, { outcome: 'lost', ...fate });
    else if (fate.setback) fates.set(pod, { outcome: 'stranded', ...troubleOf(fate.setback) });
    else {
      const by = preempted.get(pod);
      const trouble = doubtful.get(pod) ?? (by && preemptionOf(pod, by)) ?? (fate.pod?.node?.isScaledUp && NEEDS_NODE);
      fates.set(pod, trouble ? { ...MOVES, ...trouble } : MOVES);
    }
  }
  for (const [pod, trouble] of refused) fates.set(pod, { outcome: 'blocked', ...trouble });
  return fates;
}
