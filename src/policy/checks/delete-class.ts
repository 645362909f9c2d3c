import { controllerOf, defineCheck } from '../api.js';

export const deleteClass = defineCheck({
  name: 'delete-class',
  title: 'Storage classes that make Delete volumes',
  harm: 'loses-data',
  fix: 'Its reclaim policy cannot change, so make the class again with reclaimPolicy: Retain. That touches no volume.',
  kind: 'PersistentVolumeClaim',
  reads: ['StorageClass'],
  inspect(claim, cluster, { report }) {
    const storageClass = cluster.get('StorageClass', claim.spec.storageClassName ?? '');
    if (!storageClass || storageClass.provisioner === 'kubernetes.io/no-provisioner') return;
    if ((storageClass.reclaimPolicy ?? 'Delete') === 'Delete' && controllerOf(claim)?.kind !== 'Pod')
      report('It makes Delete volumes, so each new one starts unprotected.', { at: storageClass });
  },
});
