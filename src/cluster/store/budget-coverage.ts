import { getOrCreate, groupBy, indexBy, sortBy, sumOf, unique, uniqueBy } from '../../core/base/collections.js';
import type { DeepReadonly } from '../../core/base/json.js';
import { digest } from '../../core/base/json.js';
import type { AnyObject, ObjectRef } from '../../core/kube/identity.js';
import { controllerOf, idOf, isKind, refOf } from '../../core/kube/identity.js';
import { kindOf } from '../../core/kube/kinds.js';
import type { Labels } from '../../core/kube/labels.js';
import type { Requirement } from '../../core/kube/selector.js';
import { isSelectedBy, parseSelector, satisfies } from '../../core/kube/selector.js';
import type { Kinds } from '../../core/kube/types.js';
import { isWorkload, JOB_LABELS, podTemplateOf, WORKLOAD_KINDS, workloadRefOf } from '../../core/kube/workloads.js';
import type { Lookup } from './omissions.js';
import { replicasOf } from './rollout.js';
import type { Store } from './store.js';

export type DisruptionBudget = DeepReadonly<Kinds['PodDisruptionBudget']>;

/** The kinds that tell whose pods a budget covers. */
export const COVERAGE_KINDS = [...WORKLOAD_KINDS, 'Job', 'Pod'];

/** A workload, or a pod that has none, with pods under a budget. */
export interface Covered {
  readonly owner: ObjectRef;
  /** How many of its pods the budget covers for good: none of a CronJob, or while no pod has the role that it selects. */
  readonly pods: number;
  /** How many pods the owner asks for. Undefined if the disruption controller cannot tell, as for a Job. */
  readonly replicas?: number;
}

interface Witnessed extends Covered {
  /** What shows it: the workload itself, or else its pods. */
  readonly witnesses: readonly AnyObject[];
}

/** The workloads of one namespace, and their places in that list by each label of their pods. */
interface Workloads {
  readonly all: readonly AnyObject[];
  readonly byLabel: ReadonlyMap<string, readonly number[]>;
}

const UNSCALED_KINDS = ['CronJob', 'Job', 'DaemonSet'];

/** Tells whose pods a budget covers: by templates, by the labels that running pods have gained, and by roles that move. */
export class BudgetCoverage {
  private readonly known = new WeakMap<DisruptionBudget, Witnessed[]>();
  private readonly workloads = new Map<string | undefined, Workloads>();

  /** `onLookup` gets the few objects behind each answer. `planned` are newer versions of workloads, or new ones. */
  constructor(
    private readonly store: Store,
    private readonly onLookup: (lookup: Lookup) => void,
    private readonly planned: readonly AnyObject[] = [],
  ) {}

  of(budget: DisruptionBudget): Witnessed[] {
    return getOrCreate(this.known, budget, () => {
      // A budget without a selector covers no pods, and one with an empty selector all pods in its namespace.
      if (!budget.spec?.selector) return [];
      const [{ namespace }, requirements] = [budget.metadata, parseSelector(budget.spec.selector)];
      const covered = this.find(namespace, requirements);
      const witnesses = covered.flatMap((one) => one.witnesses).flatMap((one) => this.store.find(refOf(one)) ?? []);
      const query = `${namespace}: under ${digest(requirements, 8)}`;
      for (const kind of COVERAGE_KINDS)
        this.onLookup({ kind, query, found: witnesses.filter((one) => kindOf(one) === kind), isSingle: false });
      return covered;
    });
  }

  private find(namespace: string | undefined, requirements: readonly Requirement[]): Witnessed[] {
    const { all, byLabel } = this.workloadsIn(namespace);
    const named = pairsNamedBy(requirements).map((pairs) => pairs.map((pair) => byLabel.get(pair) ?? []));
    const among = (places: readonly (readonly number[])[]) =>
      unique(places.flat())
        .sort((a, b) => a - b)
        .map((place) => all[place] as AnyObject);
    const workloads = named.length > 0 ? among(narrowest(named, ({ length }) => length)) : all;
    const fitting = [
      ...workloads.filter((workload) => satisfies(podLabelsOf(workload), requirements)),
      ...this.store.list('Pod', namespace, requirements),
    ];
    const isVacant = fitting.length === 0;
    const found = isVacant ? among(named.flat()).filter((one) => lacksOnlyRole(one, requirements)) : fitting;
    const ownerOf = (object: AnyObject) => workloadRefOf(object) ?? refOf(object);
    return [...groupBy(found, (one) => idOf(ownerOf(one))).values()].map((group) => {
      const [[first], owner] = [group, ownerOf(group[0])];
      const isByPods = isKind(first, 'Pod');
      const workload = isByPods ? this.store.workloadOf(first) : first;
      const replicas = workload && isWorkload(workload) ? replicasOf(workload) : group.length;
      return {
        owner,
        pods: isByPods ? group.length : isVacant || owner.kind === 'CronJob' ? 0 : replicas,
        replicas: UNSCALED_KINDS.includes(owner.kind) ? undefined : replicas,
        witnesses: isByPods ? group : [first],
      };
    });
  }

  private workloadsIn(namespace: string | undefined): Workloads {
    return getOrCreate(this.workloads, namespace, () => {
      const versions = [
        ...WORKLOAD_KINDS.flatMap((kind) => this.store.list(kind, namespace)),
        // A CronJob's Jobs come and go, and its template stands for them.
        ...this.store.list('Job', namespace).filter((job) => !controllerOf(job)),
        ...this.planned.filter(({ metadata }) => metadata.namespace === namespace),
      ];
      const all = uniqueBy(versions, idOf);
      return { all, byLabel: indexBy(all.keys(), (place) => pairsOf(podLabelsOf(all[place] as AnyObject))) };
    });
  }
}

/** The budgets of one namespace, indexed so that finding a workload's own does not take a look at each. */
export class BudgetIndex {
  private readonly byCovered: Map<string, DisruptionBudget[]>;
  /** Each is under the rarest label that its selector asks for or, if it asks for none, under the empty text. */
  private readonly byLabel: Map<string, DisruptionBudget[]>;

  constructor(all: readonly DisruptionBudget[], coverage: BudgetCoverage) {
    const budgets = all.filter(({ spec }) => spec?.selector);
    this.byCovered = indexBy(budgets, (budget) =>
      coverage.of(budget).flatMap(({ owner, witnesses }) => [owner, ...witnesses].map(idOf)),
    );
    const named = ({ spec }: DisruptionBudget) => pairsNamedBy(parseSelector(spec.selector ?? {}));
    const askers = indexBy(budgets, (budget) => named(budget).flat());
    this.byLabel = indexBy(budgets, (budget) =>
      named(budget).length > 0 ? narrowest(named(budget), (pair) => askers.get(pair)?.length ?? 0) : [''],
    );
  }

  /** Those that cover any of some workloads or pods, or that select a pod with these labels. */
  of(covered: readonly (AnyObject | ObjectRef)[], labels?: Labels): DisruptionBudget[] {
    const selecting = (labels ? ['', ...pairsOf(labels)] : [])
      .flatMap((pair) => this.byLabel.get(pair) ?? [])
      .filter(({ spec }) => isSelectedBy(spec.selector ?? {}, labels));
    const found = unique([...covered.flatMap((one) => this.byCovered.get(idOf(one)) ?? []), ...selecting]);
    return sortBy(found, ({ metadata }) => metadata.name);
  }
}

function pairsOf(labels: Labels): string[] {
  return Object.entries(labels).map(([key, value]) => `${key}=${value}`);
}

/** For each requirement that names values: the labels of which a pod needs one. */
function pairsNamedBy(requirements: readonly Requirement[]): string[][] {
  return requirements
    .filter(({ operator }) => operator === 'In')
    .map(({ key, values }) => values.map((value) => `${key}=${value}`));
}

function narrowest<T>(choices: readonly T[][], sizeOf: (one: T) => number): T[] {
  return choices.reduce((best, next) => (sumOf(next, sizeOf) < sumOf(best, sizeOf) ? next : best));
}

function podLabelsOf(workload: AnyObject): Labels {
  const labels = podTemplateOf(workload)?.metadata?.labels ?? {};
  if (!workload.kind.endsWith('Job')) return labels;
  return { ...Object.fromEntries(JOB_LABELS.map((key) => [key, workload.metadata.name])), ...labels };
}

/**
 * Whether a selector names a workload's pods, and also a label that the template does not set. If it fits no pod at all,
 * that is a role such as `leader`, which any of them may take next.
 */
function lacksOnlyRole(workload: AnyObject, requirements: readonly Requirement[]): boolean {
  const labels = podLabelsOf(workload);
  const settled = requirements.filter(({ key }) => Object.hasOwn(labels, key));
  return settled.some(({ operator }) => operator === 'In') && satisfies(labels, settled);
}
