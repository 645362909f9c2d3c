import type { PodSketch } from '../../cluster/sketches/pod.js';
import { getField } from '../../core/kube/field-path.js';
import { isKind } from '../../core/kube/identity.js';
import { ordinalsOf, splitOrdinal } from '../../core/kube/workloads.js';
import type { Trouble } from '../result.js';
import type { Scene } from '../scene.js';
import type { Setback } from '../setback.js';
import type { SimulatedPod, Simulation } from '../simulation.js';

// When the controller of a workload makes a pod, and when it does not.

export const NO_OWNER: Trouble = {
  reason: 'no-owner',
  cause: 'It has no owner, so nothing makes it again.',
  fix: 'Run it in a Deployment, a StatefulSet or a Job.',
};

const NO_RETRY: Trouble = {
  reason: 'no-owner',
  cause: 'Its Job has no retries left, and fails with it.',
  fix: "Wait for the Job, or raise the Job's backoffLimit.",
};

/** A Job counts each deleted pod as a failure, and so also the `earlier` ones of this play. */
export function lastTryOf({ set }: SimulatedPod, earlier: number, { scene }: Simulation): Trouble | undefined {
  const job = set.ref.kind === 'Job' ? scene.workloadOf(set) : undefined;
  if (!job || getField(job, ['spec', 'podFailurePolicy'])) return undefined;
  const [limit = 6, failed = 0] = [
    ['spec', 'backoffLimit'],
    ['status', 'failed'],
  ].map((path) => getField(job, path) as number | undefined);
  return failed + earlier >= limit ? NO_RETRY : undefined;
}

/** By default, a StatefulSet makes a pod only while all those with lower ordinals are ready. */
export function turnSetback(today: PodSketch, simulation: Simulation): Setback | undefined {
  if (today.owner?.kind !== 'StatefulSet') return undefined;
  const set = simulation.scene.sets.of(today);
  const workload = simulation.scene.workloadOf(set);
  if (!workload || getField(workload, ['spec', 'podManagementPolicy']) === 'Parallel') return undefined;
  const { prefix, ordinal = 0 } = splitOrdinal(today.name) ?? {};
  const ready = new Set(
    [...simulation.membersOf(set).pods].flatMap(({ isReady, sketch }) => (isReady ? sketch.name : [])),
  );
  for (let lower = Number(getField(workload, ['spec', 'ordinals', 'start']) ?? 0); lower < ordinal; lower++) {
    if (ready.has(`${prefix}-${lower}`)) continue;
    return {
      reason: 'waits-for-pod',
      cause: `Its StatefulSet makes it again only once pod ${prefix}-${lower} is ready.`,
      fix: 'Get that pod running first.',
      endsWith: 'neighbours',
    };
  }
  return undefined;
}

/** The replicas that a StatefulSet has yet to make, since this one is pending. */
export function podsBehind({ sketch, set }: SimulatedPod, scene: Scene): PodSketch[] {
  const workload = scene.workloadOf(set);
  if (!workload || !isKind(workload, 'StatefulSet') || sketch !== set.pods.findLast(({ node }) => !node)) return [];
  const names = ordinalsOf(workload).map((ordinal) => `${set.ref.name}-${ordinal}`);
  // Their claims are not made yet either, so no volume ties them to a zone.
  const claims = sketch.claims?.filter((claim) => !claim.endsWith(`-${sketch.name}`));
  return names
    .filter((name) => !set.pods.some((pod) => pod.name === name))
    .map((name) => ({ ...sketch, name, claims }));
}
