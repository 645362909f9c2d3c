import { portableRelative } from '../../../core/base/paths.js';
import type { Problem } from '../../../core/base/problems.js';
import { collecting, formatProblem } from '../../../core/base/problems.js';
import type { ObjectRef } from '../../../core/kube/identity.js';
import { idOf } from '../../../core/kube/identity.js';
import type { ClusterPlan, Finding, Plan } from '../../../core/plan/plan.js';
import { changesText } from '../../../output/files/transaction.js';
import { openInputs } from '../../project/inputs.js';
import type { Project } from '../../project/project.js';
import type { Synthesis } from '../../project/runs/synthesis.js';
import type { CiJob } from '../job.js';
import { PieceSet, piecesAmong } from '../pieces.js';
import { wantedBy } from '../wanted.js';

/** What the base's files come to, with the pull request's state. */
export interface Baseline {
  /** The project's folder in a checkout of the base. */
  readonly directory: string;
  /** Undefined if the base cannot be planned. */
  readonly plan?: Plan;
  /** Every piece that the base wants, holds or has waiting. */
  readonly outstanding: PieceSet;
  /** The files that `synth` would change, from the project. */
  readonly stale: ReadonlySet<string>;
  /** What fails a check there, as `formatProblem` words it. */
  readonly faults: ReadonlySet<string>;
}

export async function baselineIn(directory: string, head: Project, { options }: CiJob): Promise<Baseline> {
  const problems: Problem[] = [];
  const quiet = { ...options, directory, base: undefined, snapshots: head.snapshots, onWarning: undefined };
  const wanted = await collecting(problems, async () => wantedBy(await openInputs(quiet), []));
  const stopped = wanted ? piecesAmong(wanted.plan, ({ held, waiting }) => [...held, ...waiting]) : [];
  const asInHead = (text: string) => text.replaceAll(`${head.root}/`, '');
  return {
    directory,
    plan: wanted?.plan,
    outstanding: new PieceSet([...(wanted?.pieces ?? []), ...stopped]),
    stale: new Set(wanted?.changes.filter(changesText).map(({ path }) => portableRelative(directory, path))),
    faults: new Set(
      [...problems, ...(wanted?.problems ?? []), ...downgradeProblems(wanted?.downgrades ?? [])]
        .map(formatProblem)
        .map(asInHead),
    ),
  };
}

export function downgradeProblems(downgrades: Synthesis['downgrades']): Problem[] {
  // The advice at the end differs with --base.
  return downgrades.map(({ cluster, object, message }) => ({
    where: `${cluster}: ${idOf(object)}`,
    message: message.replace(' with the same --base', ''),
  }));
}

/** A pull request's plan without what the plan of its base has too. `claimed` are the pieces that the pull request writes. */
export function effectIn(plan: Plan, { plan: base, outstanding }: Baseline, claimed: PieceSet): Plan {
  const clusters = plan.clusters.map((cluster): ClusterPlan => {
    const before = base?.clusters.find(({ name }) => name === cluster.name);
    const isClaimed = (object: ObjectRef) => claimed.has(cluster.name, idOf(object));
    const isNew = ({ object, policies }: Finding) =>
      policies.some((policy) => !outstanding.has(cluster.name, idOf(object), policy));
    const fieldsBefore = new Map(before?.changes.map(({ object, fields }) => [idOf(object), fields]));
    const changes = cluster.changes.filter(
      ({ object, fields }) => isClaimed(object) || besides(fields, fieldsBefore.get(idOf(object))).length > 0,
    );
    const ifChanged = <Entry>(entries: readonly Entry[]) => (changes.length > 0 ? entries : []);
    return {
      ...cluster,
      changes,
      syncChanges: ifChanged(cluster.syncChanges),
      syncNotes: ifChanged(cluster.syncNotes),
      risks: ifChanged(cluster.risks),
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
