import { type Change, touches } from '../../core/plan/change.js';
import type { Hold } from '../../core/plan/plan.js';
import type { Delivery } from '../../deliver/delivery.js';
import type { Stop, Stops } from '../../deliver/stops.js';
import type { Target } from '../../deliver/target.js';
import { ownPartOf } from '../../deliver/undo/undo.js';
import type { Intent } from '../../policy/evaluate/intent.js';
import { changesOf } from '../../policy/evaluate/merge.js';

/** What becomes of one intent. `missing` is what it wants of the live object and does not get. */
export type Outcome = { readonly intent: Intent } & (
  | { readonly type: 'complies' | 'delivered' }
  | (Stop & { readonly missing: readonly Change[] })
);

const DRIFTED: Hold = {
  reason: 'drifted',
  message:
    'Git has nothing to correct, and no sync is on its way, so a webhook, a controller or a person has set the live value. Change it there.',
};

/**
 * Nothing is dropped in silence: whatever an intent wants and the live object lacks is delivered, or is in `missing`.
 */
export function outcomeOf(intent: Intent, target: Target, stops: Stops, delivery: Delivery | undefined): Outcome {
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
  if (missing.length > 0) return { intent, ...(stop ?? { type: 'held', hold: DRIFTED }), missing };

  // Report a conflict between policies, or a held change that only Git lacks, even if the live object complies.
  if (stop?.type === 'held' && stop.isBlamed && (stop.hold.reason === 'conflict' || stop.hold.changes))
    return {
      intent,
      ...stop,
      missing: stop.hold.changes?.filter(({ policies }) => policies.includes(intent.policy.name)) ?? [],
    };
  return { intent, type: wanted.length > 0 ? 'delivered' : 'complies' };
}
