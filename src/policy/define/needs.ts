import { withKnownOperators } from '../../cluster/operators/catalog.js';
import { looksLikeChild } from '../../cluster/operators/components.js';
import type { Operator } from '../../cluster/operators/operator.js';
import { standInKindOf } from '../../cluster/operators/stand-in.js';
import { type Need, need } from '../../cluster/state/state.js';
import { unique } from '../../core/base/collections.js';
import type { AnyObject } from '../../core/kube/identity.js';
import { namesKind, normalizeKind } from '../../core/kube/kinds.js';
import { ROLLING_KINDS, WORKLOAD_KINDS } from '../../core/kube/workloads.js';
import { fixedNamespacesOf, usesNamespaceLabels } from './match.js';
import type { Policy } from './policy.js';

/** What tells whether a pod fits a node. */
export const PLACEMENT_KINDS = ['Node', 'PersistentVolumeClaim', 'PersistentVolume'];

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

/** The operators whose resources a workload policy is taken to. With `allowOwners` it corrects their children instead. */
export function operatorsReachedBy(policy: Policy): Operator[] {
  const kinds = policy.correct ? subjectKindsOf(policy) : [];
  return withKnownOperators(policy.operators).filter(
    ({ kind, components }) =>
      components.some(({ children }) => kinds.includes(standInKindOf(children))) &&
      ![...kinds, ...(policy.allowOwners ?? [])].some((written) => namesKind(written, kind)),
  );
}

/** What the policy itself may look at. */
export function needsOf(policy: Policy): Need[] {
  return [...subjectNeedsOf(policy), ...lookupNeedsOf(policy)];
}

/** What the engine reads to take a policy to operators, and to check where its pods would run. */
export function companionNeedsOf(policy: Policy): Need[] {
  const namespaces = fixedNamespacesOf(policy.match ?? {});
  const kinds = policy.correct ? subjectKindsOf(policy) : [];
  const all = withKnownOperators(policy.operators);
  const reached = operatorsReachedBy(policy);
  // A claim may have its size in an operator's resource.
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
    // Reloader may restart these.
    ...(kinds.includes('ConfigMap') ? ROLLING_KINDS.map(optional) : []),
    ...(mayMovePods ? PLACEMENT_KINDS.map(optional) : []),
  ];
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
