import { addToGroup, getOrCreate } from '../core/base/collections.js';
import { own } from '../core/base/json.js';
import type { Labels } from '../core/kube/labels.js';
import { type Requirement, satisfies } from '../core/kube/selector.js';

type Buckets<T> = Map<string, T[]>;

const NONE: readonly never[] = [];

const isEquality = ({ operator, values }: Requirement) => operator === 'In' && values.length === 1;

/** Finds the pods or nodes that a selector may fit, without looking at them all. */
export class LabelIndex<T> {
  readonly all: T[] = [];
  private readonly byKey = new Map<string, Buckets<T>>();

  constructor(private readonly labelsOf: (item: T) => Labels | undefined) {}

  add(item: T): void {
    this.all.push(item);
    for (const [key, buckets] of this.byKey) this.sort(item, key, buckets);
  }

  removeLast(): void {
    const labels = this.labelsOf(this.all.pop() as T);
    for (const [key, buckets] of this.byKey) buckets.get(own(labels, key) as string)?.pop();
  }

  /** The items by their value of a label. */
  by(key: string): ReadonlyMap<string, readonly T[]> {
    return getOrCreate(this.byKey, key, () => {
      const buckets: Buckets<T> = new Map();
      for (const item of this.all) this.sort(item, key, buckets);
      return buckets;
    });
  }

  /** The shortest list that has every item which meets the requirements, and perhaps others. */
  candidates(requirements: readonly Requirement[]): readonly T[] {
    let fewest: readonly T[] = this.all;
    for (const requirement of requirements) {
      if (!isEquality(requirement)) continue;
      const bucket = this.by(requirement.key).get(requirement.values[0] as string) ?? NONE;
      if (bucket.length < fewest.length) fewest = bucket;
    }
    return fewest;
  }

  private sort(item: T, key: string, buckets: Buckets<T>): void {
    const value = own(this.labelsOf(item), key) as string | undefined;
    if (value !== undefined) addToGroup(buckets, value, item);
  }
}

/** A selector of pods, with the namespaces in which it looks. */
export interface PodSelector {
  /** Undefined for all. */
  readonly namespaces?: readonly string[];
  readonly requirements: readonly Requirement[];
}

export function selects(
  { namespaces, requirements }: PodSelector,
  pod: { namespace: string; labels?: Labels },
): boolean {
  return (namespaces?.includes(pod.namespace) ?? true) && satisfies(pod.labels, requirements);
}

/** Finds the budgets or affinity terms whose selector fits a pod, without looking at them all. */
export class SelectorIndex<T extends PodSelector> {
  /** By namespace, and then by the key and value of one label that the selector asks for. */
  private readonly byNamespace = new Map<string | undefined, Map<string | undefined, Buckets<T>>>();

  add(selector: T): T {
    for (const namespace of selector.namespaces ?? [undefined]) {
      const byKey = getOrCreate(this.byNamespace, namespace, () => new Map<string | undefined, Buckets<T>>());
      const sizeOf = ({ key, values }: Requirement) => byKey.get(key)?.get(values[0] as string)?.length ?? 0;
      const [rarest] = selector.requirements.filter(isEquality).sort((a, b) => sizeOf(a) - sizeOf(b));
      addToGroup(
        getOrCreate(byKey, rarest?.key, (): Buckets<T> => new Map()),
        rarest?.values[0] ?? '',
        selector,
      );
    }
    return selector;
  }

  fitting({ namespace, labels }: { namespace: string; labels?: Labels }): T[] {
    const found: T[] = [];
    for (const scope of [namespace, undefined])
      for (const [key, buckets] of this.byNamespace.get(scope) ?? NONE)
        for (const selector of buckets.get(key === undefined ? '' : (own(labels, key) as string)) ?? NONE)
          if (satisfies(labels, selector.requirements)) found.push(selector);
    return found;
  }
}
