import { equal, isObject, own } from '../../core/base/json.js';
import { listOf } from '../../core/base/words.js';
import { applyDifferences, diffObjects } from '../../core/kube/diff.js';
import { type FieldPath, formatPath, overlaps } from '../../core/kube/field-path.js';
import type { AnyObject } from '../../core/kube/identity.js';
import { attributed, authorsOf, type Change } from '../../core/plan/change.js';
import type { Hold } from '../../core/plan/plan.js';
import type { Intent } from './intent.js';

// Policies may build on each other's results. If they still make changes after this many passes, they conflict.
const MAX_PASSES = 5;

export function changesOf(intent: Intent, version: AnyObject): Change[] {
  return intent.differencesFrom(version).map((difference) => ({ ...difference, policies: [intent.policy.name] }));
}

/**
 * Runs the intents in turn until none has anything left to change. This also finds a conflict with a policy that is
 * satisfied today, but would object once the other's change is synced.
 */
export function mergeIntents(intents: readonly Intent[], base: AnyObject): Change[] | Hold {
  const first = intents.flatMap((intent) => changesOf(intent, base));
  if (first.length === 0 || intents.length === 1) return first;
  const disputed = first.find((a) => first.some((b) => contradict(a, b)));
  if (disputed) return conflict(disputed.path, first);

  const log: Change[] = [];
  let current = base;
  for (let pass = 0; pass < MAX_PASSES; pass++) {
    const start = current;
    for (const intent of intents) {
      const changes = changesOf(intent, current);
      current = applyDifferences(current, changes);
      log.push(...changes);
    }
    if (current === start) return attributed(diffObjects(base, current), log);
  }
  return conflict(log.at(-1)?.path ?? [], log);
}

/**
 * Whether two changes plainly conflict. Policies may change different parts of one image, list or map, and then only
 * running them in turn can tell.
 */
function contradict(a: Change, b: Change): boolean {
  if (!overlaps(a.path, b.path) || Array.isArray(a.to) || /image/i.test(String(a.path.at(-1)))) return false;
  if (!isObject(a.to) || !isObject(b.to) || a.path.length !== b.path.length) return !equal(a.to, b.to);
  return Object.entries(a.to).some(([key, value]) => {
    const [old, other] = [own(a.from, key), own(b.to, key)];
    return !equal(value, old) && !equal(other, old) && !equal(value, other);
  });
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
