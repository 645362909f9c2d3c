import { controllerOf, defineCheck } from '../api.js';
import { templateOwnersOf } from '../rules/claim-templates.js';

export const unusedClaim = defineCheck({
  name: 'unused-claim',
  title: 'Claims that nothing uses',
  harm: 'other',
  fix: 'If its data is no longer needed, delete it.',
  kind: 'PersistentVolumeClaim',
  reads: ['Pod', 'StatefulSet'],
  inspect(claim, cluster, { report }) {
    if (claim.status?.phase !== 'Bound' || controllerOf(claim) || !templateOwnersOf(claim, cluster).next().done) return;
    if (cluster.mountersOf(claim).length === 0) report('No pod or workload mounts it.');
  },
});
