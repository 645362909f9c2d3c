import { own } from '../../core/base/json.js';
import { LAST_APPLIED } from '../../core/kube/annotations.js';
import { fieldsOf } from '../../core/kube/diff.js';
import { type FieldPath, getField, overlaps } from '../../core/kube/field-path.js';
import type { AnyObject } from '../../core/kube/identity.js';
import { kindOf } from '../../core/kube/kinds.js';
import { schemaAt } from '../../core/kube/schema.js';
import { SYNC_ANNOTATIONS } from './manifest.js';

const APPLIED_METADATA = ['labels', 'annotations', 'finalizers', 'ownerReferences'];

/** Argo CD takes over all of kubectl's fields, and drops those that its manifest does not name. */
export function kubectlFieldsOf(applied: AnyObject): FieldPath[] {
  return fieldsOf(applied)
    .map(({ path }) => path)
    .filter(isContent)
    .flatMap((path) => (path.at(-1) === 'image' ? [path, pullPolicyBeside(path)] : [path]));
}

/** kubectl also owns the defaulted pull policy. If that were dropped, the new default could differ and restart the pods. */
function pullPolicyBeside(image: FieldPath): FieldPath {
  return [...image.slice(0, -1), 'imagePullPolicy'];
}

function isContent([top, section, key]: FieldPath): boolean {
  if (top !== 'metadata') return top !== 'apiVersion' && top !== 'kind' && top !== 'status';
  return (
    APPLIED_METADATA.includes(String(section)) && key !== LAST_APPLIED && !Object.hasOwn(SYNC_ANNOTATIONS, String(key))
  );
}

/**
 * Server-side apply replaces a label selector, or a reference to an object, whole. So a manifest that changes one of its keys
 * has to name the others. Where there is no schema, such a map is known only by its keys.
 */
export function restOfAtomicMaps(object: AnyObject, named: readonly FieldPath[]): FieldPath[] {
  const maps = named
    .filter((path) => !schemaAt(kindOf(object), path))
    .flatMap((path) => path.map((_, i) => path.slice(0, i)))
    .filter((path) => path.length > 1 && isAtomicByItsKeys(getField(object, path)));
  if (maps.length === 0) return [];
  return fieldsOf(object).flatMap(({ path }) => (maps.some((map) => overlaps(map, path)) ? [path] : []));
}

function isAtomicByItsKeys(value: unknown): boolean {
  const has = (key: string) => own(value, key) !== undefined;
  return has('matchLabels') || has('matchExpressions') || (has('name') && (has('key') || has('kind')));
}
