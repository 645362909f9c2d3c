import { unique } from '../base/collections.js';
import { type AnyObject, idOf } from '../kube/identity.js';
import type { History } from '../memory/memory.js';
import { recordsOf } from '../memory/recall.js';
import type { Policy } from '../policy/policy.js';

/** The texts about an object that are in Git already: the policies, and what the record says was written to it. */
export function compilePublicTexts(policies: readonly Policy[], history: History): (object: AnyObject) => string[] {
  const ofPolicies = unique(policies.map(({ text, correct }) => text ?? String(correct)));
  return (object) => [...ofPolicies, ...recordsOf(history, idOf(object)).map(({ fields }) => JSON.stringify(fields))];
}
