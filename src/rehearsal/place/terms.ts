import type { PodSketch } from '../../cluster/sketches/pod.js';
import { getOrCreate, perObject, unique } from '../../core/base/collections.js';
import { type DeepReadonly, own } from '../../core/base/json.js';
import { type Requirement, requirementsOf } from '../../core/kube/selector.js';
import type { LabelSelector } from '../../core/kube/types.js';
import type { PodSelector } from '../indexes.js';
import type { Scene } from '../scene.js';

export interface AffinityTerm extends PodSelector {
  readonly topologyKey: string;
}

interface Selecting {
  readonly labelSelector?: DeepReadonly<LabelSelector>;
  readonly matchLabelKeys?: readonly string[];
  readonly mismatchLabelKeys?: readonly string[];
}

const NO_POD: Requirement = { key: '', operator: 'In', values: [] };
const NO_TERMS: readonly AffinityTerm[] = [];

type TermsByPod = Map<PodSketch, AffinityTerm[]>;
const knownTerms = perObject<Scene, Record<'podAffinity' | 'podAntiAffinity', TermsByPod>>(() => ({
  podAffinity: new Map(),
  podAntiAffinity: new Map(),
}));

/** A pod's required terms of affinity or anti-affinity. */
export function termsOf(
  pod: PodSketch,
  type: 'podAffinity' | 'podAntiAffinity',
  scene: Scene,
): readonly AffinityTerm[] {
  const terms = pod.affinity?.[type]?.requiredDuringSchedulingIgnoredDuringExecution;
  if (!terms) return NO_TERMS;
  return getOrCreate(knownTerms(scene)[type], pod, () =>
    terms.map((term) => {
      const { namespaces = [], namespaceSelector, topologyKey } = term;
      const requirements = requirementsFor(term, pod);
      if (!namespaceSelector)
        return { namespaces: namespaces.length > 0 ? unique(namespaces) : [pod.namespace], requirements, topologyKey };
      if (requirementsOf(namespaceSelector).length === 0) return { requirements, topologyKey };
      return {
        namespaces: unique([...namespaces, ...scene.namespacesFitting(namespaceSelector)]),
        requirements,
        topologyKey,
      };
    }),
  );
}

/** What a term or a spread constraint asks of other pods. Without a selector it fits none. */
export function requirementsFor(
  { labelSelector, matchLabelKeys, mismatchLabelKeys }: Selecting,
  { labels }: PodSketch,
): Requirement[] {
  if (!labelSelector) return [NO_POD];
  const ofOwn = (keys: readonly string[] | undefined, operator: string) =>
    (keys ?? []).flatMap((key) => {
      const value = own(labels, key) as string | undefined;
      return value === undefined ? [] : { key, operator, values: [value] };
    });
  const requirements = requirementsOf(labelSelector);
  return matchLabelKeys || mismatchLabelKeys
    ? [...requirements, ...ofOwn(matchLabelKeys, 'In'), ...ofOwn(mismatchLabelKeys, 'NotIn')]
    : requirements;
}
