import type { AnyObject, Cluster, CustomResource, DeepReadonly } from '../api.js';

export const TIDB_CLUSTER = 'TidbCluster.pingcap.com';
export type TidbCluster = CustomResource<{ pvReclaimPolicy?: string; enablePVReclaim?: boolean }>;

const INSTANCE = 'app.kubernetes.io/instance';
const COMPONENTS = ['pd', 'tidb', 'tikv', 'tiflash', 'pump'];

export function instanceSelectorOf({ metadata }: AnyObject): Record<string, string> {
  return { [INSTANCE]: metadata.labels?.[INSTANCE] ?? metadata.name };
}

/** Whether TiDB Operator sets the reclaim policy of this claim's volume. */
export function isTidbClaim({ metadata }: AnyObject, tidb?: DeepReadonly<TidbCluster>): boolean {
  const { labels = {}, annotations = {} } = metadata;
  return (
    labels['app.kubernetes.io/name'] === 'tidb-cluster' &&
    labels['app.kubernetes.io/managed-by'] === 'tidb-operator' &&
    COMPONENTS.includes(labels['app.kubernetes.io/component'] ?? '') &&
    // The operator is about to delete these, and has set their volumes to Delete on purpose.
    !(tidb?.spec.enablePVReclaim && annotations['tidb.pingcap.com/pvc-defer-deleting'])
  );
}

export function tidbClusterOf({ metadata }: AnyObject, cluster: Cluster): DeepReadonly<TidbCluster> | undefined {
  return cluster
    .list<TidbCluster>(TIDB_CLUSTER, { namespace: metadata.namespace })
    .find((tidb) => instanceSelectorOf(tidb)[INSTANCE] === metadata.labels?.[INSTANCE]);
}
