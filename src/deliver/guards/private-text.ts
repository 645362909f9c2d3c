import { hasOnlyWordsOf } from '../../core/base/quotes.js';
import type { Discretion } from '../../core/kube/discretion.js';
import { type FieldPath, formatPath, getField } from '../../core/kube/field-path.js';
import { type AnyObject, homeNamespaceOf } from '../../core/kube/identity.js';
import { kindOf } from '../../core/kube/kinds.js';
import { isLeftOut, isWithheld } from '../../core/kube/left-out.js';
import { scalarsIn, secrecyAt, textOf } from '../../core/kube/private-text.js';
import type { Authored } from '../../core/plan/change.js';
import type { Hold } from '../../core/plan/plan.js';
import { keysIn, walk } from '../../core/yaml/location.js';
import { settingsHint } from '../../policy/settings/hint.js';

/** Which free text of the cluster, such as an env value, a route may repeat in Git. */
export interface Repetition {
  allows(text: string): boolean;
  /**
   * Whether map keys that a policy has copied from private text may be written. The record would show them in clear.
   */
  readonly allowsKeys?: boolean;
  /** Advice to append to the hold's message. */
  remedy?(): string;
}

/** A manifest may repeat an object's free text only if `takeOver` in trueup.yaml lists the object. */
export function repetitionInManifest(live: AnyObject, isTakenOver: boolean): Repetition {
  return {
    allows: () => isTakenOver,
    allowsKeys: isTakenOver,
    remedy: () =>
      ` Or let Git own the object from now on, with a new snapshot after this is in trueup.yaml:\n${takeOverHint(live)}`,
  };
}

export function takeOverHint(live: AnyObject): string {
  return settingsHint('takeOver', { namespaces: [homeNamespaceOf(live)].filter(Boolean), names: [live.metadata.name] });
}

/** An edit of an app's files may repeat only text that is in `built`, since that text is in Git already. */
export function repetitionInSource(built: unknown): Repetition {
  return { allows: (text) => hasOnlyWordsOf(text, scalarsIn(built)) };
}

/** Holds a field that would take free text from the cluster into Git, since that text may be a password. */
export function checkPrivateText(
  object: AnyObject,
  fields: readonly Authored[],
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
