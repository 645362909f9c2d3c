import { isOnlyEchoed } from '../cluster/store/operated-rollout.js';
import { isOperatorManager, managersOf, manages } from '../core/kube/managers.js';
import type { Hold } from '../core/plan/plan.js';
import type { Intent } from '../policy/evaluate/intent.js';
import { allowsOwner } from '../policy/evaluate/selection.js';
import type { OperatorOwner } from './owners/owner.js';
import { describeOwner } from './owners/owner.js';
import type { Target } from './target.js';
import { isInGit } from './target.js';

/**
 * Whether an operator would revert every policy's change. Our manifest is then withdrawn, so that the two do not fight.
 */
export function isContested(target: Target): boolean {
  return target.intents.length > 0 && target.intents.every((intent) => operatorHold(intent, target));
}

export function operatorHold(intent: Intent, target: Target): Hold | undefined {
  const owner = target.owner.type === 'operator' ? target.owner : fieldOperatorOf(intent, target);
  if (!owner || allowsOwner(intent.policy, owner.kind)) return undefined;
  const message = `It is controlled by ${describeOwner(owner)}, whose operator may undo the change. Set it there or, if the operator leaves this field alone, add to the policy:\nallowOwners: [${owner.kind}]`;
  return { reason: 'operator-owned', message };
}

/**
 * An operator that is no ownerReference but shows in `managedFields` owns only the fields listed there. Volumes are
 * exempt, because every provisioner shows there.
 */
function fieldOperatorOf(intent: Intent, target: Target): OperatorOwner | undefined {
  const { live, standing, operated } = target;
  const operators =
    isInGit(target) || live.kind === 'PersistentVolume' ? [] : managersOf(live).filter(isOperatorManager);
  const found = operators.find((operator) =>
    intent
      .differencesFrom(standing.baseline)
      .some(({ path }) => manages(operator, path) && !(operated && isOnlyEchoed(operated, operator, path))),
  );
  return found?.manager ? { type: 'operator', kind: found.manager } : undefined;
}
