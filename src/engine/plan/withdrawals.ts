import { sortBy } from '../../core/base/collections.js';
import { idOf } from '../../core/kube/identity.js';
import { policiesOf } from '../../core/plan/change.js';
import { byPolicies, type Withdrawal } from '../../core/plan/plan.js';
import { describeOwner } from '../../deliver/owners/owner.js';
import { isInGit } from '../../deliver/target.js';
import type { Recorded } from '../../memory/memory.js';
import type { Decision } from './decision.js';

const LEAVES = 'Its manifest leaves; the object stays as it is.';

export const OBJECT_IS_GONE = 'Its file leaves, since the state does not have the object.';

/** Every object whose file leaves the output, and why. */
export function withdrawalsOf(decisions: readonly Decision[], gone: readonly Recorded[]): Withdrawal[] {
  const withdrawals = [
    ...decisions.flatMap((decision) => {
      const { record, predecessor } = decision.target.standing;
      const [last, message] = [record ?? predecessor, reasonOf(decision)];
      return last && message ? (withdrawalOf(last, message) ?? []) : [];
    }),
    ...gone.flatMap((record) => withdrawalOf(record, OBJECT_IS_GONE) ?? []),
  ];
  return sortBy(withdrawals, ({ object }) => idOf(object));
}

/** Undefined if the object has no file. */
export function withdrawalOf({ object, fields, file, text }: Recorded, message: string): Withdrawal | undefined {
  if (!file || text() === undefined) return undefined;
  return { object, ...byPolicies(policiesOf(fields)), message, file, restarts: 0 };
}

function reasonOf({ target, delivery, stop }: Decision): string | undefined {
  if (delivery?.manifest || stop?.type === 'waiting') return undefined;
  if (isInGit(target)) return `${LEAVES} It is now deployed by ${describeOwner(target.owner)}.`;
  if (!target.standing.record) return `${LEAVES} It was for an earlier object of this name.`;
  if (delivery) return `${LEAVES} It has done its work.`;
  return `${LEAVES} ${stop?.type === 'held' ? stop.hold.message : 'No policy corrects it any more.'}`;
}
