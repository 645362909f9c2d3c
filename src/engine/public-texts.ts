import { perObject, unique } from '../core/base/collections.js';
import { type AnyObject, idOf } from '../core/kube/identity.js';
import { fromAnnotations } from '../memory/annotations.js';
import type { History } from '../memory/memory.js';
import { writtenValuesIn } from '../memory/old-text.js';
import { recordsOf } from '../memory/recall.js';
import { matchesItsRevision } from '../memory/remember.js';
import type { Policy } from '../policy/define/policy.js';

/** The texts that are in Git already, and so are no secret: the policies' files, and what trueup wrote to an object. */
export function compilePublicTexts(policies: readonly Policy[], history: History): (object: AnyObject) => string[] {
  const ofPolicies = unique(policies.map(({ text, correct }) => text ?? String(correct)));
  return perObject((object: AnyObject) => {
    // The annotations name our fields but not their values. The revision's digest shows if the live values are ours.
    const annotated = fromAnnotations(object);
    const synced = annotated && matchesItsRevision(annotated) ? [annotated] : [];
    return [...ofPolicies, ...[...recordsOf(history, idOf(object)), ...synced].map(writtenValuesIn)];
  });
}
