import type { ObjectRef } from '../../../core/kube/identity.js';
import { idOf } from '../../../core/kube/identity.js';
import { policiesOf } from '../../../core/plan/change.js';
import type { ClusterPlan, Finding, Plan } from '../../../core/plan/plan.js';
import type { PieceSet } from '../pieces.js';

const NO_PLAN: Plan = { clusters: [], warnings: [], policies: [], failed: [], rollouts: [] };

/** A pull request's plan without what the plan of its base has too. `claimed` are the pieces that the pull request writes. */
export function effectIn(
  planned: Plan | undefined,
  base: Plan | undefined,
  { outstanding, claimed }: Record<'outstanding' | 'claimed', PieceSet>,
): Plan {
  const plan = planned ?? NO_PLAN;
  const clusters = plan.clusters.map((cluster): ClusterPlan => {
    const before = base?.clusters.find(({ name }) => name === cluster.name);
    const isClaimed = (object: ObjectRef) => claimed.has(cluster.name, idOf(object));
    const isNew = ({ object, policies }: Finding) =>
      policies.some((policy) => !outstanding.has(cluster.name, idOf(object), policy));
    const fieldsBefore = new Map(before?.changes.map(({ object, fields }) => [idOf(object), fields]));
    const changes = cluster.changes.filter(
      ({ object, fields }) => isClaimed(object) || besides(fields, fieldsBefore.get(idOf(object))).length > 0,
    );
    const policies = policiesOf(changes.flatMap(({ fields }) => fields));
    const restarts = changes.some((change) => change.restarts > 0);
    return {
      ...cluster,
      changes,
      syncChanges: cluster.syncChanges.filter((change) => change.policies.some((one) => policies.includes(one))),
      syncNotes: changes.length > 0 ? cluster.syncNotes : [],
      risks: restarts ? cluster.risks : [],
      held: cluster.held.filter(isNew),
      waiting: cluster.waiting.filter(isNew),
      excepted: besides(cluster.excepted, before?.excepted),
      findings: besides(cluster.findings, before?.findings),
      notEvaluated: besides(cluster.notEvaluated, before?.notEvaluated),
      partlyEvaluated: besides(cluster.partlyEvaluated, before?.partlyEvaluated),
      withdrawn: cluster.withdrawn.filter(
        ({ object }) => isClaimed(object) || !outstanding.has(cluster.name, idOf(object)),
      ),
      steps: besides(cluster.steps, before?.steps),
      wave: undefined,
    };
  });
  return {
    ...plan,
    clusters,
    rollouts: [],
    failed: besides(plan.failed, base?.failed),
    warnings: besides(plan.warnings, base?.warnings),
  };
}

function besides<Entry>(entries: readonly Entry[], known: readonly Entry[] = []): Entry[] {
  const texts = new Set(known.map((entry) => JSON.stringify(entry)));
  return entries.filter((entry) => !texts.has(JSON.stringify(entry)));
}
