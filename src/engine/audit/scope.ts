import { withKnownOperators } from '../../cluster/operators/catalog.js';
import type { Operator } from '../../cluster/operators/operator.js';
import { type Need, need } from '../../cluster/state/state.js';
import { COVERAGE_KINDS } from '../../cluster/store/budget-coverage.js';
import type { Store } from '../../cluster/store/store.js';
import { unique } from '../../core/base/collections.js';
import { BUILT_IN_KINDS } from '../../core/kube/kinds.js';
import type { AuditCheck } from '../../policy/define/check.js';
import { SITE_NEEDS } from '../snapshot/needs.js';

export interface AuditScope {
  /** Only these are audited, and their objects are listed only there. @default all but the system's */
  readonly namespace?: readonly string[];
  /** Also audits the system's namespaces. @default false */
  readonly system?: boolean;
}

/** What Kubernetes, its distributions and the clouds run, and their users do not deploy. */
const SYSTEM =
  /^(kube-(system|public|node-lease|flannel)|(openshift|gke|gmp|aks|amazon|cattle)-.*|openshift|(azure|aws)-(arc|observability)|(calico|tigera|app-routing|config-management)-(system|operator|apiserver|monitoring)|local-path-storage)$/;

/** Objects that belong to no namespace, such as nodes, are left out only if namespaces are named. */
export function isAudited(home: string | undefined, { namespace, system }: AuditScope): boolean {
  if (namespace) return namespace.includes(home ?? '');
  return system || !SYSTEM.test(home ?? '');
}

/** The kinds that a check cannot run without. */
export function kindsNeededBy({ kind, reads = [] }: AuditCheck): string[] {
  return [...(kind ? [kind] : []), ...reads].map((one) => need(one).kind);
}

/** All that the checks and their policies read. An audit does without any of it, and says so. */
export function auditNeedsOf(
  checks: readonly AuditCheck[],
  operators: readonly Operator[],
  { namespace }: AuditScope,
): Need[] {
  const kinds = [
    ...COVERAGE_KINDS,
    'Namespace',
    'LimitRange',
    'StorageClass',
    ...checks.flatMap((check) => [...kindsNeededBy(check), ...(check.mayRead ?? [])]),
    ...withKnownOperators(operators).map(({ kind }) => kind),
  ];
  const needs = unique(kinds).map((kind) => need(kind, namespace, true));
  return [...needs.map((one) => (one.kind === 'Secret' ? { ...one, onlyNames: true } : one)), ...SITE_NEEDS];
}

/** Whether the state has every object of a kind that the audit is about. */
export function isSeen(kind: string, store: Store, { namespace }: AuditScope): boolean {
  return store.resolve(kind).some((resolved) => {
    const listed =
      BUILT_IN_KINDS.get(resolved)?.namespaced === false && store.knows(resolved)
        ? undefined
        : store.listedNamespaces(resolved);
    return !store.hasOnlyPartOf(resolved) && (!listed || Boolean(namespace?.every((name) => listed.includes(name))));
  });
}
