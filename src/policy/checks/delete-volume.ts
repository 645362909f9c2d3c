import { controllerOf, defineCheck } from '../api.js';
import { KEEP_VOLUMES } from './remedies.js';

export const deleteVolume = defineCheck({
  name: 'delete-volume',
  title: 'Volumes that are erased with their claims',
  harm: 'loses-data',
  fix: "Set the volume's reclaim policy to Retain.",
  remedy: KEEP_VOLUMES,
  kind: 'PersistentVolumeClaim',
  reads: ['PersistentVolume'],
  follows: ['claim-retention'],
  inspect(claim, cluster, { report }) {
    // The claim of an ephemeral volume is meant to go with its pod.
    if (controllerOf(claim)?.kind === 'Pod') return;
    const policy = cluster.volumeOf(claim)?.spec.persistentVolumeReclaimPolicy ?? 'Retain';
    if (policy !== 'Retain') report(`Its volume has the reclaim policy ${policy}, so the data goes with the claim.`);
  },
});
