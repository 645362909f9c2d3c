import {
  type Cluster,
  type DeepReadonly,
  defineRule,
  isKind,
  type PersistentVolume,
  type PersistentVolumeClaim,
  type PolicyOptions,
  type Reporter,
} from '../api.js';
import { TIDB_KINDS, tidbObjection } from './tidb.js';

type Claim = DeepReadonly<PersistentVolumeClaim>;
type Volume = DeepReadonly<PersistentVolume>;

export type ReclaimPolicy = 'Retain' | 'Delete' | 'Recycle';

export interface ReclaimPolicyOptions extends PolicyOptions {
  /** cdk8s-plus's `PersistentVolumeReclaimPolicy` fits. Anything but `Retain` needs `allowDelete`. */
  readonly policy: ReclaimPolicy;
}

export const reclaimPolicy = defineRule<ReclaimPolicyOptions, PersistentVolumeClaim | PersistentVolume>({
  name: 'reclaimPolicy',
  description: 'Sets the reclaim policy of the volume behind each selected claim.',
  kinds: ['PersistentVolumeClaim', 'PersistentVolume'],
  options: { policy: { enum: ['Retain', 'Delete', 'Recycle'], description: 'Anything but Retain needs allowDelete.' } },
  required: ['policy'],
  behaviour: ({ policy }) => ({
    defaultKinds: ['PersistentVolumeClaim'],
    reads: [
      'PersistentVolume',
      { kind: 'PersistentVolumeClaim', sameNamespaces: true, optional: true },
      ...TIDB_KINDS.map((kind) => ({ kind, sameNamespaces: true, optional: true })),
    ],
    correct(subject, cluster, context) {
      const isVolume = isKind(subject, 'PersistentVolume');
      const claim = isVolume ? cluster.claimOf(subject) : subject;
      const volume = isVolume ? subject : boundVolumeOf(subject, cluster, context);
      if (!volume) return;
      const objection = claim && tidbObjection(claim, volume.spec.persistentVolumeReclaimPolicy, policy, cluster);
      if (objection) context.hold(objection, volume);
      context.edit<PersistentVolume>(volume).spec.persistentVolumeReclaimPolicy = policy;
    },
  }),
});

/** The volume that a claim is bound to. If there is none, this reports why. */
export function boundVolumeOf(claim: Claim, cluster: Cluster, context: Reporter): Volume | undefined {
  const volume = cluster.volumeOf(claim);
  const name = claim.spec.volumeName;
  if (volume) return volume;
  if (!name) context.report('The claim is not bound, so it has no volume to correct yet.', claim);
  else if (!cluster.get('PersistentVolume', name)) context.report(`Its volume ${name} is not in the state.`, claim);
  else context.report(`Its volume ${name} belongs to another claim, and is left alone.`, claim);
  return undefined;
}
