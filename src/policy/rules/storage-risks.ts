import {
  type CheckContext,
  type Cluster,
  type DeepReadonly,
  defineRule,
  isKind,
  type PersistentVolume,
  type PersistentVolumeClaim,
  type PolicyOptions,
  type StatefulSet,
  splitOrdinal,
} from '../api.js';
import { templateOwnersOf } from './claim-templates.js';

type Claim = DeepReadonly<PersistentVolumeClaim>;
type Volume = DeepReadonly<PersistentVolume>;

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
      if (isKind(object, 'StatefulSet')) return checkRetention(object, cluster, context);
      if (isKind(object, 'PersistentVolume')) return checkVolume(object, context);
      checkPhase(object, context);
      checkLeftBehind(object, cluster, context);
      checkStorageClass(object, cluster, context);
    },
  }),
});

function checkPhase({ status, spec }: Claim, context: CheckContext): void {
  if (status?.phase === 'Lost') context.report(`The claim is Lost: its volume ${spec.volumeName} is gone or taken.`);
  if (status?.phase === 'Pending') context.report('The claim is Pending: it has no volume, and its pod cannot start.');
}

function checkVolume({ status, spec }: Volume, context: CheckContext): void {
  if (status?.phase !== 'Released') return;
  const fate =
    spec.persistentVolumeReclaimPolicy === 'Retain' ? 'Bind it again or delete it' : 'Its data is about to be deleted';
  context.report(
    `The volume is Released: its claim ${spec.claimRef?.namespace}/${spec.claimRef?.name} is gone. ${fate}.`,
  );
}

function checkLeftBehind(claim: Claim, cluster: Cluster, context: CheckContext): void {
  const ordinal = splitOrdinal(claim.metadata.name)?.ordinal ?? 0;
  for (const owner of templateOwnersOf(claim, cluster)) {
    const position = ordinal - (owner.spec.ordinals?.start ?? 0);
    if (position >= 0 && position < (owner.spec.replicas ?? 1)) continue;
    context.report(
      `The claim was left behind by a scale-down of StatefulSet ${owner.metadata.name}. A scale-up will reuse its old data.`,
    );
  }
}

function checkStorageClass(claim: Claim, cluster: Cluster, context: CheckContext): void {
  const storageClass = cluster.get('StorageClass', claim.spec.storageClassName ?? '');
  const volume = cluster.volumeOf(claim);
  if (!storageClass || !volume || (storageClass.reclaimPolicy ?? 'Delete') !== 'Delete') return;
  const asProvisioned = { ...volume, spec: { ...volume.spec, persistentVolumeReclaimPolicy: 'Delete' } };
  if (context.corrected(asProvisioned).spec.persistentVolumeReclaimPolicy !== 'Retain') return;
  context.report(
    'It makes Delete volumes for claims that a policy wants retained, so each new one is unprotected until its pull request merges. Use a class with reclaimPolicy: Retain.',
    storageClass,
  );
}

function checkRetention(statefulSet: DeepReadonly<StatefulSet>, cluster: Cluster, context: CheckContext): void {
  const retention = statefulSet.spec.persistentVolumeClaimRetentionPolicy;
  const triggers = (['whenDeleted', 'whenScaled'] as const).filter((trigger) => retention?.[trigger] === 'Delete');
  if (triggers.length === 0) return;
  const doomed = cluster
    .claimsOf(statefulSet)
    .filter((claim) => cluster.volumeOf(claim)?.spec.persistentVolumeReclaimPolicy === 'Delete');
  if (doomed.length === 0) return;
  context.report(
    `Its claim retention policy is Delete (${triggers.join(', ')}) and so is the reclaim policy of ${doomed.length} of its volumes: their data goes with the pods. Set either to Retain.`,
  );
}
