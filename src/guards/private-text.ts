import { hasOnlyWordsOf } from '../base/quotes.js';
import type { Discretion } from '../kube/discretion.js';
import { formatPath, getField } from '../kube/field-path.js';
import { type AnyObject, homeNamespaceOf } from '../kube/identity.js';
import { kindOf } from '../kube/kinds.js';
import { isLeftOut, NOTE, notesOn } from '../kube/left-out.js';
import { secrecyAt } from '../kube/private-text.js';
import type { Change } from '../plan/change.js';
import type { Hold } from '../plan/plan.js';
import { settingsHint } from '../settings/hint.js';
import { textsIn, walk } from '../yaml/location.js';

/** What a route may take from the cluster into Git. */
export interface Repetition {
  allows(text: string): boolean;
  /** A further way to get the change through. */
  remedy?(): string;
}

/** `takeOver` is the consent that Git has an object's text. */
export function repetitionInManifest(live: AnyObject, isTakenOver: boolean): Repetition {
  const match = { namespaces: [homeNamespaceOf(live)].filter(Boolean), names: [live.metadata.name] };
  return {
    allows: () => isTakenOver,
    remedy: () => ` Or let Git own the object from now on, in trueup.yaml:\n${settingsHint('takeOver', match)}`,
  };
}

/** An app's files may repeat what they give, or gave, already. */
export function repetitionInSource(built: unknown): Repetition {
  return { allows: (text) => hasOnlyWordsOf(text, textsIn(built)) };
}

/** Promise 8: a field goes to Git with the policy's own words, and with no private text of the cluster. */
export function checkPrivateText(
  object: AnyObject,
  fields: readonly Pick<Change, 'path' | 'policies'>[],
  discretion: Discretion,
  { allows, remedy }: Repetition,
): Hold | undefined {
  const leak = fields.find(({ path }) =>
    [...walk(getField(object, path))].some(([location, text]) => {
      if (typeof text !== 'string') return false;
      if (isLeftOut(text)) return notesOn(text).includes(NOTE.private) && !allows(text);
      return !discretion.privatePartsOf(text, secrecyAt(kindOf(object), [...path, ...location], text)).every(allows);
    }),
  );
  return (
    leak && {
      reason: 'credential',
      policies: leak.policies.length > 0 ? leak.policies : undefined,
      message: `${formatPath(leak.path)} would take text from the cluster into Git, and that may be a password. Move it to a Secret or, if it is harmless, spell it out in the policy's own file.${remedy?.() ?? ''}`,
    }
  );
}
