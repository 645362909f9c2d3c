import { unique } from '../base/collections.js';
import { equal } from '../base/json.js';
import { listOf } from '../base/words.js';
import { applyDifferences, type Difference, diffObjects } from '../kube/diff.js';
import { type FieldPath, formatPath, overlaps } from '../kube/field-path.js';
import type { AnyObject } from '../kube/identity.js';
import { isTolerationsPath } from '../kube/tolerations.js';
import type { Hold } from './plan.js';
import type { Proposal } from './proposal.js';

export interface Change extends Difference {
  readonly policies: readonly string[];
}

// Policies may build on each other's results, but a longer chain than this is a fight.
const MAX_PASSES = 5;

export function changesOf(proposal: Proposal, version: AnyObject): Change[] {
  return proposal.differencesFrom(version).map((difference) => ({ ...difference, policies: [proposal.policy.name] }));
}

export function policiesOf(changes: readonly Pick<Change, 'policies'>[]): string[] {
  return unique(changes.flatMap(({ policies }) => policies)).sort();
}

export function authorsOf(path: FieldPath, changes: readonly Pick<Change, 'path' | 'policies'>[]): string[] {
  return policiesOf(changes.filter((change) => overlaps(change.path, path)));
}

/**
 * Runs the proposals in turn until none has anything left to change. That also finds the fight with a policy that
 * is content with the state, which would otherwise start only after the sync.
 */
export function mergeProposals(proposals: readonly Proposal[], base: AnyObject): Change[] | Hold {
  const first = proposals.flatMap((proposal) => changesOf(proposal, base));
  if (first.length === 0 || proposals.length === 1) return first;
  const disputed = first.find((a) => first.some((b) => contradict(a, b)));
  if (disputed) return conflict(disputed.path, first);

  const log: Change[] = [];
  let current = base;
  for (let pass = 0; pass < MAX_PASSES; pass++) {
    const start = current;
    for (const proposal of proposals) {
      const changes = changesOf(proposal, current);
      current = applyDifferences(current, changes);
      log.push(...changes);
    }
    if (current === start) {
      return diffObjects(base, current).map((difference) => ({
        ...difference,
        policies: authorsOf(difference.path, log),
      }));
    }
  }
  return conflict(log.at(-1)?.path ?? [], log);
}

function contradict(a: Change, b: Change): boolean {
  return overlaps(a.path, b.path) && !isTolerationsPath(a.path) && !equal(a.to, b.to);
}

function conflict(path: FieldPath, changes: readonly Change[]): Hold {
  const policies = authorsOf(path, changes);
  const who = policies.length > 1 ? `Policies ${listOf(policies)} want` : `Policy ${policies[0]} wants`;
  return {
    reason: 'conflict',
    policies,
    message: `${who} different values in ${formatPath(path)}. Narrow a match, or add an exception.`,
  };
}
