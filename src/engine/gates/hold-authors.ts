import { NotInSnapshot } from '../../cluster/store/omissions.js';
import type { FieldPath } from '../../core/kube/field-path.js';
import { overlaps } from '../../core/kube/field-path.js';
import type { Change } from '../../core/plan/change.js';
import { policiesOf } from '../../core/plan/change.js';
import type { Hold } from '../../core/plan/plan.js';
import type { Delivery } from '../../deliver/delivery.js';
import type { Stoppable, Stopped, Stops } from '../../deliver/stops.js';
import type { Target } from '../../deliver/target.js';
import type { Policy } from '../../policy/define/policy.js';
import type { Intent } from '../../policy/evaluate/intent.js';

/** Tells the policies that a hold does not stop. */
export type Spares = (policy: Policy) => boolean | undefined;

/** The intents behind some changes of a target, unless they are stopped already. */
export function activeAuthorsOf(changes: readonly Change[], target: Target, stops: Stops): Intent[] {
  const authors = policiesOf(changes);
  return stops.activeOf(target).filter(({ policy }) => authors.includes(policy.name));
}

export function holdAll(subjects: readonly Stoppable[], hold: Hold, spares?: Spares): Stopped[] {
  return subjects
    .filter((subject) => !('policy' in subject && spares?.(subject.policy)))
    .map((subject) => [subject, { type: 'held', hold, isBlamed: true }]);
}

/** Holds the policies that newly write to some fields, if `judge` gives a hold or needs more than the snapshot has. */
export function holdAuthors(
  target: Target,
  { fresh }: Delivery,
  paths: readonly FieldPath[],
  stops: Stops,
  judge: () => Hold | undefined,
  spares?: Spares,
): Stopped[] {
  const hold = withinSnapshot(judge);
  const changes = fresh.filter((change) => paths.some((path) => overlaps(change.path, path)));
  return hold ? holdAll(activeAuthorsOf(changes, target, stops), hold, spares) : [];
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
