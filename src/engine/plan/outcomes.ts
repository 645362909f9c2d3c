import { formatPath } from '../../core/kube/field-path.js';
import { idOf } from '../../core/kube/identity.js';
import { type Change, touches } from '../../core/plan/change.js';
import type { Hold } from '../../core/plan/plan.js';
import type { Refusal } from '../../deliver/delivery.js';
import { deliveryTo } from '../../deliver/delivery.js';
import type { Stop } from '../../deliver/stops.js';
import type { Target } from '../../deliver/target.js';
import { ownPartOf } from '../../deliver/undo/undo.js';
import type { Intent } from '../../policy/evaluate/intent.js';
import { changesOf } from '../../policy/evaluate/merge.js';
import type { Settled } from '../settle.js';

/** What becomes of one intent. `missing` is what it wants of the live object and does not get. */
export type Outcome = { readonly intent: Intent } & (
  | { readonly type: 'complies' | 'delivered' }
  | (Stop & { readonly missing: readonly Change[] })
);

/**
 * Nothing is dropped in silence: whatever an intent wants and the live object lacks is delivered, or is in `missing`.
 */
export function outcomeOf(intent: Intent, target: Target, { attempts, stops, driftOf }: Settled): Outcome {
  const delivery = deliveryTo(target, attempts);
  const stop = stops.onIntent(intent, target);
  if (stop && intent.unplaced)
    return {
      intent,
      ...stop,
      missing: intent.unplaced.map((difference) => ({ ...difference, policies: [intent.policy.name] })),
    };
  const wanted = ownPartOf(changesOf(intent, target.standing.baseline), intent, target, delivery?.committedAsBuilt);
  const isPlain = !stop && wanted.every(({ path }) => touches(delivery?.changes ?? [], path));
  // Another policy, or an earlier run, may give what this one wants, or take away the need for it.
  const remaining = isPlain ? [] : delivery && wanted.length > 0 ? intent.differencesFrom(delivery.desired) : wanted;
  const missing = wanted.filter(({ path }) => touches(remaining, path));
  if (missing.length > 0 && stop) return { intent, ...stop, missing };
  const undelivered = missing.filter(({ path }) => !touches(delivery?.changes ?? [], path));
  if (undelivered.length > 0)
    return {
      intent,
      type: 'held',
      hold: explained(undelivered, target, driftOf?.(target, intent)),
      missing: undelivered,
    };

  // Report a conflict between policies, or a held change that only Git lacks, even if the live object complies.
  if (stop?.type === 'held' && stop.isBlamed && (stop.hold.reason === 'conflict' || stop.hold.changes))
    return {
      intent,
      ...stop,
      missing: stop.hold.changes?.filter(({ policies }) => policies.includes(intent.policy.name)) ?? [],
    };
  return { intent, type: wanted.length > 0 ? 'delivered' : 'complies' };
}

/** A change that no gate has stopped and no route accounts for has been lost by trueup, and must not pass for drift. */
function explained(missing: readonly Change[], { live }: Target, drift: Refusal | undefined): Hold {
  const lost = missing.find(({ path }) => !touches(drift?.changes ?? [], path));
  if (drift && !lost) return drift;
  throw new Error(
    `${idOf(live)}: the change of ${formatPath(lost?.path ?? [])} by ${lost?.policies} is neither delivered nor held`,
  );
}
