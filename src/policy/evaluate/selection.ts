import type { Need, Selection } from '../../cluster/state/state.js';
import type { Store } from '../../cluster/store/store.js';
import { unique } from '../../core/base/collections.js';
import { canonical } from '../../core/base/json.js';
import { listOf, plural } from '../../core/base/words.js';
import { type AnyObject, controllerOf, isKind } from '../../core/kube/identity.js';
import { BUILT_IN_KINDS, kindOf, namesKind } from '../../core/kube/kinds.js';
import { compileMatch } from '../define/match.js';
import { lookupNeedsOf, operatorsReachedBy, subjectNeedsOf } from '../define/needs.js';
import type { Policy } from '../define/policy.js';

export function allowsOwner({ allowOwners = [] }: Policy, kind: string): boolean {
  return allowOwners.some((allowed) => namesKind(allowed, kind));
}

/** Gives the reason that a policy does not select an object of one of its kinds, or undefined if it does. */
export function compileSelection(policy: Policy, store: Store): (object: AnyObject) => string | undefined {
  const mismatchOf = compileMatch(policy.match ?? {}, store);
  const exclusionOf = compileMatch({ exclude: policy.match?.exclude }, store);
  return (object) => {
    // A running pod is selected by its workload's name and labels too, and an exclusion of either leaves it out.
    const workload = policy.runningPods ? store.workloadOf(object) : undefined;
    const mismatch = workload
      ? (exclusionOf(object) ?? exclusionOf(workload) ?? (mismatchOf(workload) && mismatchOf(object)))
      : mismatchOf(object);
    if (mismatch) return mismatch === 'exclude' ? 'match.exclude leaves it out' : `it does not fit match.${mismatch}`;
    if (object.metadata.deletionTimestamp) return 'it is being deleted';
    if (!isKind(object, 'Pod')) return undefined;
    if (object.status?.phase === 'Succeeded' || object.status?.phase === 'Failed') return 'the pod has finished';
    const controller = controllerOf(object);
    if (!controller || policy.runningPods || allowsOwner(policy, kindOf(controller))) return undefined;
    return 'a controller owns the pod, and the policy does not say runningPods: true';
  };
}

/** The conditions by which a policy selects objects of a kind. A snapshot records them, to know what it covers. */
export function selectionOf({ match = {}, runningPods, allowOwners = [] }: Policy, kind: string): Selection {
  const { kinds: _, clusters: __, ...conditions } = match;
  // An operator's resource may also be selected for its pods' sake, and a snapshot must not confuse the two.
  const as = BUILT_IN_KINDS.has(kind) ? undefined : 'itself';
  return canonical({
    as,
    ...conditions,
    pods: kind === 'Pod' ? (runningPods ? 'running' : ['uncontrolled', ...allowOwners]) : undefined,
  });
}

export interface Coverage {
  readonly canRun: boolean;
  /** A message about what the policy has asked for and the state lacks. */
  readonly missing?: string;
  /** A message about kinds that the policy covers only by default, and that the state lacks. */
  readonly unseen?: string;
}

/** How much of what a policy needs the state has. A kind that was not read must be reported, not taken as compliant. */
export function coverageOf(policy: Policy, store: Store): Coverage {
  const isKnown = ({ kind }: Need) => store.resolve(kind).some((resolved) => store.knows(resolved));
  const subjects = subjectNeedsOf(policy);
  const required = lookupNeedsOf(policy).filter(({ optional }) => !optional);
  const absent = subjects.filter((need) => !isKnown(need));
  const hasOperators = operatorsReachedBy(policy).some(({ kind }) => store.knows(kind));
  const blocking = [
    ...(absent.length === subjects.length && !hasOperators ? absent : []),
    ...required.filter((need) => !isKnown(need)),
  ];
  if (blocking.length > 0) return { canRun: false, missing: `the state has no ${kindsOf(blocking)}` };

  // If a looked-up kind was listed in only some namespaces, the policy would take the other objects for missing.
  const partialLookup = required.map((need) => partialListing(need, store)).find(Boolean);
  if (partialLookup) return { canRun: false, missing: partialLookup };
  const partial = subjects
    .filter(isKnown)
    .map((need) => partialListing(need, store))
    .find(Boolean);
  const lacking = absent.length > 0 ? `the state has no ${kindsOf(absent)}` : undefined;
  return policy.match?.kinds
    ? { canRun: true, missing: lacking ?? partial }
    : { canRun: true, missing: partial, unseen: lacking };
}

function partialListing(need: Need, store: Store): string | undefined {
  const listed = store.listedNamespaces(store.resolve(need.kind)[0] ?? need.kind);
  if (!listed || need.namespaces?.every((namespace) => listed.includes(namespace))) return undefined;
  return `the state has the ${kindsOf([need])} of only ${listOf(listed)}`;
}

function kindsOf(needs: readonly Need[]): string {
  const names = needs.map(({ kind }) => (BUILT_IN_KINDS.has(kind) ? plural(kind) : `${kind} objects`));
  return listOf(unique(names), 'or');
}
