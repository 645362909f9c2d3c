import {
  type Cluster,
  type CorrectionContext,
  type DeepReadonly,
  defineRule,
  fieldsAt,
  isKind,
  type KubeObject,
  type PersistentVolumeClaim,
  type PolicyOptions,
  parseQuantity,
  type StatefulSet,
} from '../api.js';
import { templateOwnersOf } from './claim-templates.js';

export interface VolumeSizeOptions extends PolicyOptions {
  /** A quantity, such as `100Gi`. */
  readonly atLeast: string;
}

type Claim = DeepReadonly<PersistentVolumeClaim>;

const bytesOf = (quantity: unknown) => parseQuantity(quantity) ?? 0;
const requestOf = (claim: Claim) => claim.spec.resources?.requests?.storage;

export const volumeSize = defineRule<VolumeSizeOptions, PersistentVolumeClaim | StatefulSet>({
  name: 'volumeSize',
  description: 'Grows each selected claim, and the claims of each selected StatefulSet.',
  kinds: ['PersistentVolumeClaim', 'StatefulSet'],
  options: { atLeast: { type: 'string', description: 'A quantity, such as 100Gi.' } },
  required: ['atLeast'],
  // At least 1Mi, to catch a wrong unit: `100` is 100 bytes, and `100m` a tenth of a byte.
  validate: ({ atLeast }) =>
    bytesOf(atLeast) >= 2 ** 20 ? [] : [{ location: ['atLeast'], message: 'must be a size such as 100Gi' }],
  behaviour: ({ atLeast }) => ({
    keepsPlacement: true,
    reads: [
      'StorageClass',
      { kind: 'PersistentVolumeClaim', sameNamespaces: true },
      { kind: 'StatefulSet', sameNamespaces: true, optional: true },
    ],
    correct(subject, cluster, context) {
      const claims = isKind(subject, 'StatefulSet')
        ? cluster.claimsOf(subject)
        : [cluster.get('PersistentVolumeClaim', subject.metadata.name, subject.metadata.namespace)];
      for (const claim of claims) if (claim) grow(claim, atLeast, cluster, context);
    },
  }),
});

function grow(claim: Claim, atLeast: string, cluster: Cluster, context: CorrectionContext): void {
  const delay = delayOf(claim);
  if (delay) context.report(`Its resize to ${requestOf(claim)} has not finished: ${delay}.`, claim);
  const isSmall = bytesOf(requestOf(claim)) < bytesOf(atLeast);
  if (claim.status?.phase !== 'Bound') {
    if (isSmall) context.report('The claim is not bound, so it cannot grow yet.', claim);
    return;
  }
  const owner = cluster.sizeFieldOf(claim);
  const target = owner?.resource ?? claim;
  const [field] = fieldsAt(context.edit<KubeObject>(target), owner?.path ?? 'spec.resources.requests.storage');
  // A provisioner may have made the volume larger than it was asked to.
  const isLarge = bytesOf(claim.status.capacity?.storage) >= bytesOf(atLeast);
  const asked = owner && fieldsAt(owner.resource, owner.path)[0]?.get();
  if (owner && asked !== undefined && !isSmall && bytesOf(asked) < bytesOf(atLeast))
    context.report(
      `It has ${requestOf(claim)}, but ${owner.resource.kind} ${owner.resource.metadata.name} gives a new replica only ${asked}. Set ${owner.path} to ${requestOf(claim)}.`,
      claim,
    );
  if (!field || !isSmall || isLarge) return;
  if (owner && bytesOf(asked) >= bytesOf(atLeast))
    context.report(
      `${owner.operator} has not grown it yet, although ${owner.resource.kind} ${owner.resource.metadata.name} asks for that.`,
      claim,
    );
  if (bytesOf(field.get()) < bytesOf(atLeast)) field.set(atLeast);

  const { storageClassName = '' } = claim.spec;
  if (!cluster.get('StorageClass', storageClassName)?.allowVolumeExpansion)
    context.hold(
      `The StorageClass "${storageClassName}" of claim ${claim.metadata.name} does not say allowVolumeExpansion: true. Set that, if its driver can.`,
      target,
    );
  const [statefulSet] = owner ? [] : templateOwnersOf(claim, cluster);
  if (statefulSet)
    context.note(
      `Its StatefulSet's claim template cannot change, so a new replica starts small until the next run. To bring it into line without a restart: kubectl delete statefulset ${statefulSet.metadata.name} --namespace ${claim.metadata.namespace} --cascade=orphan, and deploy it again with storage: ${atLeast}.`,
      claim,
    );
}

/** Why a volume is smaller than its claim asks for. */
function delayOf(claim: Claim): string | undefined {
  const { phase, capacity, conditions = [], allocatedResourceStatuses } = claim.status ?? {};
  if (phase !== 'Bound' || capacity?.storage === undefined || bytesOf(capacity.storage) >= bytesOf(requestOf(claim)))
    return undefined;
  const types = conditions.filter(({ status }) => status === 'True').map(({ type }) => type);
  const failure = [allocatedResourceStatuses?.storage, ...types].find((state) =>
    /Error|Infeasible|Failed/.test(state ?? ''),
  );
  if (failure) return `it is stuck in ${failure}; see the claim's events`;
  if (types.includes('FileSystemResizePending'))
    return 'its file system grows once a pod mounts it, and some drivers need that pod restarted';
  return types.includes('Resizing') ? 'its driver is at work' : 'no driver has taken it up';
}
