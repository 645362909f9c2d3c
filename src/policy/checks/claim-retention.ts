import { defineCheck } from '../api.js';
import { KEEP_VOLUMES } from './remedies.js';

export const claimRetention = defineCheck({
  name: 'claim-retention',
  title: 'StatefulSets that delete their own data',
  harm: 'loses-data',
  fix: 'Set either to Retain.',
  remedy: KEEP_VOLUMES,
  kind: 'StatefulSet',
  reads: ['PersistentVolumeClaim', 'PersistentVolume'],
  inspect(statefulSet, cluster, { report }) {
    const retention = statefulSet.spec.persistentVolumeClaimRetentionPolicy;
    const triggers = (['whenDeleted', 'whenScaled'] as const).filter((trigger) => retention?.[trigger] === 'Delete');
    if (triggers.length === 0) return;
    const doomed = cluster
      .claimsOf(statefulSet)
      .filter((claim) => cluster.volumeOf(claim)?.spec.persistentVolumeReclaimPolicy === 'Delete');
    if (doomed.length === 0) return;
    report(
      `Its claim retention policy is Delete (${triggers.join(', ')}) and so is the reclaim policy of ${doomed.length} of its volumes: their data goes with the pods.`,
      { covers: doomed },
    );
  },
});
