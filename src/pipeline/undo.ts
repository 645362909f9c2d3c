import { groupBy, unique } from '../base/collections.js';
import { equal, isObject } from '../base/json.js';
import { isVolumeField } from '../cluster/operated-rollout.js';
import type { Intent } from '../evaluate/intent.js';
import { mergeIntents } from '../evaluate/merge.js';
import { isDestructive } from '../kube/destructive.js';
import { applyDifferences, diffObjects } from '../kube/diff.js';
import { formatPath, getField, itemsOn } from '../kube/field-path.js';
import { type AnyObject, isKind, refOf } from '../kube/identity.js';
import { sameQuantity } from '../kube/quantity.js';
import { isTolerationsPath } from '../kube/tolerations.js';
import { isApplied, type Reversal } from '../memory/memory.js';
import { reversed, slotsOf, valueIn } from '../memory/reversals.js';
import { touches } from '../plan/change.js';
import { byPolicies, type Finding, isHold } from '../plan/plan.js';
import type { Target } from '../routes/correction.js';

const CHANGED_SINCE = 'someone has changed it since';

/** What becomes of the changes that deleted policies have made to one object. */
export interface Undoing {
  readonly intents: readonly Intent[];
  /** Those of the record, each marked with how far its undo has got. */
  readonly reversals: readonly Reversal[];
  readonly findings: readonly Finding[];
}

/**
 * `asked` are the policies that this run is told to undo. What an earlier run was told goes on, wave by wave, unless
 * the policy is `present` again.
 */
export function undoingOf(target: Target, asked: readonly string[], present: readonly string[]): Undoing {
  const { live, owner, standing } = target;
  const { fields = [], route } = standing.recollection?.memory ?? {};
  const recorded = standing.record?.reversals ?? [];
  const findings: Finding[] = [];
  const report = (policy: string, message: string) =>
    findings.push({ object: refOf(live), ...byPolicies([policy]), message });

  const unrecorded = fields.flatMap((field) =>
    field.policies
      .filter(
        (policy) =>
          asked.includes(policy) &&
          !touches(
            recorded.filter((one) => one.policy === policy),
            field.path,
          ),
      )
      .flatMap((policy): Reversal[] => {
        const { path, value, underPatch } = field;
        const [under, over] = [underPatch?.value, value].map((to) => applyDifferences(live, [{ path, to }])) as [
          AnyObject,
          AnyObject,
        ];
        if (underPatch && field.policies.length === 1)
          return slotsOf(path, under, over).map((slot) => ({ policy, ...slot }));
        report(
          policy,
          route === 'create'
            ? 'It stays, since trueup deletes nothing. Delete it by hand once its manifest has left.'
            : `${formatPath(path)} stays: the record does not say what it was before.`,
        );
        return [];
      }),
  );
  const reversals = [...recorded, ...unrecorded].map((one): Reversal => {
    if (present.includes(one.policy)) return one.undo === 'asked' ? { ...one, undo: undefined } : one;
    if (one.undo === 'over' || !(one.undo || asked.includes(one.policy))) return one;
    const reason = reasonToStay(one, target);
    if (reason) report(one.policy, stays(one, reason));
    // Its manifest must not leave the output before it is synced.
    const isSynced =
      route && isApplied(route) && standing.recollection?.isConfirmed && !isInForce(one, standing.baseline);
    return { ...one, undo: reason || isSynced ? 'over' : 'asked' };
  });

  const allowOwners = owner.type === 'operator' ? [owner.kind] : undefined;
  const intents = [
    ...groupBy(
      reversals.filter(({ undo }) => undo === 'asked'),
      ({ policy }) => policy,
    ),
  ].map(
    ([name, own]): Intent => ({
      // Only a value that is still the policy's own goes back, so no one else's upgrade does.
      policy: { name, allowOwners, allowDowngrade: true, violations: [] },
      subject: live,
      notes: [`It undoes ${name}.`],
      reversals: own,
      differencesFrom: (version) =>
        diffObjects(version, own.filter((one) => isInForce(one, version)).reduce(reversed, version)),
    }),
  );
  return { intents, reversals, findings };
}

/** Whether an object has the policy's value. The API server adds its defaults to a new entry of a list. */
export function isInForce(reversal: Reversal, object: AnyObject): boolean {
  const { path, to } = reversal;
  const holds = (actual: unknown, written: unknown): boolean => {
    if (Array.isArray(written))
      return (
        Array.isArray(actual) &&
        actual.length === written.length &&
        written.every((entry, i) => holds(actual[i], entry))
      );
    if (!isObject(written)) return equal(actual, written) || sameQuantity(actual, written);
    return isObject(actual) && Object.entries(written).every(([key, inner]) => holds(actual[key], inner));
  };
  const value = valueIn(object, reversal);
  const hasPlace = itemsOn(path.slice(0, -1)).every((item) => getField(object, item) !== undefined);
  const isExact = typeof path.at(-1) === 'string' && typeof to === 'object';
  return hasPlace && (isExact ? equal(value, to) : holds(value, to));
}

function reasonToStay(reversal: Reversal, { live, operated, intents, standing }: Target): string | undefined {
  const { path, from, to } = reversal;
  if (isDestructive(path, from) || to === 'Retain') return 'an undo never lets data be deleted';
  if (path.at(-1) === 'storage' || (operated && isVolumeField(operated, path) && !Array.isArray(to)))
    return 'a volume cannot shrink';
  if (isKind(live, 'Pod') && isTolerationsPath(path)) return 'a pod cannot lose a toleration';

  const version = standing.expected;
  // The state may be behind Git, and still have what was there when the edit was reviewed.
  const was = standing.record?.fields.find((field) => equal(field.path, path))?.was;
  const isBehind = was && equal(getField(version, path), was.value);
  const hasDefault = from === undefined && reversal.undo && standing.record && !isApplied(standing.record.route);
  if (!isBehind && !hasDefault && isChangedSince(reversal, version)) return CHANGED_SINCE;
  const undone = reversed(version, reversal);
  const again = mergeIntents(intents, undone);
  if (isHold(again) || !isInForce(reversal, applyDifferences(undone, again))) return undefined;
  const wanting = unique(again.filter((change) => touches([change], path)).flatMap(({ policies }) => policies));
  return wanting.length > 0 ? `policy ${wanting[0]} wants it too` : undefined;
}

export function isChangedSince(reversal: Reversal, object: AnyObject): boolean {
  return !isInForce(reversal, object) && !isInForce({ ...reversal, from: reversal.to, to: reversal.from }, object);
}

function stays({ path }: Reversal, reason: string): string {
  return `${formatPath(path)} stays: ${reason}.`;
}

/** Only the build shows that the owner of an app's files has changed a field there. */
export function changedInGit({ live, reversals = [] }: Target, source: AnyObject | undefined): Finding[] {
  return reversals
    .filter((one) => one.undo === 'asked' && source && isChangedSince(one, source))
    .map((one) => ({ object: refOf(live), ...byPolicies([one.policy]), message: stays(one, CHANGED_SINCE) }));
}
