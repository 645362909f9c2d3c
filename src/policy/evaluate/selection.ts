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
    // A running pod goes with its workload, whose name and labels may be other than its own.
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

/** All that `compileSelection` goes by, for the objects of one kind. */
export function selectionOf({ match = {}, runningPods, allowOwners = [] }: Policy, kind: string): Selection {
  const { kinds: _, clusters: __, ...conditions } = match;
  // A resource may also be selected for its pods, which is another question.
  const as = BUILT_IN_KINDS.has(kind) ? undefined : 'itself';
  return canonical({
    as,
    ...conditions,
    pods: kind === 'Pod' ? (runningPods ? 'running' : ['uncontrolled', ...allowOwners]) : undefined,
  });
}

export interface Coverage {
  readonly canRun: boolean;
  /** What the policy asked for and the state lacks. */
  readonly missing?: string;
  /** Kinds that it covers only by default and the state lacks. */
  readonly unseen?: string;
}

/** Unknown is not compliant: tells how much of what a policy needs the state has. */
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

  // Half a list would look like missing objects to a policy that looks them up.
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
