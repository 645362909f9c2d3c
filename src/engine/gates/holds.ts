import type { AnyObject } from '../../core/kube/identity.js';
import { isHold } from '../../core/plan/plan.js';
import { ownHoldReasonOf } from '../../deliver/correction.js';
import type { Attempts } from '../../deliver/delivery.js';
import { operatorHold } from '../../deliver/operator-holds.js';
import type { Stopped, Stops } from '../../deliver/stops.js';
import type { Target } from '../../deliver/target.js';
import type { Intent } from '../../policy/evaluate/intent.js';
import type { Exception } from '../../policy/settings/settings.js';

/** The stops that need no route: an exception, an operator's ownership, or the policy's own hold. */
export function firstStops(
  target: Target,
  exceptionFor: (intent: Intent, live: AnyObject) => Exception | undefined,
): Stopped[] {
  return target.intents.flatMap((intent): Stopped[] => {
    const exception = exceptionFor(intent, target.live);
    if (exception) return [[intent, { type: 'excepted', exception }]];
    const hold =
      operatorHold(intent, target) ??
      (intent.hold === undefined
        ? undefined
        : { reason: intent.unplaced ? 'operator-owned' : ownHoldReasonOf(intent), message: intent.hold });
    return hold ? [[intent, { type: 'held', hold }]] : [];
  });
}

/** Turns a route's hold into stops on the policies that caused it. The object's other policies go on without them. */
export function routeHolds(targets: readonly Target[], attempts: Attempts, stops: Stops): Stopped[] {
  return targets.flatMap((target): Stopped[] => {
    const hold = attempts.get(target);
    if (!isHold(hold)) return [];
    const active = stops.activeOf(target);
    if (active.length === 0) return [[target, { type: 'held', hold }]];
    const blamed = active.filter(({ policy }) => hold.policies?.includes(policy.name));
    const stopped = blamed.length === 0 || hold.reason === 'conflict' ? active : blamed;
    return stopped.map((intent) => [intent, { type: 'held', hold, isBlamed: blamed.includes(intent) }]);
  });
}
