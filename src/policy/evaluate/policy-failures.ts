import { NotInSnapshot } from '../../cluster/store/omissions.js';
import { getOrCreate } from '../../core/base/collections.js';
import { InputError, messageOf, type Problem, throwProblems } from '../../core/base/problems.js';
import { count } from '../../core/base/words.js';
import { type AnyObject, idOf } from '../../core/kube/identity.js';
import { callSiteOf } from '../define/call-site.js';
import { locationOf, type Policy } from '../define/policy.js';

/** Gathers the errors that policies throw, and reports each once, however many objects it occurs on. */
export class PolicyFailures {
  private readonly failures = new Map<string, { where: string; policy: string; cause: string; objects: string[] }>();

  attempt<T>(policy: Policy, subject: AnyObject | undefined, step: () => T): T | undefined {
    try {
      return step();
    } catch (error) {
      if (error instanceof InputError || error instanceof NotInSnapshot) throw error;
      const site = callSiteOf(error);
      const isOwnFile = site && policy.source && site.file.endsWith(policy.source.file);
      const where = isOwnFile ? `${policy.source.file}:${site.line}` : locationOf(policy);
      const failure = { where, policy: policy.name, cause: messageOf(error) };
      const { objects } = getOrCreate(this.failures, JSON.stringify(failure), () => ({ ...failure, objects: [] }));
      if (subject) objects.push(idOf(subject));
      return undefined;
    }
  }

  forget({ name }: Policy): void {
    for (const [key, { policy }] of this.failures) if (policy === name) this.failures.delete(key);
  }

  throwIfAny(): void {
    throwProblems(
      [...this.failures.values()].map(({ where, policy, cause, objects: [first, ...others] }): Problem => {
        const more = others.length > 0 ? ` and ${count(others.length, 'other')}` : '';
        return { where, message: `policy ${policy} failed${first ? ` on ${first}${more}` : ''}: ${cause}` };
      }),
    );
  }
}
