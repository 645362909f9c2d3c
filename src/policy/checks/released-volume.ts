import { defineCheck } from '../api.js';

export const releasedVolume = defineCheck({
  name: 'released-volume',
  title: 'Volumes whose claims are gone',
  harm: 'other',
  fix: 'Bind it again or delete it.',
  kind: 'PersistentVolume',
  inspect({ spec, status }, _cluster, { report }) {
    if (status?.phase !== 'Released' && status?.phase !== 'Failed') return;
    const cause = `The volume is ${status.phase}: its claim ${spec.claimRef?.namespace}/${spec.claimRef?.name} is gone.`;
    if (spec.persistentVolumeReclaimPolicy === 'Retain') return report(cause);
    report(cause, { harm: 'loses-data', fix: 'Its data is about to be deleted. To keep that, set it to Retain now.' });
  },
});
