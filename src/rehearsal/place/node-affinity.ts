import type { PodSketch } from '../../cluster/sketches/pod.js';
import type { Labels } from '../../core/kube/labels.js';
import { type Requirement, satisfies } from '../../core/kube/selector.js';
import type { VolumeSketch } from '../scene.js';
import type { Filter, NodeCheck } from './filter.js';

export type NodeTerms = NonNullable<VolumeSketch['terms']>;

export const nodeAffinity: Filter = {
  reason: 'no-node',
  endsWith: 'room',
  fix: 'Add a node that it may run on, or widen its nodeSelector or node affinity.',
  prepare: checkNodeAffinity,
};

export function checkNodeAffinity(pod: PodSketch): NodeCheck | undefined {
  const [selector, terms] = [Object.entries(pod.nodeSelector ?? {}), nodeTermsOf(pod)];
  if (selector.length === 0 && !terms) return undefined;
  return (node) => {
    for (const [key, value] of selector)
      if (node.labels?.[key] !== value) return `lacks the label ${key}=${value} of its nodeSelector`;
    return terms && !fitsTerms(terms, node) ? 'does not fit its required node affinity' : undefined;
  };
}

export function nodeTermsOf({ affinity }: PodSketch): NodeTerms | undefined {
  return affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms;
}

/** The node that a pod has or names. Until it is placed, a DaemonSet's pod names it in its affinity. */
export function onlyNodeOf(pod: PodSketch): string | undefined {
  if (pod.node !== undefined) return pod.node;
  const terms = nodeTermsOf(pod);
  return terms?.length === 1
    ? terms[0]?.matchFields?.find(({ operator }) => operator === 'In')?.values?.[0]
    : undefined;
}

/** Whether a node fits any of the terms. As in Kubernetes, a term without conditions fits no node. */
export function fitsTerms(terms: NodeTerms, { name, labels }: { name: string; labels?: Labels }): boolean {
  return terms.some(
    ({ matchExpressions = [], matchFields = [] }) =>
      matchExpressions.length + matchFields.length > 0 &&
      satisfies(labels, matchExpressions as Requirement[]) &&
      (matchFields.length === 0 || satisfies({ 'metadata.name': name }, matchFields as Requirement[])),
  );
}

/** Some of the labels that every node must have which fits a pod and these volumes. They narrow the search. */
export function nodeRequirementsOf(pod: PodSketch, volumes: readonly VolumeSketch[] = []): Requirement[] {
  const requirements = Object.entries(pod.nodeSelector ?? {}).map(
    ([key, value]): Requirement => ({ key, operator: 'In', values: [value] }),
  );
  for (const terms of [nodeTermsOf(pod), ...volumes.map((volume) => volume.terms)])
    if (terms?.length === 1) requirements.push(...((terms[0]?.matchExpressions ?? []) as Requirement[]));
  return requirements;
}
