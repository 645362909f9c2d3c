import { withKnownOperators } from '../../cluster/operators/catalog.js';
import { looksLikeChild } from '../../cluster/operators/components.js';
import type { Operator } from '../../cluster/operators/operator.js';
import { standInKindOf } from '../../cluster/operators/stand-in.js';
import { type Need, need, scopeOf } from '../../cluster/state/state.js';
import { COVERAGE_KINDS } from '../../cluster/store/budget-coverage.js';
import { unique } from '../../core/base/collections.js';
import type { AnyObject } from '../../core/kube/identity.js';
import { namesKind, normalizeKind } from '../../core/kube/kinds.js';
import { ROLLING_KINDS, WORKLOAD_KINDS } from '../../core/kube/workloads.js';
import { fixedNamespacesOf, usesNamespaceLabels } from './match.js';
import type { Policy } from './policy.js';

/** The kinds whose objects a policy selects. */
export function subjectNeedsOf({ match = {}, defaultKinds = [], runningPods, allowOwners = [] }: Policy): Need[] {
  return unique([...(match.kinds ?? defaultKinds).map(normalizeKind), ...(runningPods ? ['Pod'] : [])]).map((kind) => ({
    ...need(kind, fixedNamespacesOf(match)),
    onlyUncontrolled: kind === 'Pod' && !runningPods && allowOwners.length === 0,
  }));
}

export function subjectKindsOf(policy: Policy): string[] {
  return subjectNeedsOf(policy).map(({ kind }) => kind);
}

/** The kinds that a policy looks up. */
export function lookupNeedsOf({ match = {}, reads = [], runningPods }: Policy): Need[] {
  const declared = reads.map((read) =>
    typeof read === 'string'
      ? need(read)
      : need(read.kind, read.sameNamespaces ? fixedNamespacesOf(match) : undefined, read.optional),
  );
  const workloads = runningPods ? ROLLING_KINDS.map((kind) => need(kind, fixedNamespacesOf(match), true)) : [];
  return [...declared, ...workloads, ...(usesNamespaceLabels(match) ? [need('Namespace')] : [])];
}

/**
 * The operators in whose resources a workload policy makes its changes. An operator that the policy names in `kinds` or
 * `allowOwners` is left out: the policy then edits its resource, or its workloads, directly.
 */
export function operatorsReachedBy(policy: Policy): Operator[] {
  const kinds = policy.correct ? subjectKindsOf(policy) : [];
  return withKnownOperators(policy.operators).filter(
    ({ kind, components }) =>
      components.some(({ children }) => kinds.includes(standInKindOf(children))) &&
      ![...kinds, ...(policy.allowOwners ?? [])].some((written) => namesKind(written, kind)),
  );
}

/** The kinds that the policy's own code may read: those it selects and those it looks up. */
export function needsOf(policy: Policy): Need[] {
  return [...subjectNeedsOf(policy), ...lookupNeedsOf(policy)];
}

/** What trueup reads on a policy's behalf, such as operators' resources. */
export function companionNeedsOf(policy: Policy): Need[] {
  const namespaces = fixedNamespacesOf(policy.match ?? {});
  const kinds = policy.correct ? subjectKindsOf(policy) : [];
  const all = withKnownOperators(policy.operators);
  const reached = operatorsReachedBy(policy);
  // A policy on claims may need any operator's resource, since a claim's size may be set there.
  const operators =
    kinds.includes('PersistentVolumeClaim') && policy.keepsPlacement
      ? all
      : all.filter((one) => reached.includes(one) || kinds.includes(one.kind));
  const mayMovePods =
    !policy.keepsPlacement &&
    (operators.length > 0 || kinds.some((kind) => (WORKLOAD_KINDS as readonly string[]).includes(kind)));
  const optional = (kind: string) => need(kind, namespaces, true);
  return [
    ...operators.map(({ kind }) => optional(kind)),
    ...childNeedsOf(operators, namespaces),
    // Stakater Reloader may restart workloads when a ConfigMap changes.
    ...(kinds.includes('ConfigMap') ? ROLLING_KINDS.map(optional) : []),
    // After pods have moved, `trueup pvcs` can then compare the snapshot's claims with the cluster's.
    ...(mayMovePods ? [optional('PersistentVolumeClaim')] : []),
    ...coverageNeedsOf(policy),
  ];
}

/** A budget is judged by the pods that it covers. */
function coverageNeedsOf(policy: Policy): Need[] {
  const scope = scopeOf(needsOf(policy), 'PodDisruptionBudget');
  if (!scope) return [];
  return COVERAGE_KINDS.map((kind) => ({ ...need(kind, scope.namespaces, true), onlyUncontrolled: kind === 'Job' }));
}

/** The workloads and pods that some operators make. */
export function childNeedsOf(operators: readonly Operator[], namespaces?: readonly string[]): Need[] {
  return ['StatefulSet', 'Deployment', 'Pod'].flatMap((kind): Need[] => {
    const makers = operators.filter(({ components }) => components.some(({ children }) => children.kind === kind));
    const wants = (object: AnyObject) => makers.some((operator) => looksLikeChild(object, operator));
    return makers.length > 0
      ? [{ ...need(kind, namespaces, true), onlyOf: { kinds: makers.map((one) => one.kind), wants } }]
      : [];
  });
}
