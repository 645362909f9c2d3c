import type { Hold } from '../../core/plan/plan.js';
import type { Trouble } from '../../rehearsal/result.js';
import type { Spares } from './hold-authors.js';

/** `lead` is a sentence that says which step would lose the data. */
export function dataLossHold(lead: string, { cause, fix }: Trouble): Hold {
  const message = `${lead} ${cause} ${fix} If the data may go, add allowDelete: true to the policy.`;
  return { reason: 'loses-data', message };
}

export const acceptsDataLoss: Spares = ({ allowDelete }) => allowDelete;
