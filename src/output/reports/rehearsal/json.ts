import type { Rehearsal } from '../../../rehearsal/result.js';
import { toJson } from '../style.js';

/** Every pod has the keys `cause` and `fix`, so that a script need not ask whether they are there. */
export function rehearsalAsJson(rehearsal: Rehearsal): string {
  const clusters = rehearsal.clusters.map((cluster) => ({
    ...cluster,
    pods: cluster.pods.map((pod) => ({ ...pod, cause: pod.cause ?? null, fix: pod.fix ?? null })),
  }));
  return toJson({ ...rehearsal, clusters });
}
