import { LAST_APPLIED } from '../../kube/annotations.js';
import { fieldsOf } from '../../kube/diff.js';
import { type FieldPath, formatPath, getField, overlaps } from '../../kube/field-path.js';
import type { AnyObject } from '../../kube/identity.js';
import { kindOf } from '../../kube/kinds.js';
import { schemaAt } from '../../kube/schema.js';
import { SYNC_ANNOTATIONS, WORKLOAD_IDENTITY } from './manifest.js';

const APPLIED_METADATA = ['labels', 'annotations', 'finalizers', 'ownerReferences'];

/** Argo CD takes over all of kubectl's fields, and drops those that its manifest does not name. */
export function kubectlFieldsOf(applied: AnyObject): FieldPath[] {
  return fieldsOf(applied)
    .map(({ path }) => path)
    .filter(isContent)
    .flatMap((path) => (path.at(-1) === 'image' ? [path, pullPolicyBeside(path)] : [path]));
}

/** kubectl owns it by default, and a new default, chosen by the tag, would restart the pods. */
function pullPolicyBeside(image: FieldPath): FieldPath {
  return [...image.slice(0, -1), 'imagePullPolicy'];
}

function isContent([top, section, key]: FieldPath): boolean {
  if (top !== 'metadata') return top !== 'apiVersion' && top !== 'kind' && top !== 'status';
  return (
    APPLIED_METADATA.includes(String(section)) && key !== LAST_APPLIED && !Object.hasOwn(SYNC_ANNOTATIONS, String(key))
  );
}

/** Flux passes a manifest through its Go type, which sends every required scalar that is left out as empty. */
export function requiredByFlux(object: AnyObject, named: readonly FieldPath[]): FieldPath[] {
  const parents = [['spec'], ...named.flatMap((path) => path.map((_, i) => path.slice(0, i)))];
  const required = parents.flatMap((parent) => {
    const item = parent.at(-1);
    const keys = schemaAt(kindOf(object), parent)?.required ?? [];
    return keys.filter((key) => typeof item !== 'object' || !(key in item)).map((key) => [...parent, key]);
  });
  const isScalar = (path: FieldPath) => ['string', 'number'].includes(typeof getField(object, path));
  const missing = required.filter(
    (path) => isScalar(path) && ![...named, ...WORKLOAD_IDENTITY].some((other) => overlaps(path, other)),
  );
  return [...new Map(missing.map((path) => [formatPath(path), path])).values()];
}
