import { createRequire } from 'node:module';
import { createJiti } from 'jiti';
import { isOperator, violationsOf } from '../../../cluster/operators/operator.js';
import { isObject } from '../../../core/base/json.js';
import { formatViolation } from '../../../core/base/json-schema.js';
import { portableRelative } from '../../../core/base/paths.js';
import { InputError, messageOf, throwProblems } from '../../../core/base/problems.js';
import { callSiteOf } from '../../../policy/define/call-site.js';
import { isCheck } from '../../../policy/define/check.js';
import { definePolicy } from '../../../policy/define/define.js';
import type { Policy, ProjectDefinition } from '../../../policy/define/policy.js';

// With the alias, a policy's `import 'trueup'` gets the running trueup, whether or not the project has installed it.
const jiti = createJiti(import.meta.url, {
  alias: { trueup: createRequire(import.meta.url).resolve('trueup') },
  moduleCache: false,
  interopDefault: false,
});

/** The policies, operators and checks that a TypeScript or JavaScript module exports by default. */
export async function importPolicies(path: string, root: string): Promise<ProjectDefinition[]> {
  const file = portableRelative(root, path);
  const module = await jiti.import<{ default?: unknown }>(path).catch((error) => {
    const [message = '', place = ''] = messageOf(error).split('\n');
    const site = callSiteOf(error);
    const line = /:(\d+):\d+$/.exec(place)?.[1] ?? (site?.file === path ? site.line : undefined);
    throw new InputError({ where: line ? `${file}:${line}` : file, message: `cannot be loaded: ${message.trim()}` });
  });
  const exported = [module.default ?? (Array.isArray(module) || 'name' in module ? module : undefined)].flat(
    Number.POSITIVE_INFINITY,
  );
  if (!exported.every(isObject)) {
    throw new InputError({
      where: file,
      message: 'must export a policy, or a list of them, by default; start the name of a helper module with _',
    });
  }
  return exported.map((value) => {
    if (isCheck(value)) return value;
    if (isOperator(value)) {
      throwProblems(
        violationsOf(value).map((violation) => ({
          where: file,
          message: `operator ${value.name}: ${formatViolation(violation)}`,
        })),
      );
      return value;
    }
    const policy = Array.isArray(value.violations)
      ? (value as unknown as Policy)
      : { ...definePolicy(value as never), source: undefined };
    return {
      ...policy,
      source: { file: portableRelative(root, policy.source?.file ?? path), line: policy.source?.line ?? 1 },
    };
  });
}
