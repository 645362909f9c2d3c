import type { Cluster } from '../../cluster/store/cluster.js';
import type { DeepReadonly } from '../../core/base/json.js';
import { listOf } from '../../core/base/words.js';
import type { AnyObject } from '../../core/kube/identity.js';
import type { Deployment, Kinds, ObjectOf, PodSpec, StatefulSet } from '../../core/kube/types.js';
import type { Outage, UpgradeTroubles } from '../../rehearsal/foresight.js';
import type { Trouble } from '../../rehearsal/result.js';

/** The worst first. */
export const AUDIT_HARMS = ['loses-data', 'goes-down', 'blocks-maintenance', 'other'] as const;
export type AuditHarm = (typeof AUDIT_HARMS)[number];

/** A policy that may fix a check's findings. The audit gives it a `match`, and tries it before recommending it. */
export interface Remedy {
  /** The policy's name. Checks that give the same name share one policy. */
  readonly name: string;
  /** A built-in rule, and its options. */
  readonly rule: string;
  readonly options: Readonly<Record<string, unknown>>;
  /** The comment above the policy. */
  readonly why: string;
  /** It may restart pods, so it selects by label or else by name, and not whole namespaces. */
  readonly restarts?: boolean;
}

export interface FindingDetails {
  /** The object to change, if it is not the one that is inspected. */
  readonly at?: AnyObject;
  /** Other subjects that the finding speaks for. To a check that `follows` this one, it is a finding on them too. */
  readonly covers?: readonly AnyObject[];
  /** These two take the place of the check's own. */
  readonly fix?: string;
  readonly harm?: AuditHarm;
  /** The check's remedy cannot help here or would do harm, so it is kept away from the subject. */
  readonly isByHand?: boolean;
}

export interface AuditContext {
  /** `cause` is one sentence. Only a check's first finding about an object counts. */
  report(cause: string, details?: FindingDetails): void;
  /** Whether the state has a kind of `mayRead`. If not, the report says that the check could not run. */
  sees(kind: string): boolean;
}

/** Pods that do one job: those of a workload, of a component of an operator's resource, or a pod that has neither. */
export interface AuditedWorkload {
  /** What findings are about: the workload, the operator's resource, or the pod. */
  readonly object: AnyObject;
  readonly spec: DeepReadonly<PodSpec>;
  /** The StatefulSet or Deployment, or one that stands in for an operator's pods. Other workloads have none. */
  readonly replicated?: DeepReadonly<StatefulSet | Deployment>;
  /** How many pods `replicated` asks for. */
  readonly replicas?: number;
  /** A described operator makes its pods. */
  readonly isOperated: boolean;
  /** It has claims, or a known operator or image keeps data in it. */
  readonly isDatabase: boolean;
  /** It serves only while most of its pods are up. */
  readonly needsMajority: boolean;
  readonly pods: readonly {
    readonly name: string;
    readonly node?: string;
    readonly isReady: boolean;
    readonly priority: number;
  }[];
  /** Why its data would not outlast a pod or a node. */
  dataLoss(): Trouble | undefined;
  /** Why trueup cannot tell whether its data would outlast a pod. */
  readonly dataDoubt?: Trouble;
  /** Why one of its running pods could not be made again today or, if it has none, why it would get none. */
  restartTrouble(): Trouble | undefined;
  /** What the loss of each node, or of each zone, does to it. Losses that only move its pods are left out. */
  outages(of: 'node' | 'zone'): readonly Outage[];
  /** What it meets in an upgrade of all nodes. */
  upgrade(): UpgradeTroubles;
}

export interface CheckDefinition<Subject> {
  /** Exceptions use this name. */
  readonly name: string;
  /** The heading of its findings. */
  readonly title: string;
  readonly harm: AuditHarm;
  /** The step by hand. */
  readonly fix: string;
  readonly remedy?: Remedy;
  /** The kinds that it needs, besides the one that it inspects. If the state lacks one, the check is skipped. */
  readonly reads?: readonly string[];
  /** The kinds that it needs only for some subjects. It asks for one with `context.sees`. */
  readonly mayRead?: readonly string[];
  /** Its step moves pods to other nodes, or lets a drain do so. Data on a node's disk then has to be moved first. */
  readonly movesPods?: boolean;
  /** Checks that may find the root cause. If one of them has a finding on the same subject, this one's is left out. */
  readonly follows?: readonly string[];
  inspect(subject: Subject, cluster: Cluster, context: AuditContext): void;
}

export interface AuditCheck extends CheckDefinition<AnyObject | AuditedWorkload> {
  readonly isCheck: true;
  readonly kind?: string;
}

/** Defines a check of `trueup audit` that inspects each object of a kind. */
export function defineCheck<const Kind extends keyof Kinds | (string & {})>(
  definition: { readonly kind: Kind } & CheckDefinition<DeepReadonly<ObjectOf<Kind>>>,
): AuditCheck;
/** Without a kind, it inspects each workload. */
export function defineCheck(definition: { readonly kind?: undefined } & CheckDefinition<AuditedWorkload>): AuditCheck;
export function defineCheck(definition: CheckDefinition<never>): AuditCheck {
  const { name, title, harm, fix, inspect } = definition;
  const faults = [
    ...Object.entries({ name, title, fix }).map(([key, text]) => typeof text !== 'string' && `${key} must be text`),
    !AUDIT_HARMS.includes(harm) && `harm must be ${listOf(AUDIT_HARMS, 'or')}`,
    typeof inspect !== 'function' && 'inspect must be a function',
  ].filter(Boolean);
  if (faults.length > 0) throw new Error(`check ${name}: ${faults.join('; ')}`);
  return { ...definition, isCheck: true } as AuditCheck;
}

export function isCheck(value: object): value is AuditCheck {
  return 'isCheck' in value;
}
