import { hasOnlyWordsOf } from '../../core/base/quotes.js';
import type { Discretion } from '../../core/kube/discretion.js';
import { type FieldPath, formatPath, getField } from '../../core/kube/field-path.js';
import { type AnyObject, homeNamespaceOf } from '../../core/kube/identity.js';
import { kindOf } from '../../core/kube/kinds.js';
import { isLeftOut, isWithheld } from '../../core/kube/left-out.js';
import { scalarsIn, secrecyAt, textOf } from '../../core/kube/private-text.js';
import type { Change } from '../../core/plan/change.js';
import type { Hold } from '../../core/plan/plan.js';
import { keysIn, walk } from '../../core/yaml/location.js';
import { settingsHint } from '../../policy/settings/hint.js';

/** What a route may take from the cluster into Git. */
export interface Repetition {
  allows(text: string): boolean;
  /** The record has the keys of a field as they are, so an app's file is not the only place that they reach. */
  readonly allowsKeys?: boolean;
  /** A further way to get the change through. */
  remedy?(): string;
}

/** `takeOver` is the consent that Git has an object's text. */
export function repetitionInManifest(live: AnyObject, isTakenOver: boolean): Repetition {
  const match = { namespaces: [homeNamespaceOf(live)].filter(Boolean), names: [live.metadata.name] };
  return {
    allows: () => isTakenOver,
    allowsKeys: isTakenOver,
    remedy: () =>
      ` Or let Git own the object from now on, with a new snapshot after this is in trueup.yaml:\n${settingsHint('takeOver', match)}`,
  };
}

/** An app's files may repeat what they give, or gave, already. */
export function repetitionInSource(built: unknown): Repetition {
  return { allows: (text) => hasOnlyWordsOf(text, scalarsIn(built)) };
}

/** Promise 8: a field goes to Git with the policy's own words, and with no free text of the cluster. */
export function checkPrivateText(
  object: AnyObject,
  fields: readonly Pick<Change, 'path' | 'policies'>[],
  discretion: Discretion,
  { allows, allowsKeys, remedy }: Repetition,
): Hold | undefined {
  const hasText = (path: FieldPath) =>
    [...walk(getField(object, path))].some(([location, value]) => {
      const text = textOf(value);
      if (text === undefined) return false;
      if (isLeftOut(text)) return isWithheld(text) && !allows(text);
      return !discretion.privatePartsOf(text, secrecyAt(kindOf(object), [...path, ...location], value)).every(allows);
    });
  const hasKey = (path: FieldPath) =>
    [...scalarsIn(path), ...keysIn(getField(object, path))].some((key) => discretion.isCopied(key));
  const leak = fields.find(({ path }) => hasText(path) || (!allowsKeys && hasKey(path)));
  return (
    leak && {
      reason: 'credential',
      policies: leak.policies.length > 0 ? leak.policies : undefined,
      message: `${formatPath(discretion.ofPath(leak.path))} would take text from the cluster into Git, and that may be a password. Move it to a Secret or, if it is harmless, spell it out in the policy's own file. Then take a new snapshot.${remedy?.() ?? ''}`,
    }
  );
}
