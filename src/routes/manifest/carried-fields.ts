import { LAST_APPLIED } from '../../kube/annotations.js';
import { fieldsOf } from '../../kube/diff.js';
import type { FieldPath } from '../../kube/field-path.js';
import type { AnyObject } from '../../kube/identity.js';
import { SYNC_ANNOTATIONS } from './manifest.js';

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
