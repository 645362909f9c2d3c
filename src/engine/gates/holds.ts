import { isOnlyEchoed } from '../../cluster/store/operated-rollout.js';
import type { AnyObject } from '../../core/kube/identity.js';
import { isOperator, managersOf, manages } from '../../core/kube/managers.js';
import { type Hold, isHold } from '../../core/plan/plan.js';
import type { Target } from '../../deliver/correction.js';
import { describeOwner, type OperatorOwner } from '../../deliver/owners/owner.js';
import type { Intent } from '../../policy/evaluate/intent.js';
import { allowsOwner } from '../../policy/evaluate/selection.js';
import type { Exception } from '../../policy/settings/settings.js';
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
      operatorHold(intent, target) ??
      (intent.hold === undefined
        ? undefined
        : { reason: intent.unplaced ? 'operator-owned' : 'policy', message: intent.hold });
    return hold ? [[intent, { type: 'held', hold }]] : [];
  });
}

/** The operator would revert our manifest, so it is withdrawn unless a policy lists the operator in allowOwners. */
export function isContested(target: Target): boolean {
  return target.intents.length > 0 && target.intents.every((intent) => operatorHold(intent, target));
}

function operatorHold(intent: Intent, target: Target): Hold | undefined {
  const owner = target.owner.type === 'operator' ? target.owner : fieldOperatorOf(intent, target);
  if (!owner || allowsOwner(intent.policy, owner.kind)) return undefined;
  const message = `It is controlled by ${describeOwner(owner)}, whose operator may undo the change. Set it there or, if the operator leaves this field alone, add to the policy:\nallowOwners: [${owner.kind}]`;
  return { reason: 'operator-owned', message };
}

/** An operator that only `managedFields` show counts for its own fields. A volume's are those of its provisioner. */
function fieldOperatorOf(intent: Intent, { live, owner, standing, operated }: Target): OperatorOwner | undefined {
  const operators = owner.type === 'git' || live.kind === 'PersistentVolume' ? [] : managersOf(live).filter(isOperator);
  const found = operators.find((operator) =>
    intent
      .differencesFrom(standing.baseline)
      .some(({ path }) => manages(operator, path) && !(operated && isOnlyEchoed(operated, operator, path))),
  );
  return found?.manager ? { type: 'operator', kind: found.manager } : undefined;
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
