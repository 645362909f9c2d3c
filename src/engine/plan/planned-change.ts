import { unique } from '../../core/base/collections.js';
import { equal } from '../../core/base/json.js';
import { annotationOf, MEMORY } from '../../core/kube/annotations.js';
import { idOf, refOf } from '../../core/kube/identity.js';
import { wasSetBack } from '../../core/kube/managers.js';
import type { Change } from '../../core/plan/change.js';
import { policiesOf, touches } from '../../core/plan/change.js';
import type { PlannedChange } from '../../core/plan/plan.js';
import type { Delivery } from '../../deliver/delivery.js';
import { isRefused } from '../../deliver/manifest/revision.js';
import type { Target } from '../../deliver/target.js';
import { isAbout } from '../../memory/recall.js';
import type { Survey } from '../survey.js';
import type { Decision } from './decision.js';
import { policyNotesOf, toldOf } from './entries.js';
import { toFieldChanges } from './field-changes.js';
import type { ImpactAssessor } from './impact.js';

export function changeOf(
  decision: Decision,
  survey: Survey,
  assessor: ImpactAssessor,
  risksOf: (target: Target) => string[],
): PlannedChange | undefined {
  const { target, delivery } = decision;
  if (!delivery || delivery.changes.length === 0) return undefined;
  const { route, changes, desired, inertia } = delivery;
  const isOurs = delivery.fresh.length > 0 || changes.some(({ path }) => touches(delivery.memory?.fields ?? [], path));
  const { file, notes = [], risks = [] } = (isOurs && toldOf(decision)) || {};
  const { baseline } = target.standing;
  const authors = policiesOf(changes);
  const impact = assessor.assess(baseline, desired, changes, inertia !== undefined);
  return {
    object: refOf(target.live),
    route,
    status: statusOf(delivery, target, survey),
    file,
    isUndo: target.intents.some(({ reversals, policy }) => reversals && authors.includes(policy.name)) || undefined,
    fields: toFieldChanges(
      baseline,
      changes.map((change) => withEveryAuthor(change, decision)),
      target.discretion,
      true,
    ),
    ...impact,
    notes: unique([...policyNotesOf(decision), ...(inertia ? [inertia] : []), ...notes, ...impact.notes]),
    risks: [...impact.risks, ...risksOf(target), ...risks],
  };
}

/**
 * Names every policy behind a change. An atomic list is one field, so its change may also bring the entries that an
 * earlier run wrote for other policies.
 */
function withEveryAuthor(change: Change, { target, outcomes }: Decision): Change {
  const others = outcomes.filter(
    ({ type, intent }) =>
      type === 'delivered' &&
      !change.policies.includes(intent.policy.name) &&
      touches(intent.differencesFrom(target.standing.baseline), change.path),
  );
  return {
    ...change,
    policies: unique([...change.policies, ...others.map(({ intent }) => intent.policy.name)]).sort(),
  };
}

function statusOf(
  { changes, fresh, memory, manifest }: Delivery,
  { live, standing }: Target,
  { history }: Survey,
): PlannedChange['status'] {
  // With --base, only the record at that commit counts as merged. The one on disk is the pull request's own.
  const merged = memory && (history.base ?? history.current).get(idOf(memory.object));
  if (!manifest)
    return fresh.length === 0 && (!history.base || merged?.revision === memory?.revision) ? 'pending' : 'new';
  if (!merged || standing.isNew || !isAbout(merged, live))
    return merged?.revision === memory?.revision && merged?.text() ? 'pending' : 'new';

  const isWritten = ({ path, to }: Change) =>
    merged.fields.some((field) => equal([field.path, field.value], [path, to]));
  if (annotationOf(live, MEMORY.revision) === merged.revision) return changes.some(isWritten) ? 'undone' : 'new';
  if (merged.text() === undefined) return 'new';
  if (merged.revision === memory?.revision) return 'pending';
  if (wasSetBack(live) && changes.some(isWritten)) return 'undone';
  return merged.reviewed && isRefused(merged, live, standing.baseline) ? 'refused' : 'new';
}
