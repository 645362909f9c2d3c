import { sortBy, uniqueBy } from '../../core/base/collections.js';
import { idOf } from '../../core/kube/identity.js';
import type { ClusterPlan, Finding } from '../../core/plan/plan.js';
import { controllerNamed } from '../../deliver/controllers/catalog.js';
import { setupFailuresIn } from '../../deliver/owners/setup.js';
import type { Remarks } from '../../deliver/route.js';
import type { Target } from '../../deliver/target.js';
import { sourceEntryOf } from '../../deliver/target.js';
import { changedInGit } from '../../deliver/undo/undo.js';
import type { Exception } from '../../policy/settings/settings.js';
import { rehearsalRisks } from '../gates/rehearsal.js';
import type { Settled } from '../settle.js';
import type { Survey } from '../survey.js';
import type { Decision } from './decision.js';
import { type Entry, entryOf, unchangedEntry } from './entries.js';
import { ImpactAssessor } from './impact.js';
import { paceOf } from './pace.js';
import { changeOf } from './planned-change.js';
import { syncChangesOf, syncNotesOf } from './sync-changes.js';
import { exceptedOf, heldOf, waitingOf } from './undelivered.js';
import { withdrawalsOf } from './withdrawals.js';

/** The result of planning one cluster. It holds no reference to the state, so that the state's memory can be freed. */
export interface ClusterResult {
  readonly plan: ClusterPlan;
  readonly entries: readonly Entry[];
  /** For each policy that ran, how many objects it selected. */
  readonly selected: ReadonlyMap<string, number>;
  readonly matched: ReadonlySet<string>;
  readonly usedExceptions: ReadonlySet<Exception>;
  readonly isUndoing: boolean;
  readonly downgrades: Remarks['downgrades'];
}

const NO_REMARKS: Remarks = {
  findings: [],
  downgrades: [],
  steps: [],
  noted: (memory) => memory,
  isInFiles: () => false,
};

export function resultOf(survey: Survey, settled: Settled, decisions: readonly Decision[]): ClusterResult {
  const remarks = settled.remarksOn?.(survey) ?? NO_REMARKS;
  const { evaluation, store, targets, untouched, gone } = survey;
  evaluation.failures.throwIfAny();
  const pace = paceOf(survey, settled);
  const assessor = new ImpactAssessor(store);
  const rehearsed = rehearsalRisks(survey, settled.attempts);
  const risksOf = (target: Target) => [...rehearsed.of(target.live), ...pace.risksOf(target)];
  const findings = [
    ...survey.findings,
    ...decisions.flatMap(({ target, delivery }) => changedInGit(target, delivery?.committedAsBuilt)),
    ...remarks.findings,
    ...remarks.downgrades,
  ];
  const keyOf = ({ object, policy, message }: Finding) => `${idOf(object)} ${policy} ${message}`;
  const plan: ClusterPlan = {
    name: store.name,
    changes: decisions.flatMap((decision) => changeOf(decision, survey, assessor, risksOf) ?? []),
    syncChanges: syncChangesOf(decisions, assessor).map((change) =>
      change.restarts > 0 ? { ...change, risks: [...change.risks, ...rehearsed.of(change.object)] } : change,
    ),
    syncNotes: syncNotesOf(survey, decisions, remarks),
    risks: rehearsed.general,
    held: decisions.flatMap(heldOf),
    waiting: decisions.flatMap(waitingOf),
    excepted: decisions.flatMap(exceptedOf),
    findings: sortBy(uniqueBy(findings, keyOf), keyOf),
    notEvaluated: evaluation.notEvaluated,
    partlyEvaluated: evaluation.partlyEvaluated,
    withdrawn: withdrawalsOf(decisions, gone),
    steps: [...setupSteps(survey, decisions), ...pace.steps, ...remarks.steps],
    wave: pace.wave,
  };
  const entries = decisions.flatMap((decision) => entryOf(decision) ?? []);
  const kept = [...untouched, ...gone.filter(remarks.isInFiles)];
  return {
    plan,
    entries: [
      ...entries.map((entry) => ({ ...entry, memory: remarks.noted(entry.memory) })),
      ...kept.map(unchangedEntry),
    ],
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

/**
 * An exception counts as used if it stops a change. With an entry in `sources` it always counts, since the files may
 * need a change that the live object does not.
 */
function exceptionsUsedBy({ target, outcomes }: Decision, { stops }: Settled): Exception[] {
  const hasEntry = sourceEntryOf(target) !== undefined;
  return outcomes.flatMap(({ intent, type }) => {
    const stop = stops.on(intent);
    return stop?.type === 'excepted' && (type !== 'complies' || hasEntry) ? [stop.exception] : [];
  });
}
