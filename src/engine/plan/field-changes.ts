import { canonical } from '../../core/base/json.js';
import type { Discretion } from '../../core/kube/discretion.js';
import { formatPath, getField, withField } from '../../core/kube/field-path.js';
import type { AnyObject } from '../../core/kube/identity.js';
import { redact } from '../../core/kube/redact.js';
import type { Change } from '../../core/plan/change.js';
import { byPolicies, type FieldChange } from '../../core/plan/plan.js';

/**
 * Changes as the plan shows them. Unless `isChecked` says that they passed the guards, new values are redacted: a
 * change may be held for the very credential that it sets.
 */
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
