import { getOrCreate } from '../../core/base/collections.js';
import { selects } from '../indexes.js';
import type { SimulatedPod } from '../simulation.js';
import type { Filter } from './filter.js';
import { termsOf } from './terms.js';

/** For each topology key, the domains that have one of some pods, with that pod. */
type Domains = Map<string, Map<string | undefined, SimulatedPod>>;

function note(domains: Domains, topologyKey: string, pod: SimulatedPod): void {
  const domain = pod.node?.labels?.[topologyKey];
  if (domain !== undefined) getOrCreate(domains, topologyKey, () => new Map()).set(domain, pod);
}

export const podAffinity: Filter = {
  reason: 'pod-affinity',
  endsWith: 'either',
  fix: 'Make room beside the pods that it has to be near, or make its pod affinity preferred.',
  prepare(pod, simulation) {
    const terms = termsOf(pod, 'podAffinity', simulation.scene);
    const [first] = terms;
    if (!first) return undefined;
    const domains: Domains = new Map();
    // Only a pod that fits all the terms counts, for any of them.
    for (const other of simulation.crowdOf(first).pods)
      if (terms.every((term) => selects(term, other.sketch)))
        for (const { topologyKey } of terms) note(domains, topologyKey, other);
    // The first of some pods that are to be near each other may go anywhere.
    const isFirst = domains.size === 0 && terms.every((term) => selects(term, pod));
    return ({ labels }) => {
      const unmet = terms.find(({ topologyKey }) => {
        const domain = labels?.[topologyKey];
        return domain === undefined || !(isFirst || domains.get(topologyKey)?.has(domain));
      });
      return unmet && `has no pod in its ${unmet.topologyKey} that its pod affinity asks for`;
    };
  },
};

export const podAntiAffinity: Filter = {
  reason: 'pod-affinity',
  endsWith: 'either',
  fix: 'Add a node or a zone for it, or make the anti-affinity preferred.',
  prepare(pod, simulation) {
    const domains: Domains = new Map();
    for (const term of termsOf(pod, 'podAntiAffinity', simulation.scene))
      for (const other of simulation.crowdOf(term).pods) note(domains, term.topologyKey, other);
    for (const { topologyKey, pods } of simulation.aversions.fitting(pod))
      for (const other of pods) note(domains, topologyKey, other);
    if (domains.size === 0) return undefined;
    return ({ labels }) => {
      for (const [topologyKey, taken] of domains) {
        const other = taken.get(labels?.[topologyKey]);
        if (other) return `has pod ${other.sketch.name} in its ${topologyKey}, and anti-affinity keeps the two apart`;
      }
      return undefined;
    };
  },
};
