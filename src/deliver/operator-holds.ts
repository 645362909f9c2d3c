import { isOnlyEchoed } from '../cluster/store/operated-rollout.js';
import { isOperatorManager, managersOf, manages } from '../core/kube/managers.js';
import type { Hold } from '../core/plan/plan.js';
import type { Intent } from '../policy/evaluate/intent.js';
import { allowsOwner } from '../policy/evaluate/selection.js';
import type { OperatorOwner } from './owners/owner.js';
import { describeOwner } from './owners/owner.js';
import type { Target } from './target.js';

/** The operator would revert our manifest, so it is withdrawn unless a policy lists the operator in allowOwners. */
export function isContested(target: Target): boolean {
  return target.intents.length > 0 && target.intents.every((intent) => operatorHold(intent, target));
}

export function operatorHold(intent: Intent, target: Target): Hold | undefined {
  const owner = target.owner.type === 'operator' ? target.owner : fieldOperatorOf(intent, target);
  if (!owner || allowsOwner(intent.policy, owner.kind)) return undefined;
  const message = `It is controlled by ${describeOwner(owner)}, whose operator may undo the change. Set it there or, if the operator leaves this field alone, add to the policy:\nallowOwners: [${owner.kind}]`;
  return { reason: 'operator-owned', message };
}

/** An operator that only `managedFields` show counts for its own fields. A volume's are those of its provisioner. */
function fieldOperatorOf(intent: Intent, { live, owner, standing, operated }: Target): OperatorOwner | undefined {
  const operators =
    owner.type === 'git' || live.kind === 'PersistentVolume' ? [] : managersOf(live).filter(isOperatorManager);
  const found = operators.find((operator) =>
    intent
      .differencesFrom(standing.baseline)
      .some(({ path }) => manages(operator, path) && !(operated && isOnlyEchoed(operated, operator, path))),
  );
  return found?.manager ? { type: 'operator', kind: found.manager } : undefined;
}
