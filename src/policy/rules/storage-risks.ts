import {
  type AnyObject,
  type CheckContext,
  type Cluster,
  defineRule,
  isKind,
  kindOf,
  type PersistentVolume,
  type PersistentVolumeClaim,
  type PolicyOptions,
  type StatefulSet,
} from '../api.js';
import { claimRetention } from '../checks/claim-retention.js';
import { deleteClass } from '../checks/delete-class.js';
import { leftOverClaim } from '../checks/left-over-claim.js';
import { releasedVolume } from '../checks/released-volume.js';
import { unboundClaim } from '../checks/unbound-claim.js';

const CHECKS = [unboundClaim, leftOverClaim, releasedVolume, claimRetention, deleteClass];

export const storageRisks = defineRule<PolicyOptions, PersistentVolumeClaim | PersistentVolume | StatefulSet>({
  name: 'storageRisks',
  description: 'Reports claims, volumes and StatefulSets whose data is at risk. It corrects nothing.',
  kinds: ['PersistentVolumeClaim', 'PersistentVolume', 'StatefulSet'],
  options: {},
  behaviour: () => ({
    reads: [
      'PersistentVolume',
      { kind: 'PersistentVolumeClaim', sameNamespaces: true },
      { kind: 'StatefulSet', sameNamespaces: true, optional: true },
      { kind: 'StorageClass', optional: true },
    ],
    check(object, cluster, context) {
      for (const check of CHECKS.filter(({ kind }) => kind === kindOf(object))) {
        check.inspect(object, cluster, {
          sees: (kind) => cluster.knows(kind),
          report(cause, { at, fix = check.fix } = {}) {
            if (check !== deleteClass || isWantedRetained(object, cluster, context))
              context.report(`${cause} ${fix}`, at);
          },
        });
      }
    },
  }),
});

/** Whether another policy would retain the claim's volume, if that had just been made. */
function isWantedRetained(claim: AnyObject, cluster: Cluster, context: CheckContext): boolean {
  const volume = isKind(claim, 'PersistentVolumeClaim') && cluster.volumeOf(claim);
  if (!volume) return false;
  const asProvisioned = { ...volume, spec: { ...volume.spec, persistentVolumeReclaimPolicy: 'Delete' } };
  return context.corrected(asProvisioned).spec.persistentVolumeReclaimPolicy === 'Retain';
}
