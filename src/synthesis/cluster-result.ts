import { sortBy, unique } from '../base/collections.js';
import { equal } from '../base/json.js';
import { getField } from '../kube/field-path.js';
import { idOf, refOf } from '../kube/identity.js';
import type { Memory } from '../memory/memory.js';
import { toFieldChanges } from '../plan/field-changes.js';
import { ImpactAssessor } from '../plan/impact.js';
import { policiesOf } from '../plan/merge.js';
import type { ClusterPlan, PlannedChange, Withdrawal } from '../plan/plan.js';
import type { Delivery, Document, Reference } from '../routes/delivery.js';
import { describeOwner } from '../routes/owner.js';
import type { EditRequest } from '../routes/source/agreement.js';
import type { Exception } from '../settings/settings.js';
import type { ClusterPlanner } from './cluster-planner.js';
import type { Decision } from './decision.js';
import { restartsOfRollback } from './waves.js';

/** One object in a cluster's output: always in the record, and in a file if it has a document or a text to keep. */
export interface Entry {
  readonly memory: Memory;
  readonly document?: Document;
  readonly text?: string;
}

/** All that is left of a cluster once it is planned. It holds no reference to the state. */
export interface ClusterResult {
  readonly plan: ClusterPlan;
  readonly entries: readonly Entry[];
  readonly edits: readonly EditRequest[];
  readonly references: readonly Reference[];
  /** For each policy that ran, how many objects it took up. */
  readonly selected: ReadonlyMap<string, number>;
  readonly usedExceptions: ReadonlySet<Exception>;
}

export function resultOf(planner: ClusterPlanner): ClusterResult {
  const { evaluation, input, untouched } = planner;
  const cluster = input.store.name;
  const decisions = sortBy(planner.decisions, ([id]) => id).map(([, decision]) => decision);
  const deliveries = decisions.flatMap(({ delivery }) => delivery ?? []);
  const assessor = new ImpactAssessor(input.store);
  const findings = new Map(
    evaluation.findings.map((finding) => [`${idOf(finding.object)} ${finding.policy} ${finding.message}`, finding]),
  );

  const plan: ClusterPlan = {
    name: cluster,
    changes: decisions.flatMap((decision) => changeOf(decision, planner, assessor) ?? []),
    held: decisions.flatMap(({ held }) => held),
    waiting: decisions.flatMap(({ waiting }) => waiting),
    excepted: decisions.flatMap(({ excepted }) => excepted),
    findings: sortBy(findings, ([key]) => key).map(([, finding]) => finding),
    notEvaluated: evaluation.notEvaluated,
    partlyEvaluated: evaluation.partlyEvaluated,
    withdrawn: decisions.flatMap((decision) => withdrawalOf(decision, planner) ?? []),
    steps: unique(deliveries.flatMap(({ step }) => step ?? [])),
    wave: planner.wave,
  };
  return {
    plan,
    entries: [
      ...decisions.flatMap((decision) => entryOf(decision) ?? []),
      ...untouched.map((memory) => ({ memory, text: memory.text() })),
    ],
    edits: decisions.flatMap(({ live, delivery }) =>
      delivery?.edit ? [{ ...delivery.edit, cluster, object: idOf(live) }] : [],
    ),
    references: deliveries.flatMap(({ reference }) => reference ?? []),
    selected: evaluation.selected,
    usedExceptions: planner.decider.usedExceptions,
  };
}

function entryOf(decision: Decision): Entry | undefined {
  const { delivery, situation } = decision;
  if (delivery?.memory) return { memory: delivery.memory, document: delivery.document };
  if (!situation.record || !situation.recollection) return undefined;
  if (decision.keepsPatch) return { memory: situation.record, text: situation.record.text() };
  const { uid, createdAt } = situation.record;
  return { memory: { ...situation.recollection.memory, uid, createdAt } };
}

function changeOf(
  { live, delivery, situation, notes }: Decision,
  planner: ClusterPlanner,
  assessor: ImpactAssessor,
): PlannedChange | undefined {
  if (!delivery || delivery.changes.length === 0) return undefined;
  const { route, changes, final } = delivery;
  return {
    object: refOf(live),
    route,
    status: statusOf(delivery, situation, planner),
    file: (delivery.edit ?? delivery.reference)?.file,
    fields: toFieldChanges(situation.baseline, changes, true),
    notes: [...notes, ...(delivery.notes ?? [])],
    ...assessor.assess(situation.baseline, final, changes),
  };
}

function statusOf(
  { route, changes, fresh, memory }: Delivery,
  { recollection, record, baseline }: Decision['situation'],
  { input }: ClusterPlanner,
) {
  const written = recollection?.isConfirmed ? (record?.fields ?? []) : [];
  if (
    changes.some(
      ({ path, to }) =>
        !equal(getField(baseline, path), to) && written.some((field) => equal([field.path, field.value], [path, to])),
    )
  )
    return 'undone';
  // A pull request's own output is not yet committed, so with --base only that commit counts.
  const committed = memory && (input.history.base ?? input.history.current).get(idOf(memory.object));
  if (route === 'source') return fresh.length === 0 && committed?.revision === memory?.revision ? 'pending' : 'new';
  return committed?.revision === memory?.revision && committed?.text() !== undefined ? 'pending' : 'new';
}

function withdrawalOf(decision: Decision, { router }: ClusterPlanner): Withdrawal | undefined {
  const { live, delivery, situation, withdrawal, keepsPatch } = decision;
  const { record, hasFile } = situation;
  const owner = router.ownerOf(live);
  const isPatch = record?.route === 'patch';
  if (!record || !hasFile || keepsPatch || (delivery && (isPatch || owner.type !== 'git'))) return undefined;

  const stays = 'Its manifest leaves; the object stays as it is.';
  const cause =
    owner.type === 'git'
      ? `It is now deployed by ${describeOwner(owner)}.`
      : (withdrawal?.message ?? 'No policy corrects it any more.');
  const message = isPatch
    ? 'Its patch leaves, so it goes back to what its source says. To keep the values, put them in the source first.'
    : `${stays} ${cause}`;
  return {
    object: refOf(live),
    policy: policiesOf(record.fields).join(', '),
    message,
    restarts: restartsOfRollback(decision),
  };
}
