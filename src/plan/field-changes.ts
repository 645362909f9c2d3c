import { canonical } from '../base/json.js';
import type { Discretion } from '../kube/discretion.js';
import { formatPath, getField, withField } from '../kube/field-path.js';
import type { AnyObject } from '../kube/identity.js';
import { redact } from '../kube/redact.js';
import type { Change } from './change.js';
import { byPolicies, type FieldChange } from './plan.js';

/** For the plan. A held change may be held for the very credential that it sets, so each is redacted in its place. */
export function toFieldChanges(
  before: AnyObject,
  changes: readonly Change[],
  discretion: Discretion,
  isChecked = false,
): FieldChange[] {
  return changes.map(({ path, from, to, policies }) => {
    const shown = discretion.ofNew(
      path,
      printableValue(isChecked ? to : getField(redact(withField(before, path, to)), path)),
    );
    return {
      path: formatPath(discretion.ofPath(path)),
      from: discretion.ofOld(path, canonical(from), shown),
      to: discretion.withoutCopiedKeys(shown),
      ...byPolicies(policies),
    };
  });
}

function printableValue(value: unknown): unknown {
  return typeof value === 'bigint' ? String(value) : canonical(value);
}
