import { canonical } from '../base/json.js';
import { formatPath, getField, withField } from '../kube/field-path.js';
import type { AnyObject } from '../kube/identity.js';
import { redact } from '../kube/redact.js';
import type { Change } from './change.js';
import { byPolicies, type FieldChange } from './plan.js';

/** For the plan. A held change may be held for the very credential that it sets, so each is redacted in its place. */
export function toFieldChanges(before: AnyObject, changes: readonly Change[], isChecked = false): FieldChange[] {
  return changes.map(({ path, from, to, policies }) => ({
    path: formatPath(path),
    from: canonical(from),
    to: printableValue(isChecked ? to : getField(redact(withField(before, path, to)), path)),
    ...byPolicies(policies),
  }));
}

function printableValue(value: unknown): unknown {
  return typeof value === 'bigint' ? String(value) : canonical(value);
}
