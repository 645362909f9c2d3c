import type { AnyObject, Cluster, CustomResource, DeepReadonly } from '../api.js';

/** Any resource of TiDB Operator v1 that has volumes. */
export type TidbResource = CustomResource<{
  pvReclaimPolicy?: string;
  enablePVReclaim?: boolean;
  persistent?: boolean;
  shards?: number;
}>;
type Resource = DeepReadonly<TidbResource>;

export const INSTANCE = 'app.kubernetes.io/instance';

/** The labels by which TiDB Operator selects each kind's claims. Without `components`, any component fits. */
const CLAIMS: readonly { kind: string; name: string; components?: readonly string[] }[] = [
  { kind: 'TidbCluster.pingcap.com', name: 'tidb-cluster', components: ['pd', 'tidb', 'tikv', 'tiflash', 'pump'] },
  { kind: 'DMCluster.pingcap.com', name: 'dm-cluster' },
  { kind: 'TidbMonitor.pingcap.com', name: 'tidb-cluster', components: ['monitor'] },
  { kind: 'TidbNGMonitoring.pingcap.com', name: 'tidb-ng-monitoring' },
  { kind: 'TidbDashboard.pingcap.com', name: 'tidb-dashboard' },
];

export const TIDB_KINDS = CLAIMS.map(({ kind }) => kind);

/** The kind of TiDB resource that a claim belongs to by its labels. Undefined if it is not TiDB Operator's. */
export function tidbKindOf({ metadata: { labels = {} } }: AnyObject): string | undefined {
  if (labels['app.kubernetes.io/managed-by'] !== 'tidb-operator') return undefined;
  const [name, component = ''] = [labels['app.kubernetes.io/name'], labels['app.kubernetes.io/component']];
  return CLAIMS.find((claims) => claims.name === name && (claims.components?.includes(component) ?? true))?.kind;
}

/** The values of the instance label on the claims that a resource makes. */
export function instancesOf({ kind, metadata: { name, labels }, spec }: Resource): string[] {
  if (kind === 'TidbCluster') return [labels?.[INSTANCE] ?? name];
  const shards = kind === 'TidbMonitor' ? Math.max(spec.shards ?? 1, 1) : 1;
  return Array.from({ length: shards }, (_, shard) => (shard === 0 ? name : `${name}-shard-${shard}`));
}

/**
 * Whether the operator keeps this claim's volume at the resource's reclaim policy. It selects claims by the resource's
 * name, even if the resource gives its claims another instance label.
 */
export function enforces({ kind, metadata, spec }: Resource, claim: AnyObject): boolean {
  return metadata.name === claim.metadata.labels?.[INSTANCE] && (kind !== 'TidbMonitor' || spec.persistent === true);
}

/** Whether the operator is about to delete this claim, and sets its volume to Delete on purpose. */
export function reclaims(resource: Resource, { metadata }: AnyObject): boolean {
  return (
    instancesOf(resource).includes(metadata.labels?.[INSTANCE] ?? '') &&
    Boolean(resource.spec.enablePVReclaim && metadata.annotations?.['tidb.pingcap.com/pvc-defer-deleting'])
  );
}

/** Why TiDB Operator would not let the volume of a claim go from its present reclaim policy to the wanted one. */
export function tidbObjection(claim: AnyObject, present: string | undefined, wanted: string, cluster: Cluster) {
  const kind = tidbKindOf(claim);
  if (!kind) return undefined;
  const { namespace, labels = {} } = claim.metadata;
  const setBack = (owner: string) =>
    `TiDB Operator would set it back. Set spec.pvReclaimPolicy of ${owner} to ${wanted}; the tidbReclaimPolicy preset can.`;

  if (!cluster.knows(kind)) {
    // TiDB Operator v2 adds this label to v1's. It has none of v1's kinds, and leaves reclaim policies alone.
    const isVersion2 = labels['pingcap.com/managed-by'] === 'tidb-operator';
    // The resource was not read, so assume that the operator wants the reclaim policy that the volume has now.
    return isVersion2 || present === wanted ? undefined : setBack(`its ${kind.split('.')[0]}`);
  }
  const resources = cluster.list<TidbResource>(kind, { namespace });
  const reclaimer = resources.find((resource) => reclaims(resource, claim));
  if (reclaimer) {
    return `TiDB Operator is reclaiming it after a scale-in. Turn off spec.enablePVReclaim of ${reclaimer.kind} ${reclaimer.metadata.name} to keep such volumes.`;
  }
  const enforcer = resources.find((resource) => enforces(resource, claim));
  if (!enforcer || (enforcer.spec.pvReclaimPolicy ?? 'Retain') === wanted) return undefined;
  return setBack(`${enforcer.kind} ${enforcer.metadata.name}`);
}
