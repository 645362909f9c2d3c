import { describe, expect, it } from 'vitest';
import type { Operator } from '../../cluster/operators/operator.js';
import { groupBy } from '../../core/base/collections.js';
import { idOf } from '../../core/kube/identity.js';
import type { ClusterPlan, HoldReason } from '../../core/plan/plan.js';
import type { Policy } from '../../policy/define/policy.js';
import { type Objects, type TrialOptions, tryPolicies } from './try-policies.js';

/** Objects are named `Kind/namespace/name`. Whatever a case leaves out is expected not to happen. */
export interface PolicyCase extends TrialOptions {
  readonly name: string;
  readonly state: Objects;
  /** For each corrected object, the new value of each field, by its path as the plan prints it. */
  readonly corrections?: Readonly<Record<string, Readonly<Record<string, unknown>>>>;
  readonly held?: Readonly<Record<string, HoldReason>>;
  /** For each object, its findings, one a line: the text itself, or a pattern. */
  readonly findings?: Readonly<Record<string, string | RegExp>>;
  readonly notEvaluated?: boolean;
  /** Without this, a case in which the policy selects nothing fails, since it would pass whatever the policy did. */
  readonly selectsNothing?: boolean;
}

/** Declares a vitest test for each case. */
export function testPolicy(policies: Policy | readonly (Policy | Operator)[], cases: readonly PolicyCase[]): void {
  const names = [policies].flat().map(({ name }) => name);
  describe(names.join(', '), () => {
    for (const testCase of cases) it(testCase.name, () => expectPolicy(policies, testCase));
  });
}

/** Checks one case, inside a test of your own. */
export function expectPolicy(
  policies: Policy | readonly (Policy | Operator)[],
  testCase: Omit<PolicyCase, 'name'>,
): void {
  const {
    state,
    corrections = {},
    held = {},
    findings = {},
    notEvaluated = false,
    selectsNothing = notEvaluated,
  } = testCase;
  const { plan, selected, synced } = tryPolicies(policies, state, testCase);

  const patterns = Object.entries(findings).map(([id, text]) => [
    id,
    typeof text === 'string' ? text : expect.stringMatching(text),
  ]);
  expect(
    selected === 0,
    selectsNothing
      ? 'the policy was to select nothing'
      : 'the policy selected nothing; if that is the point, say selectsNothing: true',
  ).toBe(selectsNothing);
  expect(summaryOf(plan)).toEqual({ corrections, held, findings: Object.fromEntries(patterns), notEvaluated });
  const again = summaryOf(tryPolicies(policies, synced, testCase).plan).corrections;
  expect(again, 'the policy does not settle: run on the corrected state, it changes more').toEqual({});
}

function summaryOf({ changes, held, findings, notEvaluated }: ClusterPlan) {
  const byObject = groupBy(findings, ({ object }) => idOf(object));
  return {
    corrections: Object.fromEntries(
      changes.map(({ object, fields }) => [idOf(object), Object.fromEntries(fields.map(({ path, to }) => [path, to]))]),
    ),
    held: Object.fromEntries(held.map(({ object, reason }) => [idOf(object), reason])),
    findings: Object.fromEntries(
      [...byObject].map(([id, group]) => [id, group.map(({ message }) => message).join('\n')]),
    ),
    notEvaluated: notEvaluated.length > 0,
  };
}
