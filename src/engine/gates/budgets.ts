import type { Covered, DisruptionBudget } from '../../cluster/store/budget-coverage.js';
import { BudgetCoverage, BudgetIndex } from '../../cluster/store/budget-coverage.js';
import type { Store } from '../../cluster/store/store.js';
import { groupBy, lazy } from '../../core/base/collections.js';
import type { ObjectRef } from '../../core/kube/identity.js';
import { idOf, isKind } from '../../core/kube/identity.js';
import { excludeEachOther, parseSelector } from '../../core/kube/selector.js';
import { isWorkload } from '../../core/kube/workloads.js';
import { touches } from '../../core/plan/change.js';
import type { Attempts } from '../../deliver/delivery.js';
import { deliveryTo } from '../../deliver/delivery.js';
import type { Stopped, Stops } from '../../deliver/stops.js';
import type { Target } from '../../deliver/target.js';
import { holdAuthors } from './hold-authors.js';

const KIND = 'PodDisruptionBudget';

/** Holds a new or changed budget that would block drains, with the other budgets and the pods as this run leaves them. */
export function budgetHolds(targets: readonly Target[], attempts: Attempts, stops: Stops, store: Store): Stopped[] {
  if (!targets.some(({ live }) => isKind(live, KIND))) return [];
  const delivered = targets.flatMap((target) => {
    const delivery = deliveryTo(target, attempts);
    return delivery ? [{ target, delivery, budget: delivery.desired as DisruptionBudget }] : [];
  });
  const workloads = delivered.map(({ delivery }) => delivery.desired).filter(isWorkload);
  const coverage = new BudgetCoverage(store, (lookup) => store.vouchFor(lookup), workloads);
  const planned = delivered.filter(({ budget }) => isKind(budget, KIND));
  const changed = planned.filter(({ delivery }) => touches(delivery.changes, ['spec']));

  return [...groupBy(changed, ({ budget }) => budget.metadata.namespace)].flatMap(([namespace, own]) => {
    const listed = store.list(KIND, namespace) as DisruptionBudget[];
    const standing = new Map(listed.map((budget) => [idOf(budget), budget]));
    for (const { budget, delivery } of own) standing.set(idOf(budget), delivery.committed as DisruptionBudget);
    const index = lazy(() => {
      store.vouchFor({ kind: KIND, query: `${namespace}: list`, found: listed, isSingle: false });
      return new BudgetIndex([...standing.values(), ...own.map(({ budget }) => budget)], coverage);
    });
    // Of two budgets that clash, the narrower one goes through.
    const narrowestFirst = own.toSorted((a, b) => termsOf(b.budget) - termsOf(a.budget));
    return narrowestFirst.flatMap(({ target, delivery, budget }) =>
      holdAuthors(target, delivery, [['spec']], stops, () => {
        const others = index()
          .of(coverage.of(budget).map(({ owner }) => owner))
          .filter((other) => idOf(other) !== idOf(budget) && standing.get(idOf(other)) === other);
        const known = faultsOf(delivery.committed as DisruptionBudget, others, coverage);
        const message = faultsOf(budget, others, coverage).find((fault) => !known.includes(fault));
        if (!message) standing.set(idOf(budget), budget);
        return message ? { reason: 'blocks-drains', message } : undefined;
      }),
    );
  });
}

function termsOf({ spec }: DisruptionBudget): number {
  return parseSelector(spec.selector ?? {}).length;
}

function faultsOf(budget: DisruptionBudget, others: readonly DisruptionBudget[], coverage: BudgetCoverage): string[] {
  const covered = coverage.of(budget);
  const ids = new Set(covered.map(({ owner }) => idOf(owner)));
  const doubled = others.flatMap((other) => {
    const shared = coverage.of(other).find(({ owner }) => ids.has(idOf(owner)));
    return shared && !excludeEachOther(budget.spec.selector ?? {}, other.spec.selector ?? {})
      ? `The pods of ${nameIt(shared.owner)} have the budget ${other.metadata.name} too, or will get it, and a pod with two cannot be evicted. Keep one, or give them selectors that exclude each other.`
      : [];
  });
  return [...doubled, ...unscaledFaults(budget, covered)];
}

/** For pods that have no replica count only a whole `minAvailable` works, and only if it is theirs alone. */
function unscaledFaults({ spec }: DisruptionBudget, covered: readonly Covered[]): string[] {
  const unscaled = covered.filter(({ replicas }) => replicas === undefined);
  const isWhole = typeof spec?.minAvailable === 'number';
  if (isWhole && unscaled.length === covered.length) return [];
  const effect = isWhole
    ? 'which would count as available in place of the others'
    : 'and while one of those exists it would allow no eviction';
  return unscaled.map(
    ({ owner }) =>
      `Its selector fits the pods of ${nameIt(owner)}, ${effect}. Change their labels, or write a budget whose selector leaves them out${owner.kind === 'DaemonSet' ? '' : ', as job-name DoesNotExist does'}.`,
  );
}

function nameIt({ kind, name }: ObjectRef): string {
  return `${kind} ${name}`;
}
