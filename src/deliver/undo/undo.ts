import { describeMove } from '../../cluster/store/version-moves.js';
import { groupBy } from '../../core/base/collections.js';
import { equal } from '../../core/base/json.js';
import { applyDifferences, type Difference, diffObjects } from '../../core/kube/diff.js';
import { formatPath, getField, withField } from '../../core/kube/field-path.js';
import { type AnyObject, idOf, refOf } from '../../core/kube/identity.js';
import { parseImage } from '../../core/kube/image.js';
import { marksIn } from '../../core/kube/left-out.js';
import { authorsOf, touches } from '../../core/plan/change.js';
import { byPolicies, type Finding, isHold } from '../../core/plan/plan.js';
import { createsObject, usesManifest } from '../../core/plan/routes.js';
import type { Reversal } from '../../memory/memory.js';
import { isAsBefore } from '../../memory/old-text.js';
import { hasValue, isSameSlot, otherPartIn, placeOf, reversed, slotsOf } from '../../memory/reversals.js';
import type { Intent } from '../../policy/evaluate/intent.js';
import { mergeIntents } from '../../policy/evaluate/merge.js';
import { downgradeOfUndoing, harmOfUndoing } from '../guards/undo.js';
import type { Target } from '../target.js';
import { isInGit } from '../target.js';
import { belongTogether, keyOfRecovery, needsRecovery, type Recoveries } from './old-values.js';

const CHANGED_SINCE = 'someone has changed it since';
const NEVER_IN_GIT =
  "its old value is free text, which the record does not keep, and no app's file in Git ever had it. Write a policy with the old value, or set it by hand";

/** What becomes of the changes that deleted policies have made to one object. */
export interface Undoing {
  readonly intents: readonly Intent[];
  /** Those of the record, each marked with how far its undo has got. */
  readonly reversals: readonly Reversal[];
  readonly findings: readonly Finding[];
}

export interface UndoOrders {
  /** The policies that this run is told to undo. What an earlier run was told goes on, wave by wave. */
  readonly asked: readonly string[];
  /** Whether those may take a database back a version. */
  readonly allowDowngrade?: boolean;
  /** A policy that is back is not undone any further. */
  readonly present: readonly string[];
  /** Undefined as long as the apps' files have not been searched. */
  readonly recoveries?: Recoveries;
  isInScope(policy: string): boolean;
}

export function undoingOf(
  given: Target,
  { asked, allowDowngrade, present, recoveries, isInScope }: UndoOrders,
): Undoing {
  const { derived, findings } = unrecordedOf(given, asked);
  const irretrievable: Reversal[] = [];
  const searched = [...(given.standing.record?.reversals ?? []), ...derived].map((one): Reversal => {
    if (!isInScope(one.policy) || one.undo === 'over') return one;
    const isAsked = !present.includes(one.policy) && (one.undo || asked.includes(one.policy));
    const isGivenNow = allowDowngrade && asked.includes(one.policy);
    const hasConsent = isAsked && (isGivenNow || (one.allowDowngrade && !hasArrived(one, given)));
    const ordered: Reversal = { ...one, undo: isAsked ? 'asked' : undefined, allowDowngrade: hasConsent || undefined };
    if (!needsRecovery(ordered)) return ordered;
    const { old, lost } = isInGit(given)
      ? (recoveries?.get(keyOfRecovery(idOf(given.live), one)) ?? {})
      : { old: undefined, lost: NEVER_IN_GIT };
    if (!lost) return { ...ordered, recovered: old };
    findings.push(staying(given, one, lost));
    irretrievable.push(one);
    // Its undo is not over but called off, so that one in a clone with more history still finds it.
    return { ...ordered, undo: undefined };
  });
  const marked = searched.map((one): Reversal => {
    const lost = irretrievable.find((other) => one.undo === 'asked' && belongTogether(one, other));
    if (!lost) return one;
    if (!equal(one.path, lost.path)) findings.push(staying(given, one, `it goes with ${formatPath(lost.path)}`));
    return { ...one, undo: undefined, recovered: undefined };
  });
  const target = { ...given, reversals: marked };
  const judged = marked.map((one): Reversal => {
    if (one.undo !== 'asked' || !isInScope(one.policy)) return one;
    if (isRequired(one, target)) return { ...one, undo: 'over' };
    const reason = harmOfUndoing(one, target.live) ?? rivalOf(one, target, asked.includes(one.policy));
    if (reason) findings.push(staying(target, one, reason));
    // Its manifest must not leave the output before it is synced.
    const isSynced =
      !isInGit(target) &&
      target.standing.recollection?.isConfirmed &&
      isUndoneIn(target.standing.baseline, one, target);
    return reason || isSynced ? { ...one, undo: 'over' } : one;
  });
  const downgrades = downgradesAmong(
    judged.filter(({ undo, policy }) => undo === 'asked' && isInScope(policy)),
    target,
  );
  findings.push(...[...downgrades].map(([one, reason]) => staying(target, one, reason)));
  // Their undo is not over but called off, so that another with the flag still finds them.
  const reversals = judged.map((one) => (downgrades.has(one) ? { ...one, undo: undefined } : one));
  const byPolicy = groupBy(
    reversals.filter(({ undo, policy }) => undo === 'asked' && !present.includes(policy)),
    ({ policy }) => policy,
  );
  return { intents: [...byPolicy].map(([name, own]) => intentOf(name, own, target)), reversals, findings };
}

/** Whether the manifest that undoes it has been applied. If the database is newer after that, someone has raised it again. */
function hasArrived(reversal: Reversal, target: Target): boolean {
  const { recollection, baseline } = target.standing;
  if (isInGit(target) || !recollection?.isConfirmed) return false;
  const written = recollection.memory.fields.map(({ path, value }) => ({ path, to: value }));
  return !hasValue(applyDifferences(baseline, written), reversal, reversal.to, true);
}

/** What trueup has added only because a CRD demands it of a section. That section may outlast the policy. */
function isRequired({ path, from, to }: Reversal, { operated }: Target): boolean {
  const required = operated?.parts.flatMap(({ component }) => component.required) ?? [];
  return (
    from === undefined &&
    required.some(([place, value]) => equal(place, path) && [value, ...[value].flat()].some((one) => equal(one, to)))
  );
}

/** Those that would take a database back a version without consent, and the labels that name its version, with why. */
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

/** The fields that the record has no old value for. That of a patch is what its source says. */
function unrecordedOf(target: Target, asked: readonly string[]): { derived: Reversal[]; findings: Finding[] } {
  const { live, standing } = target;
  const memory = standing.recollection?.memory;
  const [derived, findings]: [Reversal[], Finding[]] = [[], []];
  for (const { path, value, underPatch, policies } of memory?.fields ?? []) {
    for (const policy of policies.filter((name) => asked.includes(name))) {
      if (standing.record?.reversals?.some((one) => one.policy === policy && touches([one], path))) continue;
      if (createsObject(memory)) {
        const message = 'It stays, since trueup deletes nothing. Delete it by hand once its manifest has left.';
        findings.push({ object: refOf(live), ...byPolicies([policy]), message });
      } else if (underPatch && policies.length === 1) {
        const slots = slotsOf(path, withField(live, path, underPatch.value), withField(live, path, value));
        derived.push(...slots.map((slot) => ({ policy, ...slot })));
      } else findings.push(staying(target, { policy, path }, 'the record does not say what it was before'));
    }
  }
  return { derived, findings };
}

function intentOf(name: string, reversals: readonly Reversal[], target: Target): Intent {
  const { live, owner } = target;
  const isDue = (one: Reversal, version: AnyObject) =>
    has(version, one, one.to, target) && !isChangedSince(version, one, target);
  return {
    // Only a value that is still the policy's own goes back, so no one else's upgrade does. A database needs more.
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

/** Policies that have changed one field in turn are undone in turn. */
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
  // An old tag means nothing in a repository that someone else has chosen.
  const others = (target.reversals ?? []).filter(
    (other) => other.part !== reversal.part && equal(placeOf(other), placeOf(reversal)),
  );
  return ![reversal.beside, ...others.flatMap(({ from, to }) => [from, to])].includes(otherPartIn(version, reversal));
}

/** Who else has a say in the field by now. */
function rivalOf(reversal: Reversal, target: Target, isFirstRun: boolean): string | undefined {
  const { committed: version, record } = target.standing;
  // The state may be behind Git, and once Git has lost a field the API server may fill in a default.
  const field = record?.fields.find(({ path }) => touches([reversal], path));
  const isBehind = field && isAsBefore(getField(version, reversal.path), field);
  const hasDefault = !isFirstRun && reversal.from === undefined && record && !usesManifest(record);
  if (!isBehind && !hasDefault && isChangedSince(version, reversal, target)) return CHANGED_SINCE;
  const isUnknown = !reversal.recovered && marksIn(reversal.from).length > 0;
  if (isUnknown || !has(version, reversal, reversal.to, target)) return undefined;
  const undone = reversed(version, reversal);
  const again = mergeIntents(target.intents, undone);
  if (isHold(again) || !has(applyDifferences(undone, again), reversal, reversal.to, target)) return undefined;
  // A mark fits the old text too, so only a policy that changes the field is a rival.
  const [rival] = authorsOf(reversal.path, again);
  return rival && `policy ${rival} wants it too`;
}

function staying({ live }: Target, { policy, path }: Pick<Reversal, 'policy' | 'path'>, reason: string): Finding {
  return { object: refOf(live), ...byPolicies([policy]), message: `${formatPath(path)} stays: ${reason}.` };
}

/** Only the build shows that the owner of an app's files has changed a field there. */
export function changedInGit(target: Target, committedAsBuilt: AnyObject | undefined): Finding[] {
  return (target.reversals ?? [])
    .filter((one) => one.undo === 'asked' && committedAsBuilt && isChangedSince(committedAsBuilt, one, target))
    .map((one) => staying(target, one, CHANGED_SINCE));
}

/** What an undo still has to do. A field that its owner has changed in Git is theirs, even before that is synced. */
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
