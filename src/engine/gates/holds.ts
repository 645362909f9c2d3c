import type { AnyObject } from '../../core/kube/identity.js';
import { isHold } from '../../core/plan/plan.js';
import { operatorHold } from '../../deliver/operator-holds.js';
import type { Attempts, Stopped, Stops } from '../../deliver/stops.js';
import type { Target } from '../../deliver/target.js';
import type { Intent } from '../../policy/evaluate/intent.js';
import type { Exception } from '../../policy/settings/settings.js';

/** What stops an intent before any route is asked. */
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
        : { reason: intent.unplaced ? 'operator-owned' : 'policy', message: intent.hold });
    return hold ? [[intent, { type: 'held', hold }]] : [];
  });
}

/** A hold stops the policies that are its cause, and the others go on without them. */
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
