import { posix } from 'node:path';
import { sortBy } from '../../core/base/collections.js';
import { idOf } from '../../core/kube/identity.js';
import { policiesOf } from '../../core/plan/change.js';
import { byPolicies, type Withdrawal } from '../../core/plan/plan.js';
import { describeOwner } from '../../deliver/owners/owner.js';
import { isApplied, type Recorded } from '../../memory/memory.js';
import type { Remarks } from '../git/remarks-type.js';
import type { Decision } from './decision.js';

const LEAVES = 'Its manifest leaves; the object stays as it is.';

/** Every object whose file leaves the output, and why. */
export function withdrawalsOf(
  decisions: readonly Decision[],
  gone: readonly Recorded[],
  { keptFolders }: Remarks,
): Withdrawal[] {
  const leaving = [
    ...decisions.map((decision) => {
      const { record, predecessor } = decision.target.standing;
      return { record: record ?? predecessor, message: reasonOf(decision) };
    }),
    ...gone.map((record) => ({ record, message: 'Its file leaves, since the state does not have the object.' })),
  ];
  const withdrawals = leaving.flatMap(({ record, message }) => {
    if (!record?.file || !message || record.text() === undefined || keptFolders.includes(posix.dirname(record.file)))
      return [];
    return { object: record.object, ...byPolicies(policiesOf(record.fields)), message, file: record.file, restarts: 0 };
  });
  return sortBy(withdrawals, ({ object }) => idOf(object));
}

function reasonOf({ target: { owner, standing }, delivery, stop }: Decision): string | undefined {
  if (standing.record && !isApplied(standing.record.route))
    return 'Its generated transformers leave. What they set is now in ordinary edits.';
  if (delivery?.manifest || stop?.type === 'waiting') return undefined;
  if (owner.type === 'git') return `${LEAVES} It is now deployed by ${describeOwner(owner)}.`;
  if (!standing.record) return `${LEAVES} It was for an earlier object of this name.`;
  if (delivery) return `${LEAVES} It has done its work.`;
  return `${LEAVES} ${stop?.type === 'held' ? stop.hold.message : 'No policy corrects it any more.'}`;
}
