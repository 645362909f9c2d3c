import { defineCheck } from '../api.js';

export const unusedVolume = defineCheck({
  name: 'unused-volume',
  title: 'Volumes that no claim has',
  harm: 'other',
  fix: 'Give it the claim that it is meant for or, if its data is no longer needed, delete it.',
  kind: 'PersistentVolume',
  inspect({ spec: { claimRef, local }, status }, _cluster, { report }) {
    if (status?.phase === 'Pending') report('The volume is Pending, so no claim can have it.');
    if (status?.phase !== 'Available') return;
    if (claimRef) report(`The volume is Available, and waits for the claim ${claimRef.namespace}/${claimRef.name}.`);
    // The nodes' own disks are offered in advance, so some are always spare.
    else if (!local) report('The volume is Available, so any new claim that fits may get it, with its data.');
  },
});
