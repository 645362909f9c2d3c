import type { Store } from '../../cluster/store/store.js';
import type { Problem } from '../../core/base/problems.js';
import { nearMissOf, suggest } from '../../core/base/words.js';
import type { AnyObject } from '../../core/kube/identity.js';
import type { Target } from '../../deliver/target.js';
import { CHECKS } from '../../policy/checks/catalog.js';
import { compileMatch, matchesCluster } from '../../policy/define/match.js';
import type { Policy } from '../../policy/define/policy.js';
import type { Intent } from '../../policy/evaluate/intent.js';
import type { Exception } from '../../policy/settings/settings.js';

type Exceptable = Pick<Intent, 'subject' | 'standsFor'> & { readonly policy: { readonly name: string } };

function hasExpired({ until }: Exception, today: string): boolean {
  return until !== undefined && until < today;
}

/** Finds the exception for an intent. An exception for a claim covers its volume, and one for a workload its pods. */
export function compileExceptions(exceptions: readonly Exception[], store: Store, today: string) {
  const active = exceptions
    .filter((exception) => !hasExpired(exception, today))
    .map((exception) => ({ exception, mismatchOf: compileMatch(exception.match ?? {}, store) }));
  return ({ policy, subject, standsFor = [] }: Exceptable, live: AnyObject): Exception | undefined =>
    active.find(
      ({ exception, mismatchOf }) =>
        exception.policy === policy.name &&
        [live, subject, store.workloadOf(live), ...standsFor].some((object) => object && !mismatchOf(object)),
    )?.exception;
}

/**
 * Finds the exceptions that keep an unready workload from blocking its wave. It needs one from each policy that has
 * restarted it. For a deleted policy, an exception from any policy that selects the workload will do.
 */
export function compileExcuses(
  exceptions: readonly Exception[],
  store: Store,
  today: string,
  policies: readonly string[],
): (workload: Pick<Target, 'live' | 'intents' | 'operated'>, restarters: readonly string[]) => Exception[] {
  const exceptionFor = compileExceptions(exceptions, store, today);
  return ({ live, intents, operated }, restarters) => {
    const standsFor = operated?.parts.flatMap(({ children }) => children);
    const named = (name: string) => exceptionFor({ policy: { name }, subject: live, standsFor }, live);
    const selecting = intents.map(({ policy }) => policy.name);
    const found = restarters.map((name) => {
      const isGone = ![...policies, ...selecting].includes(name);
      return named(name) ?? (isGone ? selecting.map(named).find(Boolean) : undefined);
    });
    return found.every((exception) => exception !== undefined) ? found : [];
  };
}

/** The exceptions that are not the audit's. A policy that has the name of a check shares that check's exceptions. */
export function exceptionsFromPolicies(exceptions: readonly Exception[], policies: readonly Policy[]): Exception[] {
  const checks = [...CHECKS, ...(policies[0]?.checks ?? [])];
  const has = (all: readonly { name: string }[], wanted: string) => all.some(({ name }) => name === wanted);
  return exceptions.filter(({ policy }) => has(policies, policy) || !has(checks, policy));
}

/**
 * An exception with a misspelt policy name protects nothing. `recorded` gives the record's names, which are no typos.
 */
export function misspeltExceptions(
  exceptions: readonly Exception[],
  today: string,
  policies: readonly string[],
  recorded: () => readonly string[],
): Problem[] {
  return exceptions.flatMap((exception) => {
    const { policy, reason, where = 'exceptions' } = exception;
    const meant = hasExpired(exception, today) ? undefined : nearMissOf(policy, policies);
    if (meant === undefined || recorded().includes(policy)) return [];
    const message = `the exception from ${policy} (${reason}) protects nothing, since no policy has that name; write "${meant}", or remove the exception`;
    return [{ where, message }];
  });
}

export interface ExceptionUse {
  readonly used: ReadonlySet<Exception>;
  readonly policies: readonly string[];
  /** The clusters in which each policy was evaluated. */
  clustersOf(policy: string): readonly string[];
}

export function reviewExceptions(exceptions: readonly Exception[], today: string, use: ExceptionUse): Problem[] {
  return exceptions.flatMap((exception) => {
    const { policy, reason, until, match = {}, where = 'exceptions' } = exception;
    const warn = (message: string) => [{ where, message: `the exception from ${policy} (${reason}) ${message}` }];
    if (hasExpired(exception, today))
      return warn(`expired on ${until}, so the policy applies again; extend or remove it`);
    if (use.used.has(exception)) return [];
    if (!use.policies.includes(policy))
      return warn(`is unused, since no policy has that name${suggest(policy, use.policies)}`);
    const couldBeUsed = use.clustersOf(policy).some((cluster) => matchesCluster(match, cluster));
    return couldBeUsed ? warn('is unused, since it keeps nothing from being corrected; remove it') : [];
  });
}
