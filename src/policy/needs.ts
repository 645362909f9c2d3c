import { unique } from '../base/collections.js';
import { normalizeKind } from '../kube/kinds.js';
import { ROLLING_KINDS } from '../kube/workloads.js';
import { type Need, need } from '../state/state.js';
import { fixedNamespacesOf, usesNamespaceLabels } from './match.js';
import type { Policy } from './policy.js';

/** The kinds whose objects a policy selects. */
export function subjectNeedsOf({ match = {}, defaultKinds = [], runningPods, allowOwners = [] }: Policy): Need[] {
  return unique([...(match.kinds ?? defaultKinds).map(normalizeKind), ...(runningPods ? ['Pod'] : [])]).map((kind) => ({
    ...need(kind, fixedNamespacesOf(match)),
    onlyUncontrolled: kind === 'Pod' && !runningPods && allowOwners.length === 0,
  }));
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

export function needsOf(policy: Policy): Need[] {
  return [...subjectNeedsOf(policy), ...lookupNeedsOf(policy)];
}
