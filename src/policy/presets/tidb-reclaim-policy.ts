import { type Cluster, defineRule, kindOf, type PersistentVolume, type PolicyOptions } from '../api.js';
import { boundVolumeOf, type ReclaimPolicy } from '../rules/reclaim-policy.js';
import { enforces, INSTANCE, instancesOf, reclaims, TIDB_KINDS, type TidbResource, tidbKindOf } from '../rules/tidb.js';

export interface TidbReclaimPolicyOptions extends PolicyOptions {
  /** Also written to the operator's resource. @default each resource's own `spec.pvReclaimPolicy` */
  readonly policy?: ReclaimPolicy;
}

export const tidbReclaimPolicy = defineRule<TidbReclaimPolicyOptions, TidbResource>({
  name: 'tidbReclaimPolicy',
  description: "Gives the volumes of each selected resource of TiDB Operator v1 that resource's reclaim policy.",
  kinds: TIDB_KINDS,
  options: {
    policy: { enum: ['Retain', 'Delete', 'Recycle'], description: "Also written to the operator's resource." },
  },
  behaviour: ({ policy, allowDelete }) => ({
    reads: ['PersistentVolume', { kind: 'PersistentVolumeClaim', sameNamespaces: true }],
    correct(tidb, cluster, context) {
      if (policy && policy !== (tidb.spec.pvReclaimPolicy ?? 'Retain')) {
        tidb.spec.pvReclaimPolicy = policy;
        if (policy !== 'Retain' && !allowDelete) {
          context.hold(
            `The operator would set its volumes to ${policy}. If you mean that, add allowDelete: true to the policy.`,
          );
        }
      }
      for (const claim of claimsOf(tidb, cluster)) {
        const volume = boundVolumeOf(claim, cluster, context);
        if (volume)
          context.edit<PersistentVolume>(volume).spec.persistentVolumeReclaimPolicy =
            tidb.spec.pvReclaimPolicy ?? 'Retain';
      }
    },
  }),
});

/** A resource's claims: those whose instance label is its name, and those with another value that it hands down. */
function claimsOf(tidb: TidbResource, cluster: Cluster) {
  const { name, namespace } = tidb.metadata;
  return [...new Set([name, ...instancesOf(tidb)])].flatMap((instance) => {
    // If another resource is named like this label, the operator applies that resource's reclaim policy to the claims.
    const namesake = instance === name ? undefined : cluster.get<TidbResource>(kindOf(tidb), instance, namespace);
    return cluster
      .list('PersistentVolumeClaim', { namespace, labels: { [INSTANCE]: instance } })
      .filter((claim) => tidbKindOf(claim) === kindOf(tidb) && !reclaims(tidb, claim))
      .filter((claim) => !namesake || !enforces(namesake, claim));
  });
}
