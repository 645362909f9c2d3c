import { safeName } from '../core/base/names.js';
import type { ObjectRef } from '../core/kube/identity.js';
import { kindOf } from '../core/kube/kinds.js';

/** The folder for cluster-wide objects. No namespace can have this name. */
export const CLUSTER_WIDE = '_cluster';

/** Such as `statefulset_orders`, without an extension. */
export function fileNameOf(object: ObjectRef): string {
  return `${safeName(kindOf(object).toLowerCase())}_${safeName(object.name, 100)}`;
}

/** The file of an object's record, relative to its cluster's output. */
export function entryFileOf(object: ObjectRef): string {
  return `record/${object.namespace ? safeName(object.namespace) : CLUSTER_WIDE}/${fileNameOf(object)}.json`;
}
