import type { DisruptionBudget } from '../../../cluster/store/budget-coverage.js';
import { replicasOf } from '../../../cluster/store/rollout.js';
import { sumOf } from '../../../core/base/collections.js';
import { equal } from '../../../core/base/json.js';
import { applyDifferences } from '../../../core/kube/diff.js';
import type { AnyObject } from '../../../core/kube/identity.js';
import { isKind } from '../../../core/kube/identity.js';
import { isSelectedBy } from '../../../core/kube/selector.js';
import { isWorkload, podTemplateOf } from '../../../core/kube/workloads.js';
import type { Change } from '../../../core/plan/change.js';
import { touches } from '../../../core/plan/change.js';
import type { Intent } from '../../../policy/evaluate/intent.js';
import { limitLike } from '../../../rehearsal/evict/arithmetic.js';
import type { Correction } from '../../correction.js';
import type { Subject } from './subject.js';

const KEYS = ['minAvailable', 'maxUnavailable'] as const;

/** If some changes replace a budget's limit by one of the other kind: the key that they remove. */
export function swappedLimitOf(live: AnyObject, changes: readonly Change[]): (typeof KEYS)[number] | undefined {
  const swaps = isKind(live, 'PodDisruptionBudget') && KEYS.every((key) => touches(changes, ['spec', key]));
  return KEYS.find((key) => swaps && changes.some(({ path, to }) => path[1] === key && to === undefined));
}

/**
 * Many charts have a value for only one of a budget's two limits. This gives that one the number which has the same
 * effect today, if all the policies are content with that.
 */
export function withLimitKept(correction: Correction, { siblings }: Subject, intents: readonly Intent[]): Correction {
  const key = swappedLimitOf(correction.desired, correction.asked);
  if (!key) return correction;
  const { spec } = correction.desired as DisruptionBudget;
  const covered = siblings()
    .filter(isWorkload)
    .filter((one) => isSelectedBy(spec.selector ?? {}, podTemplateOf(one)?.metadata?.labels));
  const to = limitLike(spec, key, sumOf(covered, replicasOf));
  const isLimit = ({ path }: Change) => KEYS.some((one) => equal(path, ['spec', one]));
  const restated = (changes: readonly Change[]) =>
    changes.flatMap((change) => (!isLimit(change) ? change : change.path[1] === key ? { ...change, to } : []));
  const limits = KEYS.map((one) => ({ path: ['spec', one], to: one === key ? to : undefined }));
  const desired = applyDifferences(correction.desired, limits);
  if (covered.length === 0 || intents.some((intent) => intent.differencesFrom(desired).length > 0)) return correction;
  return { ...correction, desired, asked: restated(correction.asked), changes: restated(correction.changes) };
}
