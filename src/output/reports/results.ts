import { idOf } from '../../core/kube/identity.js';
import { policiesOf } from '../../core/plan/change.js';
import type { ClusterPlan, FieldChange, Finding } from '../../core/plan/plan.js';
import { describeField, effectOf, effectOfSync } from './wording.js';

/** One verdict of one policy, for the formats that CI systems read. */
export interface Result {
  readonly policy: string;
  readonly outcome: 'change' | 'the sync also changes' | 'held' | 'finding' | 'waiting' | 'excepted' | 'not evaluated';
  /** The id of an object, or the policy's name. */
  readonly subject: string;
  readonly message: string;
}

export function resultsOf(cluster: ClusterPlan): Result[] {
  const { changes, syncChanges, syncNotes, held, findings, waiting, excepted, notEvaluated } = cluster;
  const each = (outcome: Result['outcome'], entries: readonly Omit<Finding, 'policy'>[]) =>
    entries.flatMap(({ object, policies, message }) =>
      policies.map((name) => ({ policy: name, outcome, subject: idOf(object), message })),
    );
  const told = (fields: readonly FieldChange[], effect: string, risks: readonly string[]) =>
    [`${fields.map(describeField).join('; ')} (${effect}).`.trim(), ...risks].join(' ');
  const corrections = changes.flatMap((change, i) =>
    policiesOf(change.fields).map((policy, j) => {
      // These formats have no place for the whole plan, so its risks go with its first change.
      const risks = i + j === 0 ? [...change.risks, ...cluster.risks] : change.risks;
      const fields = change.fields.filter((field) => field.policies.includes(policy));
      return { object: change.object, policies: [policy], message: told(fields, effectOf(change), risks) };
    }),
  );
  const withSync = syncChanges.map((one) => ({ ...one, message: told(one.fields, effectOfSync(one), one.risks) }));
  // These formats list everything under a policy, so a note goes with the first one that changes something.
  const [first] = syncNotes.length > 0 ? policiesOf(corrections) : [];
  const note = { outcome: 'the sync also changes', subject: 'apps', message: syncNotes.join(' ') } as const;
  return [
    ...each('held', held),
    ...notEvaluated.map(
      ({ policy, message }): Result => ({ policy, outcome: 'not evaluated', subject: policy, message }),
    ),
    ...each('finding', findings),
    ...each('change', corrections),
    ...each('the sync also changes', withSync),
    ...(first ? [{ policy: first, ...note }] : []),
    ...each('waiting', waiting),
    ...each('excepted', excepted),
  ];
}
