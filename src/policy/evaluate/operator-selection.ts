import { looksLikeChild, placesUsedBy } from '../../cluster/operators/components.js';
import { type OperatedPart, standInKindOf } from '../../cluster/operators/stand-in.js';
import type { Operated } from '../../cluster/store/operated.js';
import type { Store } from '../../cluster/store/store.js';
import { listOf } from '../../core/base/words.js';
import { childAt, type FieldPlace, getField } from '../../core/kube/field-path.js';
import type { AnyObject } from '../../core/kube/identity.js';
import { isAnnotations } from '../../core/kube/private-text.js';
import { podTemplateOf } from '../../core/kube/workloads.js';
import { compileMatch } from '../define/match.js';
import { operatorsReachedBy, subjectKindsOf } from '../define/needs.js';
import type { Policy } from '../define/policy.js';
import type { Lookout } from './lookout.js';
import { selectionOf } from './selection.js';

/** The operators' resources that a workload policy selects, each with the components that it is to correct. */
export function selectOperated(policy: Policy, lookout: Lookout): { operated: Operated; parts: OperatedPart[] }[] {
  const { store } = lookout;
  const partsOf = compilePartSelection(policy, store);
  return operatorsReachedBy(policy)
    .filter(({ kind }) => store.knows(kind))
    .flatMap(({ kind }) => {
      const all = store.list(kind).flatMap((resource) => store.operated.of(resource) ?? []);
      for (const { resource, operator } of all) {
        const { sections, values } = placesUsedBy(resource, operator);
        const onTheWay = [...sections, ...values].flatMap((place) => valuesAlong(resource, place));
        lookout.needs([
          onTheWay.filter((value) => typeof value === 'string'),
          // Pod annotations are not needed here: a snapshot keeps those that the policy reads in the stand-in.
          values.filter((place) => !isAnnotations(place.at(-1))).map((place) => getField(resource, place)),
        ]);
      }
      const found = all
        .map((operated) => ({ operated, parts: partsOf(operated) }))
        .filter(({ parts }) => parts.length > 0);
      const selection = { ...selectionOf(policy, kind), as: subjectKindsOf(policy) };
      const resources = found.map(({ operated }) => operated.resource);
      lookout.ask((omissions) => omissions.onSelection(kind, selection, resources));
      return found;
    });
}

/** A resource that fits the match has all its components selected; any other, those whose workloads or pods fit. */
function compilePartSelection(policy: Policy, store: Store): (operated: Operated) => OperatedPart[] {
  const { kinds: _, exclude, ...conditions } = policy.match ?? {};
  const [mismatchOf, exclusionOf] = [compileMatch(conditions, store), compileMatch({ exclude }, store)];
  const kinds = subjectKindsOf(policy);
  const withPodLabels = (child: AnyObject) => [
    child,
    { ...child, metadata: { ...child.metadata, labels: podTemplateOf(child)?.metadata?.labels } },
  ];
  return ({ resource, parts }) =>
    resource.metadata.deletionTimestamp || exclusionOf(resource)
      ? []
      : parts.filter(({ component, children }) => {
          const faces = children.flatMap(withPodLabels);
          const isSelected = [resource, ...faces].some((object) => !mismatchOf(object));
          return kinds.includes(standInKindOf(component)) && isSelected && !faces.some(exclusionOf);
        });
}

/** A message if the state has an operator's pods that fit the policy, but not the resource in which to correct them. */
export function unseenOperatorsOf(policy: Policy, store: Store): string | undefined {
  const { kinds: _, ...conditions } = policy.match ?? {};
  const mismatchOf = compileMatch(conditions, store);
  const kindsOf = (pod: AnyObject) =>
    store.operated.operators.filter((operator) => looksLikeChild(pod, operator)).map(({ kind }) => kind);
  const unseen = operatorsReachedBy(policy)
    .map(({ kind }) => kind)
    .filter(
      (kind) => !store.knows(kind) && store.where('Pod', 'operator', kindsOf, kind).some((pod) => !mismatchOf(pod)),
    );
  return unseen.length > 0 ? `the state has no ${listOf(unseen, 'or')} objects, although it has their pods` : undefined;
}

function valuesAlong(value: unknown, [step, ...rest]: FieldPlace): unknown[] {
  if (step === undefined) return [];
  const child = childAt(value, step);
  // Finding a list entry by its name reads the names of all entries.
  const names =
    typeof step === 'object' && Array.isArray(value) ? value.flatMap((entry) => [entry, childAt(entry, 'name')]) : [];
  return [child, ...names, ...valuesAlong(child, rest)];
}
