import { lazy } from '../core/base/collections.js';
import { equal } from '../core/base/json.js';
import { isSpeltOut } from '../core/kube/credentials.js';
import { kindOf } from '../core/kube/kinds.js';
import { fitsRecorded } from '../core/kube/left-out.js';
import { withoutOldText } from '../core/kube/private-text.js';
import { withoutReviewedText } from '../core/kube/reviewed-text.js';
import { usesManifest } from '../core/plan/routes.js';
import type { Memory, Reversal, WrittenField } from './memory.js';
import { placeOf } from './reversals.js';

/**
 * The values that policies have written, as one text to search. The record's old values are not among them, since they
 * may be private.
 */
export function writtenValuesIn({ fields, reversals = [] }: Pick<Memory, 'fields' | 'reversals'>): string {
  return JSON.stringify([
    fields.map(({ path, value }) => [path, value]),
    reversals.map(({ to, through }) => [to, through]),
  ]);
}

function compileKnown(memory: Memory): (text: string) => boolean {
  const written = lazy(() => [writtenValuesIn(memory)]);
  return (text) => isSpeltOut([text], written());
}

/** Removes free text from the two places where a memory quotes the live object: `was` and `reviewed`. */
export function withoutLiveText(memory: Memory): Memory {
  const [kind, isKnown] = [kindOf(memory.object), compileKnown(memory)];
  return {
    ...memory,
    fields: memory.fields.map(({ was, ...field }) =>
      was ? { ...field, was: { value: withoutOldText(kind, field.path, was.value, isKnown) } } : field,
    ),
    reviewed: memory.reviewed && withoutReviewedText(kind, memory.reviewed, isKnown),
  };
}

/**
 * A memory as it is stored: without the old free text that a policy has replaced. If an earlier release recorded such
 * text for an object outside Git, that is the only copy, so it stays until it has been undone.
 */
export function asRecorded(given: Memory): Memory {
  const memory = withoutLiveText(given);
  const [kind, isKnown] = [kindOf(memory.object), compileKnown(memory)];
  const fields = memory.fields.map(({ underPatch, ...field }) =>
    underPatch
      ? { ...field, underPatch: { value: withoutOldText(kind, field.path, underPatch.value, isKnown) } }
      : field,
  );
  const reversals = memory.reversals?.map(
    ({ recovered: _, ...one }): Reversal =>
      usesManifest(memory) && one.undo !== 'over'
        ? one
        : { ...one, from: withoutOldText(kind, placeOf(one), one.from, isKnown) },
  );
  return { ...memory, fields, reversals };
}

/** Whether a field of the live object is still what it was before an edit of its app's files. */
export function isAsBefore(current: unknown, { was, value }: WrittenField): boolean {
  if (!was) return false;
  return equal(current, was.value) || (fitsRecorded(current, was.value) && !fitsRecorded(current, value));
}
