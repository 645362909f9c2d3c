import { defineRule, type PersistentVolume, type PolicyOptions } from '../api.js';
import { boundVolumeOf, type ReclaimPolicy } from '../rules/reclaim-policy.js';
import { instanceSelectorOf, isTidbClaim, TIDB_CLUSTER, type TidbCluster } from '../rules/tidb.js';

export interface TidbReclaimPolicyOptions extends PolicyOptions {
  /** Also written to the TidbCluster. @default each TidbCluster's own `spec.pvReclaimPolicy` */
  readonly policy?: ReclaimPolicy;
}

export const tidbReclaimPolicy = defineRule<TidbReclaimPolicyOptions, TidbCluster>({
  name: 'tidbReclaimPolicy',
  description: "Gives the volumes of each selected TidbCluster that cluster's reclaim policy.",
  kinds: [TIDB_CLUSTER],
  options: { policy: { enum: ['Retain', 'Delete', 'Recycle'], description: 'Also written to the TidbCluster.' } },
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
      const claims = cluster.list('PersistentVolumeClaim', {
        namespace: tidb.metadata.namespace,
        labels: instanceSelectorOf(tidb),
      });
      for (const claim of claims.filter((candidate) => isTidbClaim(candidate, tidb))) {
        const volume = boundVolumeOf(claim, cluster, context);
        if (volume)
          context.edit<PersistentVolume>(volume).spec.persistentVolumeReclaimPolicy =
            tidb.spec.pvReclaimPolicy ?? 'Retain';
      }
    },
  }),
});
