import { type AnyObject, type Cluster, type DeepReadonly, type StatefulSet, splitOrdinal } from '../api.js';

/**
 * The StatefulSets whose claim templates give a claim's name, `template-statefulset-ordinal`. Both names may have
 * dashes of their own, so each dash is tried as the one between them.
 */
export function* templateOwnersOf({ metadata }: AnyObject, cluster: Cluster): Generator<DeepReadonly<StatefulSet>> {
  const prefix = splitOrdinal(metadata.name)?.prefix ?? '';
  for (const { index } of prefix.matchAll(/-/g)) {
    const [template, name] = [prefix.slice(0, index), prefix.slice(index + 1)];
    const owner = cluster.get('StatefulSet', name, metadata.namespace);
    if (owner?.spec.volumeClaimTemplates?.some((one) => one.metadata?.name === template)) yield owner;
  }
}
