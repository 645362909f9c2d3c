import { overlaps } from '../../core/kube/field-path.js';
import { isKind } from '../../core/kube/identity.js';
import { isDnsName } from '../../core/kube/labels.js';
import type { PersistentVolume } from '../../core/kube/types.js';
import type { Change } from '../../core/plan/change.js';
import type { Proposal } from './proposal.js';

/**
 * The API server lets a volume's `claimRef` change. But Kubernetes rewrites that field when it binds the volume, and a
 * manifest that was applied again would take the volume away from its claim.
 */
export function binding({ path }: Change, { before, after, isNew }: Proposal): string | undefined {
  if (isNew || !isKind(before, 'PersistentVolume') || !overlaps(['spec', 'claimRef'], path)) return undefined;
  const reason =
    'Kubernetes writes spec.claimRef when it binds the volume, and a later sync of ours could take the volume from its claim.';
  const { phase } = before.status ?? {};
  if (phase !== 'Released' && phase !== 'Available') return `${reason} Leave it out of the policy.`;
  const { name, namespace } = (after as PersistentVolume).spec.claimRef ?? {};
  const names = [before.metadata.name, ...(name === undefined ? [] : [name, namespace ?? ''])];
  if (!names.every(isDnsName)) return `${reason} Leave it out of the policy.`;
  // The test fails the command if the volume has been bound meanwhile.
  const patch = [
    { op: 'test', path: '/status/phase', value: phase },
    name ? { op: 'add', path: '/spec/claimRef', value: { namespace, name } } : { op: 'remove', path: '/spec/claimRef' },
  ];
  const claim = name ? `the claim ${namespace}/${name}` : 'any claim that fits';
  return `${reason} To let ${claim} bind it, run this once: kubectl patch persistentvolume ${before.metadata.name} --type=json --patch='${JSON.stringify(patch)}'`;
}
