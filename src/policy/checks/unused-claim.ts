import { type AnyObject, controllerOf, defineCheck, podTemplateOf, WORKLOAD_KINDS } from '../api.js';
import { templateOwnersOf } from '../rules/claim-templates.js';

export const unusedClaim = defineCheck({
  name: 'unused-claim',
  title: 'Claims that nothing uses',
  harm: 'other',
  fix: 'If its data is no longer needed, delete it.',
  kind: 'PersistentVolumeClaim',
  reads: ['Pod', 'StatefulSet'],
  inspect(claim, cluster, { report }) {
    const { name, namespace } = claim.metadata;
    if (claim.status?.phase !== 'Bound' || controllerOf(claim) || !templateOwnersOf(claim, cluster).next().done) return;
    const mounts = (user: AnyObject) =>
      podTemplateOf(user)?.spec.volumes?.some((volume) => volume.persistentVolumeClaim?.claimName === name);
    if (![...WORKLOAD_KINDS, 'Pod'].some((kind) => cluster.list(kind, { namespace }).some(mounts)))
      report('No pod or workload mounts it.');
  },
});
