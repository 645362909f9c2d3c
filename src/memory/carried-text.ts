import { equal } from '../core/base/json.js';
import type { FieldPlace } from '../core/kube/field-path.js';
import { kindOf } from '../core/kube/kinds.js';
import { concealed, withoutOldText } from '../core/kube/private-text.js';
import { usesManifest } from '../core/plan/routes.js';
import type { Memory } from './memory.js';
import { placeOf } from './reversals.js';

/**
 * Earlier releases recorded an edited field whole: with a new arg came all the other args, which may be private. This
 * removes that text, so that it does not pass for a policy's own. Returns the same memory if there is none.
 */
export function withoutCarriedText(memory: Memory): Memory {
  if (usesManifest(memory)) return memory;
  const kind = kindOf(memory.object);
  const { fields, reversals = [] } = memory;
  const freeIn = (place: FieldPlace, value: unknown) => {
    const texts: string[] = [];
    concealed(kind, place, value, (text, secrecy) => secrecy !== 'open' && texts.push(text) > 0);
    return texts;
  };
  const hasAnyOf = (parts: readonly string[], text: string) => parts.some((part) => text.includes(part));
  const own = reversals.flatMap((one) =>
    freeIn(placeOf(one), one.to).filter((text) => !hasAnyOf(freeIn(placeOf(one), one.from), text)),
  );
  const old = [
    ...fields.flatMap(({ path, was, underPatch }) => freeIn(path, [was?.value, underPatch?.value])),
    ...reversals.flatMap((one) => freeIn(placeOf(one), one.from)),
  ].filter((text) => !own.includes(text));
  if (old.length === 0) return memory;

  const withoutOld = (place: FieldPlace, value: unknown) =>
    withoutOldText(kind, place, value, (text) => own.includes(text) || !hasAnyOf(old, text));
  const result = {
    ...memory,
    fields: fields.map((field) => ({ ...field, value: withoutOld(field.path, field.value) })),
    reversals: memory.reversals?.map((one) => {
      const to = withoutOld(placeOf(one), one.to);
      // If `to` loses text, `from` loses it too. The undo then has to ask Git's history, which shows any later edit.
      return equal(to, one.to) ? one : { ...one, from: withoutOld(placeOf(one), one.from), to };
    }),
  };
  return equal(result, memory) ? memory : result;
}
