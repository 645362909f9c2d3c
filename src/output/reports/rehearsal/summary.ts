import { groupBy, type NonEmpty, sumOf } from '../../../core/base/collections.js';
import { count, listOf, someNames } from '../../../core/base/words.js';
import type { ClusterRehearsal, Rehearsal, RehearsalVerdict, Scenario } from '../../../rehearsal/result.js';
import { type Effect, effectOfHindrance, effectOnPod, effectOnWorkload, effectsOnBlockedDatabases } from './effects.js';

/** What a report tells of one cluster, in any format and in this order. */
export interface Summary {
  /** The verdict in words. With `subject` it reads `Unsafe to drain node a1`. */
  readonly verdict: string;
  readonly subject: string;
  readonly totals: readonly string[];
  readonly databases: readonly Affected[];
  readonly causes: readonly SharedCause[];
  readonly spareNodes?: string;
  readonly hindrances: readonly SharedCause[];
  readonly notes: readonly string[];
}

/** The pods or the workloads that fare alike. */
export interface Affected {
  /** Such as `3 pods blocked`. */
  readonly title: string;
  readonly isGrave: boolean;
  readonly effects: NonEmpty<Effect>;
  /** Such as `cause 2`, where the causes are listed elsewhere. */
  readonly see?: string;
}

/** Troubles that one fix mends. */
export interface SharedCause {
  readonly affected: readonly Affected[];
  /** If the causes differ in their names or numbers, the first stands for all. */
  readonly cause: string;
  readonly fix: string;
}

const VERDICTS: Record<RehearsalVerdict, string> = {
  safe: 'Safe',
  disruptive: 'Disruptive',
  unsafe: 'Unsafe',
  'not-evaluated': 'Not evaluated',
};
const VERBS = { drain: 'drain', upgrade: 'upgrade', outage: 'lose' };

export const HINDRANCES = "In the way of an autoscaler or a cloud's own upgrade";

const UNCERTAIN =
  '"Probably", "perhaps" and "at risk" mark what is not certain. Most often it depends on which node the scheduler picks, or on the order of evictions.';
const OUT_OF_SERVICE =
  "Kubernetes replaces a StatefulSet's pods only once the lost nodes are deleted or tainted node.kubernetes.io/out-of-service. This report assumes that, and that the nodes do not come back.";

export function summaryOf(cluster: ClusterRehearsal, { scenario, isCorrected }: Rehearsal): Summary {
  const { verdict, pods, workloads, hindrances } = cluster;
  // A pod without an owner is its own workload, and is told of once.
  const harmed = workloads.filter(({ workload, isDatabase }) => isDatabase || workload.kind !== 'Pod');
  const effects = [
    ...harmed.map(effectOnWorkload),
    ...effectsOnBlockedDatabases(pods),
    ...pods.flatMap((pod) => effectOnPod(pod) ?? []),
  ];
  const causes = causesOf(effects);
  const isUncertain = [...workloads, ...pods].some(({ certain, reason }) => reason && !certain);
  const isPlayed = cluster.nodes.length > 0;
  return {
    verdict: VERDICTS[verdict],
    subject: [
      verdict === 'not-evaluated' ? 'whether it is safe to' : 'to',
      VERBS[scenario.type],
      nodesOf(cluster, scenario),
      ...(isCorrected ? ["with the policies' corrections"] : []),
    ].join(' '),
    totals: isPlayed ? totalsOf(cluster) : [],
    databases: affectedBy(effects.filter(({ noun }) => noun === 'database')).map((one) => withSee(one, causes)),
    causes,
    spareNodes: isPlayed && scenario.type === 'upgrade' ? spareNodesOf(cluster) : undefined,
    hindrances: causesOf(hindrances.map(effectOfHindrance)),
    notes: [isUncertain && UNCERTAIN, isPlayed && scenario.type === 'outage' && OUT_OF_SERVICE].filter(
      (note) => note !== false,
    ),
  };
}

function nodesOf({ nodes }: ClusterRehearsal, { zone, selector }: Scenario): string {
  const going = nodes.filter(({ outcome }) => outcome !== 'stays').map(({ name }) => name);
  const amount = going.length === 1 ? `node ${going[0]}` : going.length > 0 ? `${going.length} nodes` : 'the nodes';
  return [amount, zone && `in zone ${zone}`, selector && `with ${selector}`].filter(Boolean).join(' ');
}

function totalsOf({ pods, nodes, workloads }: ClusterRehearsal): string[] {
  if (pods.length === 0) return ['No pod has to leave.'];
  const byOutcome = groupBy(pods, ({ outcome }) => outcome);
  const amounts = (['moves', 'blocked', 'stranded', 'lost'] as const).flatMap((outcome) => {
    const amount = byOutcome.get(outcome)?.length;
    return amount ? `${amount} ${outcome === 'moves' && amount > 1 ? 'move' : outcome}` : [];
  });
  const areDatabasesUp =
    pods.some(({ isDatabase, outcome }) => isDatabase && outcome === 'stranded') &&
    !workloads.some(({ isDatabase }) => isDatabase);
  const blocked = nodes.filter(({ outcome }) => outcome === 'blocked').map(({ name }) => name);
  return [
    `${count(pods.length, 'pod')} ${pods.length === 1 ? 'has' : 'have'} to leave: ${amounts.join(', ')}.`,
    ...(blocked.length > 0 ? [`${count(blocked.length, 'node')} cannot be emptied: ${someNames(blocked, 2)}.`] : []),
    ...(areDatabasesUp ? ['Every database stays up.'] : []),
  ];
}

const worstFirst = (effects: readonly Effect[]) => effects.toSorted((a, b) => a.rank - b.rank);

function affectedBy(effects: readonly Effect[]): Affected[] {
  return [...groupBy(worstFirst(effects), ({ rank }) => rank).values()].map((alike) => {
    const [{ noun, label, isGrave }] = alike;
    return { title: `${count(alike.length, noun)} ${label}`, isGrave, effects: alike };
  });
}

/** The grave causes come first, so that a report that has to leave some out never leaves out one of those for another. */
function causesOf(effects: readonly Effect[]): SharedCause[] {
  const groups = [...groupBy(worstFirst(effects), ({ reason, fix }) => `${reason} ${fix}`).values()];
  const gravityOf = (group: readonly Effect[]) => Number(group.some(({ isGrave }) => isGrave));
  return groups
    .sort((a, b) => gravityOf(b) - gravityOf(a) || a[0].rank - b[0].rank || b.length - a.length)
    .map((group) => {
      const { name, cause, fix } = group.find(({ noun }) => noun === 'pod') ?? group[0];
      const isShared = group.every((other) => other.cause === cause);
      return { affected: affectedBy(group), cause: isShared ? cause : `For example, ${name}: ${cause}`, fix };
    });
}

function withSee(affected: Affected, causes: readonly SharedCause[]): Affected {
  const [{ rank }] = affected.effects;
  const numbers = causes.flatMap((cause, i) =>
    cause.affected.some(({ effects }) => effects[0].rank === rank) ? `${i + 1}` : [],
  );
  return { ...affected, see: `${numbers.length > 1 ? 'causes' : 'cause'} ${someNames(numbers, 4)}` };
}

function spareNodesOf({ spareNodes }: ClusterRehearsal): string {
  if (spareNodes.length === 0) return "None are needed: today's nodes have room for the pods of any one of them.";
  const zones = spareNodes.map(({ zone, count }) => `${count} ${zone ? `in zone ${zone}` : 'in no zone'}`);
  const total = sumOf(spareNodes, ({ count }) => count);
  const where = spareNodes.some(({ zone }) => zone) ? `: ${listOf(zones)}` : '';
  return `So that no pod waits for room, it needs ${count(total, 'node')} beyond today's${where}.`;
}
