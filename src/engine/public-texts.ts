import { getOrCreate, unique } from '../core/base/collections.js';
import { type AnyObject, idOf } from '../core/kube/identity.js';
import { fromAnnotations } from '../memory/annotations.js';
import type { History } from '../memory/memory.js';
import { writtenValuesIn } from '../memory/old-text.js';
import { recordsOf } from '../memory/recall.js';
import { digestOf } from '../memory/remember.js';
import type { Policy } from '../policy/define/policy.js';

/** The texts about an object that are in Git already: the policies, and what trueup has written to it. */
export function compilePublicTexts(policies: readonly Policy[], history: History): (object: AnyObject) => string[] {
  const ofPolicies = unique(policies.map(({ text, correct }) => text ?? String(correct)));
  const known = new WeakMap<AnyObject, string[]>();
  return (object) =>
    getOrCreate(known, object, () => {
      // Annotations give the values that the object has now. The revision tells whether those are still ours.
      const told = fromAnnotations(object);
      const synced = told?.revision.endsWith(digestOf(told.route, told.fields)) ? [told] : [];
      return [...ofPolicies, ...[...recordsOf(history, idOf(object)), ...synced].map(writtenValuesIn)];
    });
}
