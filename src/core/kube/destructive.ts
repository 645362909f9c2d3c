import type { FieldPath } from './field-path.js';

export const RECLAIM_POLICY: FieldPath = ['spec', 'persistentVolumeReclaimPolicy'];

/** Whether a field decides if a volume survives its claim's deletion, or a claim its StatefulSet's. */
export function guardsData([top, field]: FieldPath): boolean {
  return top === 'spec' && (field === RECLAIM_POLICY[1] || field === 'persistentVolumeClaimRetentionPolicy');
}

export function isDestructive(path: FieldPath, value: unknown): boolean {
  return guardsData(path) && (value === 'Delete' || value === 'Recycle');
}
