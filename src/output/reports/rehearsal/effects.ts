import { groupBy } from '../../../core/base/collections.js';
import { idOf } from '../../../core/kube/identity.js';
import type { Hindrance, PodFate, Trouble, WorkloadHarm } from '../../../rehearsal/result.js';

/** What may happen to a pod or a workload, the worst first. The words suit one and many alike. */
const GRAVE = ['losing data', 'down for good', 'without a majority for good', 'stranded', 'lost', 'blocked'] as const;
const PASSING = [
  'down for a while',
  'without a majority for a while',
  'at risk of not moving',
  'preempted',
  'waiting for a new node',
  'slow to shut down',
  'kept from autoscalers',
] as const;
const EFFECTS = [...GRAVE, ...PASSING];

type EffectName = (typeof EFFECTS)[number];

/** What happens to one pod or workload, and why. */
export interface Effect extends Trouble {
  readonly name: string;
  readonly noun: 'pod' | 'workload' | 'database';
  /** Such as `probably stranded`. */
  readonly label: string;
  /** The lower, the worse. */
  readonly rank: number;
  readonly isGrave: boolean;
}

export function effectOnWorkload(harmed: WorkloadHarm): Effect {
  const { workload, isDatabase, harm, isLasting, certain } = harmed;
  const state = harm === 'down' ? 'down' : 'without a majority';
  const what = harm === 'loses-data' ? 'losing data' : (`${state} for ${isLasting ? 'good' : 'a while'}` as const);
  return effectOf(idOf(workload), isDatabase ? 'database' : 'workload', what, harmed, certain);
}

/** Undefined for a pod that simply moves. */
export function effectOnPod({ pod, outcome, reason, cause = '', fix = '', certain }: PodFate): Effect | undefined {
  if (!reason) return undefined;
  const trouble = { reason, cause, fix };
  if (outcome !== 'moves') return effectOf(pod, 'pod', outcome, trouble, certain);
  if (reason === 'preempted') return effectOf(pod, 'pod', 'preempted', trouble, certain);
  if (reason === 'new-node') return effectOf(pod, 'pod', 'waiting for a new node', trouble, certain);
  return effectOf(pod, 'pod', 'at risk of not moving', trouble);
}

export function effectOfHindrance(hindrance: Hindrance): Effect {
  const what = hindrance.reason === 'slow-shutdown' ? 'slow to shut down' : 'kept from autoscalers';
  return effectOf(idOf(hindrance.workload), 'workload', what, hindrance);
}

function effectOf(name: string, noun: Effect['noun'], what: EffectName, trouble: Trouble, certain = true): Effect {
  const { reason, cause, fix } = trouble;
  const place = EFFECTS.indexOf(what);
  // Databases come before all else, and what is certain before what is not.
  const rank = (noun === 'database' ? 0 : EFFECTS.length) + place + (certain ? 0 : 0.5);
  const label = certain ? what : `${what === 'preempted' ? 'perhaps' : 'probably'} ${what}`;
  return { name, noun, label, rank, isGrave: place < GRAVE.length, reason, cause, fix };
}

/** One effect for each database that has a blocked pod. */
export function effectsOnBlockedDatabases(pods: readonly PodFate[]): Effect[] {
  const blocked = pods.flatMap((pod) =>
    pod.isDatabase && pod.outcome === 'blocked' && pod.workload ? { ...pod, id: idOf(pod.workload) } : [],
  );
  return [...groupBy(blocked, ({ id }) => id)].map(([id, [first]]) =>
    effectOf(id, 'database', 'blocked', first as Trouble, first.certain),
  );
}
