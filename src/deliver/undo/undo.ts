import { describeMove } from '../../cluster/store/version-moves.js';
import { groupBy } from '../../core/base/collections.js';
import { equal } from '../../core/base/json.js';
import { applyDifferences, type Difference, diffObjects } from '../../core/kube/diff.js';
import { formatPath, getField, withField } from '../../core/kube/field-path.js';
import { type AnyObject, idOf } from '../../core/kube/identity.js';
import { parseImage } from '../../core/kube/image.js';
import { marksIn } from '../../core/kube/left-out.js';
import { authorsOf, touches } from '../../core/plan/change.js';
import { type Finding, findingOn, isHold } from '../../core/plan/plan.js';
import { createsObject, usesManifest } from '../../core/plan/routes.js';
import type { Reversal } from '../../memory/memory.js';
import { withWritten } from '../../memory/memory.js';
import { isAsBefore } from '../../memory/old-text.js';
import { hasValue, isSameSlot, otherPartIn, placeOf, reversed, slotsOf } from '../../memory/reversals.js';
import type { Intent } from '../../policy/evaluate/intent.js';
import { mergeIntents } from '../../policy/evaluate/merge.js';
import { downgradeOfUndoing, harmOfUndoing } from '../guards/undo.js';
import type { Target } from '../target.js';
import { isInGit } from '../target.js';
import type { Recovery } from './old-values.js';
import {
  belongTogether,
  CHANGED_SINCE,
  discretionOfUndo,
  keyOfRecovery,
  needsRecovery,
  type Recoveries,
} from './old-values.js';

const NEVER_IN_GIT =
  "its old value is free text, which the record does not keep, and no app's file in Git ever had it. Write a policy with the old value, or set it by hand";

export interface UndoOrders {
  /** The policies that this run is told to undo. An undo that an earlier run began goes on without being named here. */
  readonly asked: readonly string[];
  /** Whether undoing those policies may take a database back a version. */
  readonly allowDowngrade?: boolean;
  /** The policies that the project has now. If a deleted policy is back, its undo stops. */
  readonly present: readonly string[];
  /** Old values from Git's history. Undefined until that has been searched. */
  readonly recoveries?: Recoveries;
  isInScope(policy: string): boolean;
}

/** Gives a target the intents that undo deleted policies. The findings are about the fields that stay as they are. */
export function withUndo(given: Target, orders: UndoOrders): { target: Target; findings: Finding[] } {
  const { asked, present, isInScope } = orders;
  const findings: Finding[] = [];
  const recorded = [...(given.standing.record?.reversals ?? []), ...unrecordedOf(given, asked, findings)];
  const ordered = withOrders(recorded, given, orders, findings);
  const target = { ...given, reversals: ordered };
  const isDue = ({ undo, policy }: Reversal) => undo === 'asked' && isInScope(policy);

  const judged = ordered.map((one): Reversal => {
    if (!isDue(one)) return one;
    if (isRequired(one, target)) return { ...one, undo: 'over' };
    const reason = harmOfUndoing(one, target.live) ?? rivalOf(one, target, asked.includes(one.policy));
    if (reason) findings.push(staying(target, one, reason));
    // The undo goes on until the state shows it. Otherwise its manifest would leave the output before the sync.
    const isSynced =
      !isInGit(target) &&
      target.standing.recollection?.isConfirmed &&
      isUndoneIn(target.standing.baseline, one, target);
    return reason || isSynced ? { ...one, undo: 'over' } : one;
  });

  const downgrades = downgradesAmong(judged.filter(isDue), target);
  findings.push(...[...downgrades].map(([one, reason]) => staying(target, one, reason)));
  // A downgrade is not marked as over, so that a later undo with --allow-downgrade still finds it.
  const reversals = judged.map((one) => (downgrades.has(one) ? { ...one, undo: undefined } : one));

  const open = reversals.filter(({ undo, policy }) => undo === 'asked' && !present.includes(policy));
  const intents = [...groupBy(open, ({ policy }) => policy)].map(([name, own]) => intentOf(name, own, target));
  return {
    target: {
      ...given,
      reversals,
      discretion: discretionOfUndo(given.discretion, reversals),
      intents: [...given.intents, ...intents],
      isLapsed: given.isLapsed && intents.length === 0,
    },
    findings,
  };
}

/** Marks the reversals to undo as `asked`. If an old value cannot be found, its field stays, with a finding. */
function withOrders(
  reversals: readonly Reversal[],
  target: Target,
  { asked, allowDowngrade, present, recoveries, isInScope }: UndoOrders,
  findings: Finding[],
): Reversal[] {
  const irretrievable: Reversal[] = [];
  const searched = reversals.map((one): Reversal => {
    if (!isInScope(one.policy) || one.undo === 'over') return one;
    const isAsked = !present.includes(one.policy) && (one.undo || asked.includes(one.policy));
    const isGivenNow = allowDowngrade && asked.includes(one.policy);
    const hasConsent = isAsked && (isGivenNow || (one.allowDowngrade && !hasArrived(one, target)));
    const ordered: Reversal = { ...one, undo: isAsked ? 'asked' : undefined, allowDowngrade: hasConsent || undefined };
    if (!needsRecovery(ordered)) return ordered;
    const { old, lost }: Recovery = isInGit(target)
      ? (recoveries?.get(keyOfRecovery(idOf(target.live), one)) ?? {})
      : { lost: NEVER_IN_GIT };
    if (!lost) return { ...ordered, recovered: old };
    findings.push(staying(target, one, lost));
    irretrievable.push(one);
    // It is not marked as over, so that a later undo in a clone with more history still finds it.
    return { ...ordered, undo: undefined };
  });
  return searched.map((one) => {
    const lost = irretrievable.find((other) => one.undo === 'asked' && belongTogether(one, other));
    if (!lost) return one;
    if (!equal(one.path, lost.path)) findings.push(staying(target, one, `it goes with ${formatPath(lost.path)}`));
    return { ...one, undo: undefined, recovered: undefined };
  });
}

/** Whether the undo's manifest has been applied. If the database is newer after that, someone has upgraded it again. */
function hasArrived(reversal: Reversal, target: Target): boolean {
  const { recollection, baseline } = target.standing;
  if (isInGit(target) || !recollection?.isConfirmed) return false;
  return !hasValue(withWritten(baseline, recollection.memory.fields), reversal, reversal.to, true);
}

/** Whether trueup added a field only because the CRD requires it in a section. The field stays, as the section may. */
function isRequired({ path, from, to }: Reversal, { operated }: Target): boolean {
  const required = operated?.parts.flatMap(({ component }) => component.required) ?? [];
  return (
    from === undefined &&
    required.some(([place, value]) => equal(place, path) && [value, ...[value].flat()].some((one) => equal(one, to)))
  );
}

/**
 * The reversals that would downgrade a database without consent, and those of its version labels, each with a reason.
 */
function downgradesAmong(reversals: readonly Reversal[], target: Target): Map<Reversal, string> {
  const { live, operated, standing } = target;
  const found = new Map<Reversal, string>();
  for (const one of reversals.filter(({ allowDowngrade }) => !allowDowngrade)) {
    const isDone = !isInGit(target) && isUndoneIn(standing.committed, one, target);
    const move = isDone ? undefined : downgradeOfUndoing(one, live, operated);
    if (!move) continue;
    found.set(
      one,
      `a database would go back ${describeMove(move)}, which may not open the data that it has written. If you mean that, run trueup undo ${one.policy} --allow-downgrade`,
    );
    const version = parseImage(move.from)?.tag ?? move.from;
    for (const label of reversals)
      if (label.policy === one.policy && label.to === version && placeOf(label).includes('metadata'))
        found.set(label, 'it names the version of a database that stays');
  }
  return found;
}

/**
 * Reversals for written fields that have none in the record. A patched field goes back to what the app's files say. Any
 * other field stays, with a finding.
 */
function unrecordedOf(target: Target, asked: readonly string[], findings: Finding[]): Reversal[] {
  const { live, standing } = target;
  const memory = standing.recollection?.memory;
  const derived: Reversal[] = [];
  for (const { path, value, underPatch, policies } of memory?.fields ?? []) {
    for (const policy of policies.filter((name) => asked.includes(name))) {
      if (standing.record?.reversals?.some((one) => one.policy === policy && touches([one], path))) continue;
      // The Git route tells of a budget that a chart makes, since that may have another name than its record.
      if (memory?.chartMade?.policies.includes(policy)) continue;
      if (createsObject(memory)) {
        const message = 'It stays, since trueup deletes nothing. Delete it by hand once its manifest has left.';
        findings.push(findingOn(live, [policy], message));
      } else if (underPatch && policies.length === 1) {
        const slots = slotsOf(path, withField(live, path, underPatch.value), withField(live, path, value));
        derived.push(...slots.map((slot) => ({ policy, ...slot })));
      } else findings.push(staying(target, { policy, path }, 'the record does not say what it was before'));
    }
  }
  return derived;
}

function intentOf(name: string, reversals: readonly Reversal[], target: Target): Intent {
  const { live, owner } = target;
  const isDue = (one: Reversal, version: AnyObject) =>
    has(version, one, one.to, target) && !isChangedSince(version, one, target);
  return {
    // An undo changes only values that are still the policy's, so it never reverts someone else's upgrade.
    // `downgradesAmong` checks databases separately.
    policy: {
      name,
      allowOwners: owner.type === 'operator' ? [owner.kind] : undefined,
      allowDowngrade: true,
      violations: [],
    },
    subject: live,
    notes: [`It undoes ${name}.`],
    reversals,
    differencesFrom: (version) =>
      diffObjects(version, reversals.filter((one) => isDue(one, version)).reduce(reversed, version)),
  };
}

function has(version: AnyObject, reversal: Reversal, value: unknown, target: Target): boolean {
  return hasValue(version, reversal, value, version === target.live || !isInGit(target));
}

/** All reversals being undone in the same slot, since several policies may have changed one field in turn. */
function undoneWith(reversal: Reversal, { reversals = [] }: Target): Reversal[] {
  return reversals.filter((other) => other.undo === 'asked' && isSameSlot(other, reversal));
}

export function isUndoneIn(version: AnyObject, reversal: Reversal, target: Target): boolean {
  return !undoneWith(reversal, target).some(({ to }) => has(version, reversal, to, target));
}

export function isChangedSince(version: AnyObject, reversal: Reversal, target: Target): boolean {
  const known = undoneWith(reversal, target).flatMap(({ from, to }) => [from, to]);
  if (!known.some((value) => has(version, reversal, value, target))) return true;
  if (!reversal.part) return false;
  // The undo is of half an image. If someone has changed the other half, the old tag may not exist in that repository.
  const others = (target.reversals ?? []).filter(
    (other) => other.part !== reversal.part && equal(placeOf(other), placeOf(reversal)),
  );
  return ![reversal.beside, ...others.flatMap(({ from, to }) => [from, to])].includes(otherPartIn(version, reversal));
}

/** Why a field is no longer the undo's to change: someone has edited it since, or another policy wants its value. */
function rivalOf(reversal: Reversal, target: Target, isFirstRun: boolean): string | undefined {
  const { committed, record } = target.standing;
  // Two differences are no one's edit: a state that is behind Git, and a default that fills a field which we removed.
  const field = record?.fields.find(({ path }) => touches([reversal], path));
  const isBehind = field && isAsBefore(getField(committed, reversal.path), field);
  const hasDefault = !isFirstRun && reversal.from === undefined && record && !usesManifest(record);
  if (!isBehind && !hasDefault && isChangedSince(committed, reversal, target)) return CHANGED_SINCE;
  const isUnknown = !reversal.recovered && marksIn(reversal.from).length > 0;
  if (isUnknown || !has(committed, reversal, reversal.to, target)) return undefined;
  const undone = reversed(committed, reversal);
  const again = mergeIntents(target.intents, undone);
  if (isHold(again) || !has(applyDifferences(undone, again), reversal, reversal.to, target)) return undefined;
  // A value that the record leaves out matches any text, so also check that some policy really changes the field.
  const [rival] = authorsOf(reversal.path, again);
  return rival && `policy ${rival} wants it too`;
}

function staying({ live }: Target, { policy, path }: Pick<Reversal, 'policy' | 'path'>, reason: string): Finding {
  return findingOn(live, [policy], `${formatPath(path)} stays: ${reason}.`);
}

/** Findings for fields that someone has changed in the app's files since. Only a build of the app shows that. */
export function changedInGit(target: Target, committedAsBuilt: AnyObject | undefined): Finding[] {
  return (target.reversals ?? [])
    .filter((one) => one.undo === 'asked' && committedAsBuilt && isChangedSince(committedAsBuilt, one, target))
    .map((one) => staying(target, one, CHANGED_SINCE));
}

/** An undo's differences, without the fields that someone has changed in Git since, whether that is synced or not. */
export function ownPartOf<T extends Difference>(
  differences: readonly T[],
  { reversals }: Intent,
  target: Target,
  committedAsBuilt: AnyObject | undefined,
): readonly T[] {
  if (!reversals || !committedAsBuilt) return differences;
  const open = reversals.filter((one) => !isChangedSince(committedAsBuilt, one, target));
  return differences.filter(({ path }) => touches(open, path));
}
