import type { Intent } from '../evaluate/intent.js';
import { allowsOwner } from '../evaluate/selection.js';
import type { AnyObject } from '../kube/identity.js';
import { kindOf } from '../kube/kinds.js';
import { describeOwner, type Owner } from '../owners/owner.js';
import { type Hold, isHold } from '../plan/plan.js';
import type { Target } from '../routes/correction.js';
import type { Exception } from '../settings/settings.js';
import type { Attempts, Stopped, Stops } from './stops.js';

/** What stops an intent before any route is asked. */
export function firstStops(
  target: Target,
  exceptionFor: (intent: Intent, live: AnyObject) => Exception | undefined,
): Stopped[] {
  return target.intents.flatMap((intent): Stopped[] => {
    const exception = exceptionFor(intent, target.live);
    if (exception) return [[intent, { type: 'excepted', exception }]];
    const hold =
      operatorHold(intent, target.owner) ??
      (intent.hold === undefined ? undefined : { reason: 'policy', message: intent.hold });
    return hold ? [[intent, { type: 'held', hold }]] : [];
  });
}

/** The operator would revert our manifest, so it is withdrawn unless a policy lists the operator in allowOwners. */
export function isContested({ owner, intents }: Target): boolean {
  return intents.length > 0 && intents.every((intent) => operatorHold(intent, owner));
}

function operatorHold({ policy }: Intent, owner: Owner): Hold | undefined {
  if (owner.type !== 'operator' || allowsOwner(policy, owner.reference)) return undefined;
  const message = `It is controlled by ${describeOwner(owner)}, whose operator may undo the change. Set it there or, if the operator leaves this field alone, add to the policy:\nallowOwners: [${kindOf(owner.reference)}]`;
  return { reason: 'operator-owned', message };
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
