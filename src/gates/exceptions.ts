import type { Problem } from '../base/problems.js';
import { suggest } from '../base/words.js';
import type { Store } from '../cluster/store.js';
import type { Intent } from '../evaluate/intent.js';
import type { AnyObject } from '../kube/identity.js';
import { compileMatch, matchesCluster } from '../policy/match.js';
import type { Exception } from '../settings/settings.js';

function hasExpired({ until }: Exception, today: string): boolean {
  return until !== undefined && until < today;
}

/** Finds the exception for an intent. One that names a claim covers its volume, and one that names a workload its pods. */
export function compileExceptions(exceptions: readonly Exception[], store: Store, today: string) {
  const active = exceptions
    .filter((exception) => !hasExpired(exception, today))
    .map((exception) => ({ exception, mismatchOf: compileMatch(exception.match ?? {}, store) }));
  return ({ policy, subject, standsFor = [] }: Intent, target: AnyObject): Exception | undefined =>
    active.find(
      ({ exception, mismatchOf }) =>
        exception.policy === policy.name &&
        [target, subject, store.workloadOf(target), ...standsFor].some((object) => object && !mismatchOf(object)),
    )?.exception;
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
    if (!use.policies.includes(policy))
      return warn(`is unused, since no policy has that name${suggest(policy, use.policies)}`);
    const couldBeUsed = use.clustersOf(policy).some((cluster) => matchesCluster(match, cluster));
    return couldBeUsed && !use.used.has(exception)
      ? warn('is unused, since it keeps nothing from being corrected; remove it')
      : [];
  });
}
