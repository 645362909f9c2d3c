import type { Problem } from '../base/problems.js';
import type { ObjectRef } from '../kube/identity.js';
import type { RouteName } from './routes.js';

/** What a run would do, as plain data: this is what `trueup plan --format json` prints. */
export interface Plan {
  readonly clusters: readonly ClusterPlan[];
  /** About policies and settings, not about an object. */
  readonly warnings: readonly Problem[];
  /** Where each policy was written. */
  readonly policies: readonly { readonly name: string; readonly file?: string; readonly line?: number }[];
  /** The clusters that could not be planned. */
  readonly failed: readonly string[];
  /** With stages: each policy that has restarts to come, or to end. */
  readonly rollouts: readonly PolicyRollout[];
}

export interface PolicyRollout {
  readonly policy: string;
  /** Those in which it has workloads, over all clusters. */
  readonly stages: readonly {
    readonly name: string;
    readonly status: 'done' | 'rolling' | 'waiting';
    readonly workloads: number;
    /** Those that are rolled out and healthy. */
    readonly done: number;
    readonly waitsFor?: string;
  }[];
}

export interface ClusterPlan {
  readonly name: string;
  /** Only what differs from the state. */
  readonly changes: readonly PlannedChange[];
  readonly held: readonly Held[];
  readonly waiting: readonly Waiting[];
  readonly excepted: readonly Undelivered[];
  readonly findings: readonly Finding[];
  readonly notEvaluated: readonly Gap[];
  /** Policies that ran, but on only some of the kinds that they cover by default. */
  readonly partlyEvaluated: readonly Gap[];
  /** The files that leave the output. */
  readonly withdrawn: readonly Withdrawal[];
  /** What a person has to do about the repository. */
  readonly steps: readonly string[];
  readonly wave?: Wave;
}

export interface Authors {
  readonly policies: readonly string[];
  /** The same, joined by commas. */
  readonly policy: string;
}

export function byPolicies(policies: readonly string[]): Authors {
  return { policy: policies.join(', '), policies };
}

export interface FieldChange extends Authors {
  readonly path: string;
  readonly from?: unknown;
  readonly to?: unknown;
}

export interface PlannedChange {
  readonly object: ObjectRef;
  readonly route: RouteName;
  /**
   * `pending` is in the earlier output but not in effect. `refused` is there too, but for an object that has changed
   * since. `undone` was in effect, and someone has changed it. The last two are written anew.
   */
  readonly status: 'new' | 'pending' | 'refused' | 'undone';
  /** The file of another app that this run edits for it. */
  readonly file?: string;
  readonly restarts: number;
  /** Only its operator, or Reloader, knows whether more pods restart. */
  readonly mayRestart?: boolean;
  /** For a volume: `namespace/name` of its claim. */
  readonly claim?: string;
  readonly fields: readonly FieldChange[];
  readonly risks: readonly string[];
  readonly notes: readonly string[];
  readonly volume?: { readonly becomes: 'protected' | 'unprotected'; readonly bytes: number };
  /** The tainted nodes that its pods may newly run on. */
  readonly admitsNodes?: readonly string[];
}

export type HoldReason =
  | 'operator-owned'
  | 'other-app'
  | 'helm-release'
  | 'kubectl-applied'
  | 'required-field'
  | 'unsupported'
  | 'shared-source'
  | 'unmapped-value'
  | 'not-rendered'
  | 'other-repository'
  | 'drifted'
  | 'automated'
  | 'force-replace'
  | 'downgrade'
  | 'unschedulable'
  | 'conflict'
  | 'immutable'
  | 'invalid'
  | 'reserved'
  | 'replicas'
  | 'cannot-remove'
  | 'credential'
  | 'delete-not-allowed'
  | 'cannot-pin'
  | 'not-in-snapshot'
  | 'depends-on-held'
  | 'policy';

export interface Finding extends Authors {
  readonly object: ObjectRef;
  readonly message: string;
}

export interface Undelivered extends Finding {
  readonly fields: readonly FieldChange[];
}

export interface Waiting extends Undelivered {
  /** `another-run` is what a flag such as `--only` leaves out. */
  readonly waitsFor: 'wave' | 'stage' | 'another-run';
}

export interface Withdrawal extends Finding {
  /** In the cluster's output. */
  readonly file: string;
  readonly restarts: number;
}

export interface Held extends Undelivered {
  readonly reason: HoldReason;
}

export interface Gap extends Authors {
  readonly message: string;
}

export interface Wave {
  readonly maxWorkloads: number;
  readonly inFlight: readonly { readonly object: ObjectRef; readonly isStuck: boolean; readonly message: string }[];
  /** With `--base`: this branch adds restarts for which the wave has no room. A step says so. */
  readonly isOverfull?: boolean;
}

/** Why a correction cannot be delivered, and what to do about it. */
export interface Hold {
  readonly reason: HoldReason;
  readonly message: string;
  /** The policies whose changes are the cause. Without it, the whole object is held. */
  readonly policies?: readonly string[];
  /** For `not-in-snapshot`: those that stand for what is needed. */
  readonly marks?: readonly string[];
}

export function isHold(result: unknown): result is Hold {
  return typeof result === 'object' && result !== null && 'reason' in result;
}
