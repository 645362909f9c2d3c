import { defineCheck } from '../api.js';

export const unboundClaim = defineCheck({
  name: 'unbound-claim',
  title: 'Claims without a volume',
  harm: 'goes-down',
  fix: 'kubectl describe tells why.',
  kind: 'PersistentVolumeClaim',
  inspect({ metadata, spec, status }, cluster, { report }) {
    if (status?.phase === 'Lost') {
      const fix = 'Make the volume again for its disk, or restore a backup.';
      report(`The claim is Lost: its volume ${spec.volumeName} is gone or taken.`, { harm: 'loses-data', fix });
    }
    if (status?.phase !== 'Pending') return;
    const isUnasked =
      cluster.get('StorageClass', spec.storageClassName ?? '')?.volumeBindingMode === 'WaitForFirstConsumer' &&
      !metadata.annotations?.['volume.kubernetes.io/selected-node'];
    if (!isUnasked) report('The claim is Pending: it has no volume, and its pod cannot start.');
  },
});
