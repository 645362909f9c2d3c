import type { ObjectRef } from '../core/kube/identity.js';

/**
 * What happens to the nodes. They are given by name, by a label selector or by zone; an upgrade takes all by default.
 *
 * - `drain`: all are cordoned, and then drained in turn, in the order of their names. They stay there, cordoned,
 *   as after `kubectl drain`. One that could not be emptied is tried again after the others.
 * - `upgrade`: in the same order, each is cordoned, drained, deleted and replaced by a node like it. `surge`
 *   replacements are there before their turn. A node that cannot be emptied stays, cordoned.
 * - `outage`: their pods are gone at once, and no budget helps. The nodes stay there, tainted as unreachable.
 */
export interface Scenario {
  readonly type: 'drain' | 'upgrade' | 'outage';
  readonly nodes?: readonly string[];
  readonly selector?: string;
  readonly zone?: string;
  /** @default 1 */
  readonly surge?: number;
}

/**
 * - `safe`: every pod moves, and nothing is down meanwhile.
 * - `disruptive`: it should finish, but something is down for a while, or that takes luck or new nodes.
 * - `unsafe`: data is lost, something is down for good or, unless it is an outage, a pod is blocked, stranded or lost.
 * - `not-evaluated`: the state lacks too much to call it safe or disruptive.
 */
export type RehearsalVerdict = 'safe' | 'disruptive' | 'unsafe' | 'not-evaluated';

export interface Rehearsal {
  readonly scenario: Scenario;
  /** Whether the policies' corrections were applied first. */
  readonly isCorrected: boolean;
  readonly clusters: readonly ClusterRehearsal[];
  /** The names of the clusters that an error kept from being rehearsed. */
  readonly failed: readonly string[];
}

/** What a scenario does to one cluster, as plain data. */
export interface ClusterRehearsal {
  readonly name: string;
  readonly verdict: RehearsalVerdict;
  /** False if the state lacks so much that more pods may be blocked or stranded, even if it is already `unsafe`. */
  readonly isComplete: boolean;
  /** The workloads that go down, lose their majority or lose data: the worst first, and databases before others. */
  readonly workloads: readonly WorkloadHarm[];
  /** Each pod that has to leave its node. */
  readonly pods: readonly PodFate[];
  readonly nodes: readonly NodeFate[];
  /** For an upgrade: how many nodes it needs beyond today's, so that no pod has to wait for room. */
  readonly spareNodes: readonly { readonly zone?: string; readonly count: number }[];
  /** For an upgrade: the pods that kubectl drains well, but an autoscaler or a cloud's own upgrade does not. */
  readonly hindrances: readonly Hindrance[];
  /** What the state lacks, and what was therefore not checked. Each is one sentence. */
  readonly unchecked: readonly string[];
}

/** Something that goes wrong, and what to do about it. Both are whole sentences. */
export interface Trouble {
  /** Troubles with the same reason have the same sort of cause. */
  readonly reason: TroubleReason;
  readonly cause: string;
  readonly fix: string;
}

export type TroubleReason =
  | 'budget'
  | 'two-budgets'
  | 'no-owner'
  | 'not-admitted'
  | 'no-node'
  | 'volume-out-of-reach'
  | 'no-room'
  | 'pod-affinity'
  | 'spread'
  | 'volume-in-use'
  | 'waits-for-pod'
  | 'new-node'
  | 'preempted'
  | 'one-replica'
  | 'together'
  | 'data-in-pod'
  | 'data-on-node'
  | 'claim-deleted'
  | 'slow-shutdown'
  | 'keeps-node';

/**
 * - `moves`: it is evicted, at once or in its turn, and its replacement gets a node.
 * - `blocked`: its eviction is refused for good.
 * - `stranded`: it goes, and its replacement is not admitted or fits no node.
 * - `lost`: it goes, and nothing replaces it.
 */
export type PodOutcome = 'moves' | 'blocked' | 'stranded' | 'lost';

/** A pod that moves has a trouble only if it needs a new node, is preempted, or may fare worse. */
export interface PodFate extends Partial<Trouble> {
  /** `namespace/name`. */
  readonly pod: string;
  readonly node: string;
  readonly workload?: ObjectRef;
  readonly isDatabase: boolean;
  /** The likely outcome. */
  readonly outcome: PodOutcome;
  /** False if the outcome depends on the scheduler's choice among nodes, or on the order of evictions. */
  readonly certain: boolean;
}

export interface WorkloadHarm extends Trouble {
  /** The pods' owner, such as a StatefulSet or an operator's resource. For a pod without an owner, that pod. */
  readonly workload: ObjectRef;
  readonly isDatabase: boolean;
  readonly harm: 'loses-data' | 'down' | 'loses-majority';
  /** True if it does not recover by itself. */
  readonly isLasting: boolean;
  readonly replicas: number;
  /** How many of its pods are ready at the worst moment. */
  readonly fewestReady: number;
  readonly certain: boolean;
}

export interface NodeFate {
  readonly name: string;
  readonly zone?: string;
  /** `stays` if the scenario is not about it, and `blocked` if it cannot be emptied. */
  readonly outcome: 'stays' | 'goes' | 'blocked';
  /** The pods that run there today and do not have to leave, as `namespace/name`. */
  readonly otherPods: readonly string[];
}

export interface Hindrance extends Trouble {
  readonly workload: ObjectRef;
  readonly pods: readonly string[];
}
