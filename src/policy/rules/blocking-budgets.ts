import {
  type BudgetLimits,
  type Cluster,
  type CorrectionContext,
  type Covered,
  controllerOf,
  type DeepReadonly,
  type Deployment,
  type DisruptionBudget,
  databaseIn,
  desiredHealthyOf,
  excludeEachOther,
  isSelectedBy,
  type Kinds,
  limitLike,
  type Reporter,
  type StatefulSet,
} from '../api.js';

export type Budgeted = DeepReadonly<StatefulSet | Deployment>;

const total = (amounts: readonly (number | undefined)[]) => amounts.reduce<number>((sum, one = 0) => sum + one, 0);

/** Why a budget allows no eviction even while all its pods are healthy, and what to do. */
interface Blockage {
  readonly cause: string;
  readonly fix: string;
}

const told = ({ cause, fix }: Blockage) => `${cause} ${fix}`;

export function blockingFault(limits: BudgetLimits, covered: readonly Covered[]): string | undefined {
  const blockage = blockageOf(limits, covered);
  return blockage && told(blockage);
}

function blockageOf(limits: BudgetLimits, covered: readonly Covered[]): Blockage | undefined {
  // Only a whole `minAvailable` goes by the pods that are there. The rest go by what their owners ask for.
  const isByScale = typeof limits.minAvailable !== 'number';
  const unscaled = isByScale && covered.find(({ replicas }) => replicas === undefined)?.owner;
  if (unscaled)
    return {
      cause: `It blocks every drain while ${unscaled.kind} ${unscaled.name} has a pod, since it cannot count those.`,
      fix: 'Narrow its selector.',
    };
  const pods = total(covered.map((one) => one.pods));
  const needed = desiredHealthyOf(limits, isByScale ? total(covered.map(({ replicas }) => replicas)) : pods);
  if (pods === 0 || needed < pods) return undefined;
  const isForRole = covered.some((one) => one.pods < (one.replicas ?? 0));
  const fix = isForRole
    ? "Select all of the workload's pods, and let one be unavailable."
    : 'Let one be unavailable, or add replicas.';
  return { cause: `With ${needed} of ${pods} pods needed, it would block every drain.`, fix };
}

/** Whether the budget covers every pod of the workload, and not only those that have some role. */
function coversAll({ spec }: DisruptionBudget, workload: Budgeted): boolean {
  return isSelectedBy(spec.selector ?? {}, workload.spec.template.metadata?.labels);
}

export function reportBlocking(
  budget: DisruptionBudget,
  workload: Budgeted,
  cluster: Cluster,
  context: Reporter,
): void {
  const blockage = blockageBy(budget, workload, cluster);
  if (blockage) context.report(told(blockage), budget);
}

/** What a workload's budget does to every drain, unless its operator means it to. */
export function blockageBy(budget: DisruptionBudget, workload: Budgeted, cluster: Cluster): Blockage | undefined {
  const blockage = blockageOf(budget.spec, cluster.coveredBy(budget));
  if (!blockage) return undefined;
  const { primary, helper, ifBlocked } = cluster.operatorOf(workload)?.drain ?? {};
  // Some operators forbid evictions on purpose, and move the pods themselves.
  const isSwitchedOver = primary && (workload.spec.replicas ?? 1) > 1 && !coversAll(budget, workload);
  if (isSwitchedOver || (helper && budget.spec.maxUnavailable === 0)) return undefined;
  return ifBlocked ? { cause: 'It allows no eviction.', fix: ifBlocked } : blockage;
}

/** Gives the budget these limits if it blocks every drain. False if it is not the policy's to mend, or they would not help. */
export function repairBudget(
  budget: DisruptionBudget,
  limits: BudgetLimits,
  workload: Budgeted,
  cluster: Cluster,
  context: CorrectionContext,
): boolean {
  const covered = cluster.coveredBy(budget);
  // Not every operator names itself as the owner of its budgets.
  const isOperators = controllerOf(budget) ?? (cluster.operatorOf(workload) && !cluster.isInGit(budget));
  if (isOperators || !coversAll(budget, workload) || blockingFault(limits, covered)) return false;
  const { spec } = context.edit<Kinds['PodDisruptionBudget']>(budget);
  if (!blockingFault(spec, covered)) return true;

  const pods = total(covered.map((one) => one.pods));
  const key = spec.minAvailable === undefined ? 'maxUnavailable' : 'minAvailable';
  if (limits[key] !== undefined || cluster.isInGit(budget)) {
    Object.assign(spec, { minAvailable: limits.minAvailable, maxUnavailable: limits.maxUnavailable });
  } else {
    spec[key] = limitLike(limits, key, pods);
    context.note(
      `A manifest cannot remove its ${key}, so that gets the number which has the same effect today.`,
      budget,
    );
  }
  context.note(`It blocks every drain.${costOfDrain(pods, workload)}`, budget);
  return true;
}

function costOfDrain(pods: number, { spec }: Budgeted): string {
  if (pods === 1) return ' Once mended, its one pod is down during a drain.';
  const isPair = pods === 2 && spec.template.spec.containers.some(({ image }) => databaseIn(image)?.votes);
  return isPair ? ' Once mended, two members that vote have no majority during a drain, so add a third.' : '';
}

/** Each budget that shares pods with an earlier one. */
export function doubledAmong(budgets: readonly DisruptionBudget[], cluster: Cluster) {
  const inUse = budgets.length > 1 ? budgets.filter((one) => cluster.coveredBy(one).some(({ pods }) => pods > 0)) : [];
  return inUse.flatMap((budget, i) => {
    const other = inUse
      .slice(0, i)
      .find(({ spec }) => !excludeEachOther(spec.selector ?? {}, budget.spec.selector ?? {}));
    const cause = `Its pods have the budget ${other?.metadata.name} too, and a pod with two cannot be evicted.`;
    return other ? { budget, cause } : [];
  });
}

export function reportDoubled(budgets: readonly DisruptionBudget[], cluster: Cluster, context: Reporter): void {
  for (const { budget, cause } of doubledAmong(budgets, cluster)) context.report(`${cause} Delete one.`, budget);
}
