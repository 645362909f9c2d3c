import { equal } from '../../../core/base/json.js';
import { withoutDifferences } from '../../../core/kube/diff.js';
import { getField } from '../../../core/kube/field-path.js';
import type { AnyObject } from '../../../core/kube/identity.js';
import { listPaths, touches } from '../../../core/plan/change.js';
import type { Finding } from '../../../core/plan/plan.js';
import { findingOn } from '../../../core/plan/plan.js';
import type { AddedLines, Memory, Reversal } from '../../../memory/memory.js';
import { isSameSlot, placeOf } from '../../../memory/reversals.js';
import type { Attempts, Delivery } from '../../delivery.js';
import { deliveryTo } from '../../delivery.js';
import type { Stops } from '../../stops.js';
import type { GitCorrection } from '../correction/git-correction.js';
import type { Subject } from '../correction/subject.js';
import { affectedBy } from '../proof/affected.js';
import type { Tree } from '../repository/tree.js';
import type { Workshop } from '../workshop.js';
import type { AddedValue } from './added-values.js';
import { areIn, digestOfCopy, documentWith, isAdded, mayHaveCopies } from './added-values.js';
import { digestOfHidden, downgradeRemedy, hiddenBy, isList, slotValue } from './hidden.js';
import type { WatchedObject, WatchedValue } from './watch.js';
import { chartObjectOf, linesOf, treesWithout, watchValues, withTemplates } from './watch.js';

/** What a run has made of the files, and of the objects in them. */
export interface Attempted {
  /** If any is a hold, there are no edits, and the gates have to ask again. */
  readonly attempts: Attempts;
  /** The files with every edit. */
  readonly tree: Tree;
  readonly corrections: readonly GitCorrection[];
}

/** An object with Helm values of ours, once this run's edits are made. */
export interface Outlook {
  readonly subject: Subject;
  /** How things stood before. Undefined for an object that gets its first such value. */
  readonly watched?: WatchedObject;
  readonly correction?: GitCorrection;
  readonly delivery?: Delivery;
  /** The object without our values. */
  readonly source: AnyObject;
  /** The object with them, if they hid something before the run. */
  readonly desired?: AnyObject;
  readonly isStopped: boolean;
  /** The object waits for a later run, so the record must let that run see the same change of a lower layer. */
  readonly isWaiting: boolean;
}

/** The objects whose added values need a new note in the record: this run has edited their apps, or they hide a change. */
export async function outlooksOf(
  edited: Attempted,

  workshop: Workshop,
  stops: Stops,
): Promise<Outlook[]> {
  const { renderer } = workshop;
  const { tree, attempts } = edited;
  const watches = new Map((await watchValues(workshop)).map((one) => [one.subject.target, one]));
  const corrections = new Map(edited.corrections.map((one) => [one.target, one]));
  const newLinesOf = ({ target }: Subject) =>
    (corrections.get(target)?.wish.requests ?? []).flatMap(
      ({ path }) => deliveryTo(target, attempts)?.editFor?.(path)?.added ?? [],
    );
  const newcomers = edited.corrections.filter((one) => !watches.has(one.target) && newLinesOf(one).length > 0);
  const subjects = [
    ...[...watches.values()].map(({ subject }) => subject),
    ...(await withTemplates(newcomers, renderer)),
  ];
  if (subjects.length === 0) return [];
  const bare = treesWithout(subjects, (one) => [...linesOf(one.target), ...newLinesOf(one)], tree);
  const affected = new Set(await affectedBy(renderer.repository.tree, tree, workshop));
  const outlooks = subjects.map(async (subject): Promise<Outlook | []> => {
    const { target, app } = subject;
    const watched = watches.get(target);
    const isHiding = watched?.values.some(({ hidden, value }) => hidden.length > 0 || value.added.hides);
    if (!isHiding && !affected.has(app)) return [];
    const builtFrom = async (files: Tree) => chartObjectOf(subject, await renderer.build(app, files));
    const source = affected.has(app) ? await builtFrom(bare(subject)) : watched?.source;
    if (!source) return [];
    return {
      subject,
      watched,
      correction: corrections.get(target),
      delivery: deliveryTo(target, attempts),
      source,
      desired: isHiding ? await builtFrom(tree) : undefined,
      isStopped: stops.on(target) !== undefined,
      isWaiting: stops.allOn(target).some(({ type }) => type === 'waiting'),
    };
  });
  return (await Promise.all(outlooks)).flat();
}

/** An object's memory with what the next run needs to tell whether a layer below one of our values has changed. */
export function withValueNotes(memory: Memory, outlook: Outlook, tree: Tree): Memory {
  const reopened = outlook.correction?.reopened ?? [];
  const placed = memory.reversals?.map((one): Reversal => {
    if (!one.added || !touches(reopened, one.path)) return one;
    // A list that was written afresh may repeat other entries than before.
    const { added } = outlook.delivery?.editFor?.(one.path) ?? {};
    if (added) return { ...one, added: { ...one.added, ...added } };
    return areIn(one.added, tree) ? one : { ...one, added: undefined, file: one.added.file };
  });
  const reversals = placed?.map((one): Reversal => {
    if (!isAdded(one)) return one;
    const { file, document, additions } = one.added;
    const note = areIn(one.added, tree) && noteOn(one, placed, outlook, documentWith(one.added, tree));
    return { ...one, added: { file, document, additions, ...note } };
  });
  return { ...memory, reversals };
}

function noteOn(
  value: AddedValue,
  reversals: readonly Reversal[],
  outlook: Outlook,
  document: unknown,
): Pick<AddedLines, 'below' | 'copy' | 'hides'> {
  const { subject, watched, correction, source, desired, isWaiting } = outlook;
  const { target } = subject;
  const before =
    watched?.values.find((one) => one.value.policy === value.policy && isSameSlot(one.value, value)) ??
    watched?.values.find((one) => isList(value) && equal(one.value.path, value.path));
  const earlier = before?.value.added ?? value.added;
  const isWritten = touches(correction?.fresh ?? [], value.path);
  const hasMoved = !equal(slotValue(watched?.source ?? source, value), slotValue(source, value));
  const isSettled = before?.hidden.length ? isAnswered(value, before, outlook) : isWritten || hasMoved;
  const shown = target.discretion.ofOld(placeOf(value), slotValue(source, value), value.to);
  const below = isSettled ? { value: shown } : earlier.below;
  const lines = reversals.flatMap(({ added }) => added ?? []);
  const isOwnCopy = mayHaveCopies(value) && (before ? before.isOwnCopy : isWritten);
  const copy = isOwnCopy ? digestOfCopy(value.added, lines, document) : earlier.copy;
  if (isWaiting || !desired) return { below, copy, hides: earlier.hides };
  const noted = { ...value, added: { ...value.added, below } };
  const hidden = hiddenBy(noted, { target, reversals, source, committed: desired }, isOwnCopy);
  const stillHidden = hidden.filter(({ path }) => touches(before?.hidden ?? [], path));
  return { below, copy, hides: digestOfHidden(stillHidden, target) };
}

/** Whether this run has let a change below through, or a policy has overruled it. If not, the next run has to see it too. */
function isAnswered(
  value: AddedValue,
  { hidden }: WatchedValue,
  { correction, isStopped, isWaiting }: Outlook,
): boolean {
  const { path } = value;
  if (!correction || !touches(correction.reopened ?? [], path) || isStopped) return false;
  const isMerged = isList(value) || !hidden.some((one) => equal(one.path, path));
  return touches(correction.fresh, path) || (!isWaiting && (isMerged || touches(correction.asked, path)));
}

/** The owner has changed a lower layer, and a value of ours goes on hiding that. */
export function findingsOf(outlook: Outlook): Finding[] {
  const { subject, watched, desired, isWaiting } = outlook;
  if (!desired || isWaiting) return [];
  const { live } = subject.target;
  return (watched?.values ?? []).flatMap((one) => {
    const { value } = one;
    const left = one.hidden.filter(({ path, to }) => equal(getField(desired, path), to));
    if (left.length === 0) return [];
    const uncovered = withoutDifferences(desired, left);
    const remedy =
      downgradeRemedy('our value', desired, uncovered, subject.target) ??
      (isAnswered(value, one, outlook)
        ? 'To let it through, change the policy.'
        : 'To let it through, remove our value there and run trueup synth.');
    const message = `Its source has changed ${listPaths(left)}, which has no effect, since our value in ${value.added.file} overrides that. ${remedy}`;
    return [findingOn(live, [value.policy], message)];
  });
}
