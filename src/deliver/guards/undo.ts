import type { Operated } from '../../cluster/store/operated.js';
import { type VersionMove, versionMoves } from '../../cluster/store/version-moves.js';
import type { AnyObject } from '../../core/kube/identity.js';
import { isKind } from '../../core/kube/identity.js';
import { parseQuantity } from '../../core/kube/quantity.js';
import { walk } from '../../core/yaml/location.js';
import type { Slot } from '../../memory/memory.js';
import { placeOf, reversed, tolerationOf } from '../../memory/reversals.js';

// trueup has no schema for custom resources, so dangerous fields are known by the names that operators give them.
const KEEPS_DATA = /delet|retain|retention|reclaim|preserve|terminationPolicy/i;
const VOLUME_SIZE = /^(storage|size)$|(Storage|Size)$/;
const MEMBER_COUNT = /^(replicas|instances|numberOfInstances|count|members|shards)$/;

/** Why the old value of a field must not be written back, if it must not. */
export function harmOfUndoing(slot: Slot, object: AnyObject): string | undefined {
  const { from, to } = slot;
  if (tolerationOf(slot)) return isKind(object, 'Pod') ? 'a pod cannot lose a toleration' : undefined;
  const place = placeOf(slot);
  const keys = place.includes('metadata') ? [] : place.filter((step) => typeof step === 'string');
  const inner = [...walk(to)].map(([location, value]) => ({ key: String(location.at(-1) ?? place.at(-1)), value }));
  const isFalling = !((parseQuantity(from) ?? -1) >= (parseQuantity(to) ?? 0));
  const isAmount = (pattern: RegExp) =>
    keys.length > 0 && isFalling && inner.some(({ key, value }) => pattern.test(key) && typeof value !== 'object');

  const keepsData = keys.some((key) => KEEPS_DATA.test(key)) || inner.some(({ value }) => value === 'Retain');
  if (keepsData && from !== 'Retain') return 'an undo never lets data be deleted';
  if (isAmount(VOLUME_SIZE)) return 'a volume cannot shrink';
  return isAmount(MEMBER_COUNT) ? 'the members that would go may take their data with them' : undefined;
}

/**
 * The downgrade that undoing a field would be. It compares the record's two values and ignores the live one, since a
 * stale state may not show the newer version that the database has already run.
 */
export function downgradeOfUndoing(slot: Slot, object: AnyObject, operated?: Operated): VersionMove | undefined {
  if (tolerationOf(slot) || slot.to === undefined) return undefined;
  const corrected = reversed(object, { ...slot, from: slot.to });
  return versionMoves(corrected, reversed(corrected, slot), operated).find(({ order }) => order === 'older');
}
