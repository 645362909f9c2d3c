import type { Problem } from '../base/problems.js';
import type { AnyObject, ObjectRef } from '../kube/identity.js';
import { refOf } from '../kube/identity.js';
import type { RouteName } from './routes.js';

/** What a run would do, as plain data: this is what `trueup plan --format json` prints. */
export interface Plan {
  readonly clusters: readonly ClusterPlan[];
  /** Warnings about policies and settings. Those about an object are its cluster's `findings`. */
  readonly warnings: readonly Problem[];
  /** Where each policy was written. */
  readonly policies: readonly { readonly name: string; readonly file?: string; readonly line?: number }[];
  /** The clusters that could not be planned. */
  readonly failed: readonly string[];
  /** If the settings have stages: each policy whose restarts have not all finished. */
  readonly rollouts: readonly PolicyRollout[];
}

export interface PolicyRollout {
  readonly policy: string;
  /** The stages in which the policy has workloads, over all clusters. */
  readonly stages: readonly {
    readonly name: string;
    readonly status: 'done' | 'rolling' | 'waiting';
    readonly workloads: number;
    /** How many of the stage's workloads are rolled out and healthy. */
    readonly done: number;
    readonly waitsFor?: string;
  }[];
}

export interface ClusterPlan {
  readonly name: string;
  /** The corrections that the cluster does not have yet. */
  readonly changes: readonly PlannedChange[];
  /** What the syncs that deliver those corrections change besides. */
  readonly syncChanges: readonly SyncChange[];
  /** The apps that sync on any commit, and what of the edited apps could not be compared with the cluster. */
  readonly syncNotes: readonly string[];
  /** The risks that are not about one object, such as what the state lacks for rehearsing the restarts. */
  readonly risks: readonly string[];
  readonly held: readonly Held[];
  readonly waiting: readonly Waiting[];
  readonly excepted: readonly Undelivered[];
  readonly findings: readonly Finding[];
  readonly notEvaluated: readonly Gap[];
  /** Policies that ran, but on only some of the kinds that they cover by default. */
  readonly partlyEvaluated: readonly Gap[];
  /** The files that this run removes from the output. */
  readonly withdrawn: readonly Withdrawal[];
  /** What a person has to do by hand in the repository. */
  readonly steps: readonly string[];
  readonly wave?: Wave;
}

export interface Authors {
  readonly policies: readonly string[];
  /** The names in `policies`, joined by commas. */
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
   * - `pending`: an earlier run wrote the change, and it is not in effect yet.
   * - `refused`: an earlier run wrote it, but the object has changed since, so it is written anew.
   * - `undone`: it was in effect until someone changed it, so it is written anew.
   */
  readonly status: 'new' | 'pending' | 'refused' | 'undone';
  /** The file of the object's own app that this run edits for the change. */
  readonly file?: string;
  /** It takes back what a deleted policy did. */
  readonly isUndo?: boolean;
  readonly restarts: number;
  /** More pods than `restarts` may restart: that is up to the object's operator, or to Stakater Reloader. */
  readonly mayRestart?: boolean;
  /** Set if the restart leaves the workload without any pod for a while. A `database` is one with claims. */
  readonly downtime?: 'database' | 'workload';
  /** For a volume: `namespace/name` of its claim. */
  readonly claim?: string;
  readonly fields: readonly FieldChange[];
  readonly risks: readonly string[];
  readonly notes: readonly string[];
  readonly volume?: { readonly becomes: 'protected' | 'unprotected'; readonly bytes: number };
  /** How much more all its pods request, in cores and bytes. Negative if they free some. */
  readonly requests?: { readonly cpu: number; readonly memory: number };
  /** The tainted nodes that the change lets the object's pods run on. */
  readonly admitsNodes?: readonly string[];
}

/** A change that no policy asks for, and that comes with the sync of an app. Its policies are those that edit the app. */
export interface SyncChange extends Authors {
  readonly object: ObjectRef;
  readonly app: string;
  readonly fate: 'changed' | 'created' | 'deleted';
  readonly fields: readonly FieldChange[];
  /** Without the pods that a planned change restarts anyway. */
  readonly restarts: number;
  readonly downtime?: PlannedChange['downtime'];
  readonly risks: readonly string[];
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
  | 'ignored'
  | 'sync-differs'
  | 'force-replace'
  | 'downgrade'
  | 'unschedulable'
  | 'not-admitted'
  | 'loses-data'
  | 'blocks-drains'
  | 'second-default'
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
  /** `another-run` means that a flag such as `--only` has left the change out of this run. */
  readonly waitsFor: 'wave' | 'stage' | 'another-run';
}

export interface Withdrawal extends Finding {
  /** The removed file, relative to the cluster's output folder. */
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
  /** With `--base`: the branch adds more restarts than the wave has room for. The cluster's `steps` say so too. */
  readonly isOverfull?: boolean;
}

/** Why a correction cannot be delivered, and what to do about it. */
export interface Hold {
  readonly reason: HoldReason;
  readonly message: string;
  /** The policies whose changes are the cause. Without it, the whole object is held. */
  readonly policies?: readonly string[];
  /** For `not-in-snapshot`: the snapshot's placeholders (`<left out by trueup>`) whose texts are needed. */
  readonly marks?: readonly string[];
}

export function isHold(result: unknown): result is Hold {
  return typeof result === 'object' && result !== null && 'reason' in result;
}

export function findingOn(object: AnyObject, policies: readonly string[], message: string): Finding {
  return { object: refOf(object), ...byPolicies(policies), message };
}
