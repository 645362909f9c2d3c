import { groupBy, sortBy, unique } from '../../core/base/collections.js';
import { equal } from '../../core/base/json.js';
import { annotationOf, MEMORY } from '../../core/kube/annotations.js';
import { formatPath } from '../../core/kube/field-path.js';
import { idOf, refOf } from '../../core/kube/identity.js';
import { wasSetBack } from '../../core/kube/managers.js';
import { type Change, policiesOf, touches } from '../../core/plan/change.js';
import {
  byPolicies,
  type ClusterPlan,
  type Held,
  type PlannedChange,
  type Undelivered,
  type Waiting,
} from '../../core/plan/plan.js';
import { controllerNamed } from '../../deliver/controllers/catalog.js';
import type { Delivery } from '../../deliver/delivery.js';
import { isRefused } from '../../deliver/manifest/revision.js';
import { setupFailuresIn } from '../../deliver/owners/setup.js';
import type { Remarks } from '../../deliver/route.js';
import type { Target } from '../../deliver/target.js';
import { changedInGit } from '../../deliver/undo/undo.js';
import { isAbout } from '../../memory/recall.js';
import type { Exception } from '../../policy/settings/settings.js';
import { uncheckedRisk } from '../gates/scheduling.js';
import type { Settled } from '../settle.js';
import type { Survey } from '../survey.js';
import type { Decision } from './decision.js';
import { type Entry, entryOf, policyNotesOf, toldOf, unchangedEntry } from './entries.js';
import { toFieldChanges } from './field-changes.js';
import { ImpactAssessor } from './impact.js';
import type { Outcome } from './outcomes.js';
import { type Pace, paceOf } from './pace.js';
import { withdrawalsOf } from './withdrawals.js';

/** All that is left of a cluster once it is planned. It holds no reference to the state. */
export interface ClusterResult {
  readonly plan: ClusterPlan;
  readonly entries: readonly Entry[];
  /** For each policy that ran, how many objects it took up. */
  readonly selected: ReadonlyMap<string, number>;
  readonly matched: ReadonlySet<string>;
  readonly usedExceptions: ReadonlySet<Exception>;
  readonly isUndoing: boolean;
  readonly downgrades: Remarks['downgrades'];
}

const NO_REMARKS: Remarks = { findings: [], downgrades: [], steps: [], isInFiles: () => false };

export function resultOf(survey: Survey, settled: Settled, decisions: readonly Decision[]): ClusterResult {
  const remarks = settled.remarksOn?.(survey) ?? NO_REMARKS;
  const { evaluation, store, targets, untouched, gone } = survey;
  evaluation.failures.throwIfAny();
  const pace = paceOf(survey, settled);
  const assessor = new ImpactAssessor(store);
  const findings = new Map(
    [
      ...survey.findings,
      ...decisions.flatMap(({ target, delivery }) => changedInGit(target, delivery?.committedAsBuilt)),
      ...remarks.findings,
      ...remarks.downgrades,
    ].map((finding) => [`${idOf(finding.object)} ${finding.policy} ${finding.message}`, finding]),
  );
  const plan: ClusterPlan = {
    name: store.name,
    changes: decisions.flatMap((decision) => changeOf(decision, survey, assessor, pace) ?? []),
    held: decisions.flatMap(heldOf),
    waiting: decisions.flatMap(waitingOf),
    excepted: decisions.flatMap(exceptedOf),
    findings: sortBy(findings, ([key]) => key).map(([, finding]) => finding),
    notEvaluated: evaluation.notEvaluated,
    partlyEvaluated: evaluation.partlyEvaluated,
    withdrawn: withdrawalsOf(decisions, gone),
    steps: [...setupSteps(survey, decisions), ...pace.steps, ...remarks.steps],
    wave: pace.wave,
  };
  const kept = [...untouched, ...gone.filter(remarks.isInFiles)];
  return {
    plan,
    entries: [...decisions.flatMap((decision) => entryOf(decision) ?? []), ...kept.map(unchangedEntry)],
    downgrades: remarks.downgrades,
    isUndoing: targets.some(({ intents }) => intents.some(({ reversals }) => reversals)),
    selected: evaluation.selected,
    matched: evaluation.matched,
    usedExceptions: new Set([...decisions.flatMap((decision) => exceptionsUsedBy(decision, settled)), ...pace.excuses]),
  };
}

function setupSteps({ site: { facts, settings } }: Survey, decisions: readonly Decision[]): string[] {
  const failures = setupFailuresIn(facts, settings.gitops).map(
    ({ part, effect, cause, remedy }) => `The ${part} cannot be installed, so ${effect}: ${cause}. ${remedy}`,
  );
  const missing =
    decisions.some(({ delivery }) => delivery?.manifest) &&
    controllerNamed(settings.gitops.controller).sync.missingSourceIn?.(facts, settings.gitops);
  return missing ? [...failures, missing] : failures;
}

function undelivered(
  { live, discretion, standing: { baseline } }: Target,
  outcomes: readonly Outcome[],
  message: string,
): Undelivered {
  // A policy may come to one object by several others.
  const missing = outcomes.flatMap((outcome) => ('missing' in outcome ? outcome.missing : []));
  const changes = [
    ...new Map(missing.map((change) => [`${change.policies} ${formatPath(change.path)}`, change])).values(),
  ];
  const policies = unique(outcomes.map(({ intent }) => intent.policy.name)).sort();
  return {
    object: refOf(live),
    ...byPolicies(policies),
    message,
    fields: toFieldChanges(baseline, changes, discretion),
  };
}

function heldOf({ target, outcomes }: Decision): Held[] {
  const held = outcomes.filter((outcome) => outcome.type === 'held');
  return [...groupBy(held, ({ hold }) => `${hold.reason} ${hold.message}`).values()].flatMap((group) =>
    group.slice(0, 1).map(({ hold }) => ({ ...undelivered(target, group, hold.message), reason: hold.reason })),
  );
}

function waitingOf({ target, outcomes, stop }: Decision): Waiting[] {
  const entries = outcomes.flatMap((outcome) =>
    outcome.type === 'waiting'
      ? [{ ...undelivered(target, [outcome], outcome.message), waitsFor: outcome.waitsFor }]
      : [],
  );
  if (entries.length > 0 || stop?.type !== 'waiting' || stop.waitsFor === 'another-run') return entries;
  const policies = policiesOf(target.standing.recollection?.memory.fields ?? []);
  return [
    {
      ...undelivered(target, [], `What was written for it earlier has to change. ${stop.message}`),
      ...byPolicies(policies),
      waitsFor: stop.waitsFor,
    },
  ];
}

function exceptedOf({ target, outcomes }: Decision): Undelivered[] {
  return outcomes.flatMap((outcome) => {
    if (outcome.type !== 'excepted') return [];
    const { until, reason } = outcome.exception;
    return undelivered(
      target,
      [outcome],
      `Excepted ${until ? `until ${until}` : 'for good'}: ${reason}. Remove the exception to correct it.`,
    );
  });
}

/** Under an entry of `sources`, an exception may keep a file from being corrected although the live object complies. */
function exceptionsUsedBy({ target, outcomes }: Decision, { stops }: Settled): Exception[] {
  const hasEntry = target.owner.type === 'git' && target.owner.entry !== undefined;
  return outcomes.flatMap(({ intent, type }) => {
    const stop = stops.on(intent);
    return stop?.type === 'excepted' && (type !== 'complies' || hasEntry) ? [stop.exception] : [];
  });
}

function changeOf(decision: Decision, survey: Survey, assessor: ImpactAssessor, pace: Pace): PlannedChange | undefined {
  const { target, delivery } = decision;
  if (!delivery || delivery.changes.length === 0) return undefined;
  const { route, changes, desired, inertia } = delivery;
  const isOurs = delivery.fresh.length > 0 || changes.some(({ path }) => touches(delivery.memory?.fields ?? [], path));
  const { file, notes = [], risks = [] } = (isOurs && toldOf(decision)) || {};
  const { baseline } = target.standing;
  const impact = assessor.assess(baseline, desired, changes, inertia !== undefined);
  return {
    object: refOf(target.live),
    route,
    status: statusOf(delivery, target, survey),
    file,
    fields: toFieldChanges(
      baseline,
      changes.map((change) => withEveryAuthor(change, decision)),
      target.discretion,
      true,
    ),
    ...impact,
    notes: unique([...policyNotesOf(decision), ...(inertia ? [inertia] : []), ...notes, ...impact.notes]),
    risks: [
      ...impact.risks,
      ...pace.risksOf(target),
      ...risks,
      ...[uncheckedRisk(baseline, desired, survey.store) ?? []].flat(),
    ],
  };
}

/** A list is one field, so an entry that an earlier run has written for another policy arrives with this change. */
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
  // A pull request's own output is not yet committed, so with --base only that commit counts.
  const committed = memory && (history.base ?? history.current).get(idOf(memory.object));
  if (!manifest)
    return fresh.length === 0 && (!history.base || committed?.revision === memory?.revision) ? 'pending' : 'new';
  if (!committed || standing.isNew || !isAbout(committed, live))
    return committed?.revision === memory?.revision && committed?.text() ? 'pending' : 'new';

  const isWritten = ({ path, to }: Change) =>
    committed.fields.some((field) => equal([field.path, field.value], [path, to]));
  if (annotationOf(live, MEMORY.revision) === committed.revision) return changes.some(isWritten) ? 'undone' : 'new';
  if (committed.text() === undefined) return 'new';
  if (committed.revision === memory?.revision) return 'pending';
  if (wasSetBack(live) && changes.some(isWritten)) return 'undone';
  return committed.reviewed && isRefused(committed, live, standing.baseline) ? 'refused' : 'new';
}
