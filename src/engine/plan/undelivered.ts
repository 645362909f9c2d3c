import { groupBy, unique, uniqueBy } from '../../core/base/collections.js';
import { formatPath } from '../../core/kube/field-path.js';
import type { Held, Undelivered, Waiting } from '../../core/plan/plan.js';
import { byPolicies, findingOn } from '../../core/plan/plan.js';
import type { Target } from '../../deliver/target.js';
import { pastAuthorsOf } from '../../memory/standing.js';
import type { Decision } from './decision.js';
import { toFieldChanges } from './field-changes.js';
import type { Outcome } from './outcomes.js';

export function heldOf({ target, outcomes }: Decision): Held[] {
  const held = outcomes.filter((outcome) => outcome.type === 'held');
  return [...groupBy(held, ({ hold }) => `${hold.reason} ${hold.message}`).values()].map((group) => {
    const { message, reason } = group[0].hold;
    return { ...undelivered(target, group, message), reason };
  });
}

export function waitingOf({ target, outcomes, stop }: Decision): Waiting[] {
  const entries = outcomes.flatMap((outcome) =>
    outcome.type === 'waiting'
      ? [{ ...undelivered(target, [outcome], outcome.message), waitsFor: outcome.waitsFor }]
      : [],
  );
  if (entries.length > 0 || stop?.type !== 'waiting' || stop.waitsFor === 'another-run') return entries;
  return [
    {
      ...undelivered(target, [], `What was written for it earlier has to change. ${stop.message}`),
      ...byPolicies(pastAuthorsOf(target.standing)),
      waitsFor: stop.waitsFor,
    },
  ];
}

export function exceptedOf({ target, outcomes }: Decision): Undelivered[] {
  return outcomes.flatMap((outcome) => {
    if (outcome.type !== 'excepted') return [];
    const { until, reason } = outcome.exception;
    return undelivered(
      target,
      [outcome],
      `Excepted ${until ? `until ${until}` : 'for good'}: ${reason}. Remove the exception to correct it.`,
    );
  });
}

function undelivered(
  { live, discretion, standing: { baseline } }: Target,
  outcomes: readonly Outcome[],
  message: string,
): Undelivered {
  // A policy may ask for one change twice, as for a ConfigMap that two selected workloads share.
  const missing = outcomes.flatMap((outcome) => ('missing' in outcome ? outcome.missing : []));
  const changes = uniqueBy(missing, (change) => `${change.policies} ${formatPath(change.path)}`);
  const policies = unique(outcomes.map(({ intent }) => intent.policy.name)).sort();
  return { ...findingOn(live, policies, message), fields: toFieldChanges(baseline, changes, discretion) };
}
