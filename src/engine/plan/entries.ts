import { sortBy, unique, uniqueBy } from '../../core/base/collections.js';
import { applyDifferences } from '../../core/kube/diff.js';
import { idOf, refOf } from '../../core/kube/identity.js';
import { policiesOf, touches } from '../../core/plan/change.js';
import { createsObject, usesManifest } from '../../core/plan/routes.js';
import type { Manifest } from '../../deliver/delivery.js';
import { isChangedSince, isUndoneIn } from '../../deliver/undo/undo.js';
import type { Memory, Recorded, Reversal, Told } from '../../memory/memory.js';
import { isOpaque, reversalOf, slotsOf, withReversals } from '../../memory/reversals.js';
import { changesOf } from '../../policy/evaluate/merge.js';
import { sideRestartersOf } from '../gates/restarts.js';
import type { Decision } from './decision.js';

/** One object in a cluster's output: always in the record, and in a file if it has a manifest or a text to keep. */
export interface Entry {
  readonly memory: Memory;
  readonly manifest?: Manifest;
  readonly text?: string;
}

export function unchangedEntry(record: Recorded): Entry {
  return { memory: record, text: usesManifest(record) ? record.text() : undefined };
}

export function entryOf(decision: Decision): Entry | undefined {
  const { delivery, stop, target } = decision;
  const { record, recollection, predecessor } = target.standing;
  const reversals = reversalsOf(decision);
  const rest = { told: toldOf(decision), reversals: reversals.length > 0 ? reversals : undefined };
  if (delivery?.memory) return { memory: { ...delivery.memory, ...rest }, manifest: delivery.manifest };
  if (stop?.type === 'waiting' && record) return unchangedEntry({ ...record, ...rest });
  if (stop?.type === 'waiting' && predecessor) return unchangedEntry(predecessor);
  if (!record || !recollection) return undefined;
  // Fields recalled from annotations have their live values, which anyone may have set, so drop private text.
  const fields = recollection.memory.fields.map((field) => ({
    ...field,
    value: target.discretion.ofNew(field.path, field.value),
  }));
  return { memory: { ...recollection.memory, fields, uid: record.uid, createdAt: record.createdAt, ...rest } };
}

/**
 * The notes and risks of a change. The record keeps them, since a later run that shows the change as pending could not
 * work them out again.
 */
export function toldOf(decision: Decision): Told | undefined {
  const { delivery, target } = decision;
  const earlier = target.standing.record?.told;
  if (!delivery || delivery.fresh.length === 0) return earlier;
  const all = [...(earlier?.restarted ?? []), ...sideRestartersOf(delivery).map(refOf)];
  const restarted = all.length > 0 ? sortBy(uniqueBy(all, idOf), idOf) : undefined;
  const { file, notes = [], risks = [] } = delivery;
  const told = { file, notes: unique([...policyNotesOf(decision), ...notes]), risks, restarted };
  return file || restarted || told.notes.length + risks.length > 0 ? told : undefined;
}

/** The notes of the policies that are not stopped. An undo's note counts only if the undo changes something. */
export function policyNotesOf({ delivery, outcomes }: Decision): string[] {
  const authors = policiesOf(delivery?.changes ?? []);
  return outcomes.flatMap(({ intent, ...outcome }) =>
    'missing' in outcome || (intent.reversals && !authors.includes(intent.policy.name)) ? [] : intent.notes,
  );
}

function reversalsOf(decision: Decision): Reversal[] {
  const { reversals = decision.target.standing.record?.reversals ?? [] } = decision.target;
  return withReversals(
    reversals.map((reversal) => (isOverInGit(reversal, decision) ? { ...reversal, undo: 'over' } : reversal)),
    freshReversalsOf(decision),
  );
}

/**
 * Whether an undo in an app's files is over. It lasts until the state shows it, since waves and stages wait for that.
 */
function isOverInGit(reversal: Reversal, { target, delivery, outcomes, isStopped }: Decision): boolean {
  const intent = outcomes.find((outcome) => outcome.intent.reversals?.includes(reversal))?.intent;
  if (!intent || isStopped(intent) || !delivery?.committedAsBuilt) return false;
  // The old and new value differ only in text that the record leaves out, so the state can never show the undo.
  if (isOpaque(reversal) && touches(delivery.fresh, reversal.path)) return true;
  // Another policy may take the field over in this very run.
  const built = applyDifferences(delivery.committedAsBuilt, delivery.fresh);
  const isAwaited = touches(delivery.changes, reversal.path) && !touches(delivery.fresh, reversal.path);
  return isUndoneIn(target.live, reversal, target) || (!isAwaited && isChangedSince(built, reversal, target));
}

function freshReversalsOf({ target: { discretion }, delivery, outcomes, isStopped }: Decision): Reversal[] {
  if (!delivery || createsObject(delivery)) return [];
  const { before, changes: all } = delivery.undoable ?? { before: delivery.committed, changes: delivery.fresh };
  const intents = outcomes.map(({ intent }) => intent).filter((intent) => !intent.reversals && !isStopped(intent));
  return intents.flatMap((intent) => {
    const policy = intent.policy.name;
    const own = all.filter(({ policies }) => policies.includes(policy));
    return own.flatMap(({ path, policies }) => {
      // If several policies change one field, each can undo only the part that it would change by itself.
      const changes = policies.length > 1 ? changesOf(intent, before).filter((change) => touches([change], path)) : all;
      return slotsOf(path, before, applyDifferences(before, changes)).map((slot) => ({
        // A manifest shows the value in clear anyway, so the record need not hide it.
        ...reversalOf(policy, slot, discretion, usesManifest(delivery)),
        ...delivery.editFor?.(path),
      }));
    });
  });
}
