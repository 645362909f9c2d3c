import { uniqueBy } from '../../../core/base/collections.js';
import { equal, isEmpty, isObject, own } from '../../../core/base/json.js';
import { REDACTED } from '../../../core/kube/annotations.js';
import type { Difference } from '../../../core/kube/diff.js';
import { fieldsOf } from '../../../core/kube/diff.js';
import type { FieldPath } from '../../../core/kube/field-path.js';
import { formatPath, getField, hasKey, itemKeyOf, outermostNew } from '../../../core/kube/field-path.js';
import type { AnyObject } from '../../../core/kube/identity.js';
import { kindOf } from '../../../core/kube/kinds.js';
import { isLeftOut, marksIn } from '../../../core/kube/left-out.js';
import { sameQuantity } from '../../../core/kube/quantity.js';
import { hasRedaction } from '../../../core/kube/redact.js';
import type { FieldSchema } from '../../../core/kube/schema.js';
import { childSchema, schemaOfKind } from '../../../core/kube/schema.js';
import { UNREAD } from '../apps/place.js';

/** The fields that a manifest sets and an object lacks, or has with another value. Defaults and respellings do not count. */
export function unmetIn(object: AnyObject, manifest: AnyObject): Difference[] {
  return unmet(object, contentOf(manifest), schemaOfKind(kindOf(object)), []);
}

/** The fields that the earlier manifest sets and the later one does not. A dropped list entry is one field. */
export function droppedBetween(earlier: AnyObject, later: AnyObject): FieldPath[] {
  const paths = fieldsOf(contentOf(earlier))
    .filter(({ path, to }) => !isBlank(to) && isEmpty(getField(later, path)))
    .map(({ path }) => outermostNew(path, later));
  return uniqueBy(paths, formatPath);
}

/** Whether the API server may have stored a manifest's value as `stored`. Hidden text fits anything. */
export function mayBeStoredAs(value: unknown, stored: unknown, schema?: FieldSchema): boolean {
  if (value == null || value === '' || equal(value, stored) || isHidden(value) || isHidden(stored)) return true;
  // The API server stores a zero as nothing, unless the field is one that can tell the two apart.
  if (stored == null) return isBlank(value);
  if (Array.isArray(value)) {
    const items = childSchema(schema, {});
    return (
      Array.isArray(stored) &&
      value.length === stored.length &&
      value.every((item, i) => mayBeStoredAs(item, stored[i], items))
    );
  }
  if (!isObject(value)) {
    // A custom resource has no schema here. Its 16.1 and 16.10 are versions, while 0.5 and 500m are amounts.
    const isAmount = schema ? schema.format === 'quantity' : /[a-z]$/im.test(`${value}\n${stored}`);
    // Helm trims each manifest, so the text at its end may lose the last line break.
    return String(value).trimEnd() === String(stored).trimEnd() || (isAmount && sameQuantity(value, stored));
  }
  if (!isObject(stored)) return false;
  // A struct gets defaults. A map such as a node selector does not, so there a further key is a difference.
  if (schema?.additionalProperties && Object.keys(stored).some((key) => own(value, key) == null)) return false;
  return Object.keys(value).every(
    (key) =>
      isDiscarded(key, stored, schema) || mayBeStoredAs(own(value, key), own(stored, key), childSchema(schema, key)),
  );
}

/** Whether a value has text that a snapshot leaves out, or that is redacted. */
export function hasHiddenText(value: unknown): boolean {
  return marksIn(value).length > 0 || hasRedaction(value);
}

function unmet(stored: unknown, value: unknown, schema: FieldSchema | undefined, path: FieldPath): Difference[] {
  if (isHidden(stored)) return [];
  if (isObject(value) && !schema?.atomic && (stored == null || isObject(stored))) {
    return Object.keys(value)
      .filter((key) => !isDiscarded(key, stored, schema))
      .flatMap((key) => unmet(own(stored, key), own(value, key), childSchema(schema, key), [...path, key]));
  }
  const mergeKeys = schema?.mergeKeys;
  if (Array.isArray(value) && mergeKeys) {
    const entries: unknown[] = Array.isArray(stored) ? stored : [];
    // Of two env variables with one name, the last counts.
    const byKey = new Map(value.filter(isObject).map((item) => [JSON.stringify(itemKeyOf(item, mergeKeys)), item]));
    return [...byKey.values()].flatMap((item) => {
      const key = itemKeyOf(item, mergeKeys);
      const entry = entries.findLast((other) => hasKey(other, key));
      return entry
        ? unmet(entry, item, childSchema(schema, key), [...path, key])
        : [{ path: [...path, key], from: undefined, to: item }];
    });
  }
  // An empty text gets a default in most fields, but not in an env variable.
  const isCleared = value === '' && path.at(-1) === 'value' && Boolean(stored);
  return !isCleared && mayBeStoredAs(value, stored, schema) ? [] : [{ path, from: stored ?? undefined, to: value }];
}

/** What of a manifest a sync can change. */
function contentOf({ metadata: { name, labels, annotations }, ...rest }: AnyObject): AnyObject {
  return { ...rest, status: undefined, metadata: { name, labels, annotations } } as AnyObject;
}

/** The API server drops a key that a built-in kind does not have. */
function isDiscarded(key: string, stored: unknown, schema: FieldSchema | undefined): boolean {
  return schema?.additionalProperties === false && !childSchema(schema, key) && own(stored, key) === undefined;
}

function isHidden(value: unknown): boolean {
  return isLeftOut(value) || value === REDACTED || (typeof value === 'string' && value.includes(UNREAD));
}

function isBlank(value: unknown): boolean {
  return isObject(value) ? Object.values(value).every(isBlank) : !value || isEmpty(value);
}
