import type { ComponentDefinition } from '../cluster/operators/operator.js';
import type { PodSketch } from '../cluster/sketches/pod.js';
import { compareText, groupBy } from '../core/base/collections.js';
import type { DeepReadonly } from '../core/base/json.js';
import { hasPrimary, votingOf } from '../core/kube/databases.js';
import { idOf } from '../core/kube/identity.js';
import type { PodSpec } from '../core/kube/types.js';
import { isOfDatabase, lossAmong } from './data-loss.js';
import { scaleOf } from './evict/budgets.js';
import type { Fate } from './fates.js';
import type { PodSet } from './pod-sets.js';
import { templateOf } from './replace/successor.js';
import type { Scenario, Trouble, WorkloadHarm } from './result.js';
import { troubleOf } from './setback.js';
import type { Simulation } from './simulation.js';

export type Harm = Omit<WorkloadHarm, 'certain'>;

export const TWO_MEMBERS: Trouble = {
  reason: 'one-replica',
  cause: 'It has two members, and loses its majority while either is away.',
  fix: 'Add a third member.',
};

const HARMS: readonly Harm['harm'][] = ['loses-data', 'down', 'loses-majority'];

/** What one play has done to each workload whose pods had to leave. */
export function harmsOf(
  fates: ReadonlyMap<PodSketch, Fate>,
  scenario: Scenario,
  simulation: Simulation,
): Map<PodSet, Harm> {
  const harms = new Map<PodSet, Harm>();
  for (const [set, own] of groupBy(fates, ([pod]) => simulation.scene.sets.of(pod))) {
    const harm = set.ref.kind === 'Job' ? undefined : harmOf(set, own, scenario, simulation);
    if (harm) harms.set(set, harm);
  }
  return harms;
}

export function compareHarms(a: Harm, b: Harm): number {
  return (
    Number(b.isDatabase) - Number(a.isDatabase) ||
    HARMS.indexOf(a.harm) - HARMS.indexOf(b.harm) ||
    Number(b.isLasting) - Number(a.isLasting) ||
    compareText(idOf(a.workload), idOf(b.workload))
  );
}

function harmOf(
  set: PodSet,
  fates: readonly (readonly [PodSketch, Fate])[],
  { type }: Scenario,
  simulation: Simulation,
): Harm | undefined {
  const { scene } = simulation;
  const { ready, fewestReady } = simulation.membersOf(set);
  const [[first]] = fates as [[PodSketch, Fate]];
  const spec = templateOf(first, set, scene)?.spec;
  const isDatabase = isOfDatabase(first, scene);
  const replicas = scaleOf(set, scene);
  const facts = { workload: set.ref, isDatabase, replicas, fewestReady };

  // A blocked pod counts too, since whoever wants the node lifts the block next.
  const loss = lossAmong(
    fates.map(([pod]) => pod),
    type,
    scene,
  );
  if (loss) return { ...facts, harm: 'loses-data', isLasting: true, ...loss };

  const needsMajority = goesByMajority({ kind: set.ref.kind, isDatabase, replicas, spec }, set.component);
  const harmAt = (amount: number) =>
    amount === 0 ? 'down' : needsMajority && 2 * amount <= replicas ? 'loses-majority' : undefined;
  const harm = harmAt(fewestReady);
  if (!harm || harm === harmAt(set.pods.filter(({ phase }) => !phase).length)) return undefined;
  const isLasting = harmAt(ready) !== undefined;
  const [, lasting] =
    fates.find(([, { outcome }]) => isLasting && (outcome === 'stranded' || outcome === 'lost')) ?? [];
  return {
    ...facts,
    harm,
    isLasting,
    ...(lasting ? troubleOf(lasting as Trouble) : passingCauseOf(replicas, harm, type)),
  };
}

/** Whether a workload serves only while most of its pods are up. */
export function goesByMajority(
  {
    kind,
    isDatabase,
    replicas,
    spec,
  }: { kind: string; isDatabase: boolean; replicas: number; spec?: DeepReadonly<PodSpec> },
  component: ComponentDefinition | undefined,
): boolean {
  if (component) return Boolean(component.needsMajority);
  if (!isDatabase || kind !== 'StatefulSet') return false;
  // Two members of most databases may have an arbiter or controllers elsewhere.
  if (replicas === 2) return spec !== undefined && votingOf(spec) === 'always';
  return replicas > 2 && !(spec && hasPrimary(spec));
}

function passingCauseOf(replicas: number, harm: Harm['harm'], type: Scenario['type']): Trouble {
  if (replicas === 2 && harm === 'loses-majority') return TWO_MEMBERS;
  if (replicas === 1)
    return { reason: 'one-replica', cause: 'It has one replica.', fix: 'Add a replica, or accept the downtime.' };
  return type === 'outage'
    ? {
        reason: 'together',
        cause: 'Too many of its pods are on the nodes that are lost.',
        fix: 'Spread its pods over nodes and zones.',
      }
    : {
        reason: 'together',
        cause: 'Too many of its pods are away at once.',
        fix: 'Give it a PodDisruptionBudget with maxUnavailable: 1, and spread its pods over nodes.',
      };
}
