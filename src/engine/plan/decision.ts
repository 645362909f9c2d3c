import { sortBy } from '../../core/base/collections.js';
import { idOf } from '../../core/kube/identity.js';
import type { Delivery } from '../../deliver/delivery.js';
import { deliveryTo } from '../../deliver/delivery.js';
import type { Stop, Stoppable } from '../../deliver/stops.js';
import type { Target } from '../../deliver/target.js';
import type { Intent } from '../../policy/evaluate/intent.js';
import type { ObjectUpdate } from '../../rehearsal/scene.js';
import { freshRestartersOf } from '../gates/restarts.js';
import type { Settled } from '../settle.js';
import type { Survey } from '../survey.js';
import type { Outcome } from './outcomes.js';
import { outcomeOf } from './outcomes.js';

/** What becomes of one object. */
export interface Decision {
  readonly target: Target;
  readonly delivery?: Delivery;
  readonly outcomes: readonly Outcome[];
  /** A stop on the object as a whole, and not on one intent. */
  readonly stop?: Stop;
  isStopped(intent: Intent): boolean;
  /** The intents, or the whole target, that `--no-restarts` would leave out. */
  restarters(): Stoppable[];
}

export function decisionsOf({ targets }: Survey, settled: Settled): Decision[] {
  const { attempts, stops } = settled;
  return sortBy(targets, ({ live }) => idOf(live)).map((target) => {
    const delivery = deliveryTo(target, attempts);
    return {
      target,
      delivery,
      stop: stops.on(target),
      isStopped: (intent) => Boolean(stops.onIntent(intent, target)),
      restarters: () => freshRestartersOf(target, delivery, stops),
      outcomes: target.intents.map((intent) => outcomeOf(intent, target, settled)),
    };
  });
}

/** What a decision changes in the cluster, for `flatMap`. */
export function updateOf({ target: { standing }, delivery }: Decision): ObjectUpdate | [] {
  if (!delivery || delivery.changes.length === 0) return [];
  return { before: standing.isNew ? undefined : standing.baseline, after: delivery.desired };
}
