import { isObject } from '../../../core/base/json.js';
import type { Problem } from '../../../core/base/problems.js';
import { TypedYaml } from '../../../core/base/typed-yaml.js';
import { listOf, suggest } from '../../../core/base/words.js';
import CATALOG from '../../../policy/catalog.js';
import { labelOf } from '../../../policy/define/check-policies.js';
import { validator } from '../../../policy/define/match-schema.js';
import type { Policy } from '../../../policy/define/policy.js';

const RULE_NAMES = CATALOG.map(({ ruleName }) => ruleName);

/** A list of policies, one policy, or several documents of either. What is wrong is added to the problems. */
export function parsePolicies(file: string, text: string, problems: Problem[]): Policy[] {
  return TypedYaml.parse(file, text)
    .flatMap((document) => document.entries())
    .flatMap((entry) => {
      const { name, rule: ruleName } = isObject(entry.value) ? entry.value : ({} as Record<string, unknown>);
      const rule = CATALOG.find((candidate) => candidate.ruleName === ruleName);
      if (!rule) {
        problems.push(entry.problem({ location: ['rule'], message: ruleFault(ruleName) }, labelOf(name)));
        return [];
      }
      entry.conformTo((value) => validator.check(rule.schema, value));
      // A rule may know the type of a value that its schema leaves open.
      entry.conformTo((value) => [...rule(value as never).violations]);
      const policy = rule(entry.value as never);
      for (const violation of policy.violations) problems.push(entry.problem(violation, labelOf(name)));
      return [{ ...policy, violations: [], source: { file, line: entry.line() } }];
    });
}

function ruleFault(name: unknown): string {
  if (typeof name === 'string') return `"${name}" is not known${suggest(name, RULE_NAMES)}`;
  return `is missing: a policy is a map with a name and a rule, which is ${listOf(RULE_NAMES, 'or')}`;
}
