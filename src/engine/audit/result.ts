import type { ObjectRef } from '../../core/kube/identity.js';
import type { AuditHarm } from '../../policy/define/check.js';

export interface Audit {
  readonly clusters: readonly ClusterAudit[];
  /** The names of the clusters that an error kept from being audited. */
  readonly failed: readonly string[];
}

/** What the audit has found in one cluster, as plain data. */
export interface ClusterAudit {
  readonly name: string;
  /** The worst first. */
  readonly findings: readonly AuditFinding[];
  /** How many more findings the exceptions cover. */
  readonly excepted: number;
  /** How many workloads were inspected. */
  readonly workloads: number;
  readonly recommended: readonly Recommendation[];
  /** The kinds that the state lacks, or has only a part of. */
  readonly unseen: readonly string[];
  /** The checks that could not run without them. */
  readonly skipped: readonly { readonly check: string; readonly harm: AuditHarm }[];
}

export interface AuditFinding {
  readonly check: string;
  readonly title: string;
  readonly harm: AuditHarm;
  readonly object: ObjectRef;
  readonly cause: string;
  /** The step by hand. */
  readonly fix: string;
  /** The recommended policy that removes it. */
  readonly policy?: string;
}

export interface Recommendation {
  /** As it is written in YAML. */
  readonly policy: { readonly name: string; readonly rule: string; readonly match: object };
  readonly why: string;
  /** How many findings it removes. */
  readonly fixes: number;
  /** How many pods it restarts. */
  readonly restarts: number;
  /** Which databases it takes down, as a sentence. */
  readonly warning?: string;
}
