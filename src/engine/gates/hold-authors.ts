import { NotInSnapshot } from '../../cluster/store/omissions.js';
import type { FieldPath } from '../../core/kube/field-path.js';
import { authorsOf } from '../../core/plan/change.js';
import type { Hold } from '../../core/plan/plan.js';
import type { Delivery } from '../../deliver/delivery.js';
import type { Stopped, Stops } from '../../deliver/stops.js';
import type { Target } from '../../deliver/target.js';

/** Holds the policies that newly write to some fields, if `judge` gives a hold or needs more than the snapshot has. */
export function holdAuthors(
  target: Target,
  { fresh }: Delivery,
  paths: readonly FieldPath[],
  stops: Stops,
  judge: () => Hold | undefined,
): Stopped[] {
  const hold = withinSnapshot(judge);
  const authors = paths.flatMap((path) => authorsOf(path, fresh));
  const intents = stops.activeOf(target).filter(({ policy }) => authors.includes(policy.name));
  return hold ? intents.map((intent): Stopped => [intent, { type: 'held', hold, isBlamed: true }]) : [];
}

function withinSnapshot(judge: () => Hold | undefined): Hold | undefined {
  try {
    return judge();
  } catch (error) {
    if (!(error instanceof NotInSnapshot)) throw error;
    const message = 'The snapshot leaves out the objects that it may clash with. Run trueup snapshot again.';
    return { reason: 'not-in-snapshot', message };
  }
}
