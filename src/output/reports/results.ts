import { idOf } from '../../core/kube/identity.js';
import { policiesOf } from '../../core/plan/change.js';
import type { ClusterPlan, Finding } from '../../core/plan/plan.js';
import { describeField, effectOf } from './wording.js';

/** One verdict of one policy, for the formats that CI systems read. */
export interface Result {
  readonly policy: string;
  readonly outcome: 'change' | 'held' | 'finding' | 'waiting' | 'excepted' | 'not evaluated';
  /** The id of an object, or the policy's name. */
  readonly subject: string;
  readonly message: string;
}

export function resultsOf({ changes, held, findings, waiting, excepted, notEvaluated }: ClusterPlan): Result[] {
  const each = (outcome: Result['outcome'], entries: readonly Omit<Finding, 'policy'>[]) =>
    entries.flatMap(({ object, policies, message }) =>
      policies.map((name) => ({ policy: name, outcome, subject: idOf(object), message })),
    );
  const corrections = changes.flatMap((change) =>
    policiesOf(change.fields).map((policy) => {
      const fields = change.fields.filter((field) => field.policies.includes(policy));
      return {
        object: change.object,
        policies: [policy],
        message: [`${fields.map(describeField).join('; ')} (${effectOf(change)}).`, ...change.risks].join(' '),
      };
    }),
  );
  return [
    ...each('held', held),
    ...notEvaluated.map(
      ({ policy, message }): Result => ({ policy, outcome: 'not evaluated', subject: policy, message }),
    ),
    ...each('finding', findings),
    ...each('change', corrections),
    ...each('waiting', waiting),
    ...each('excepted', excepted),
  ];
}
