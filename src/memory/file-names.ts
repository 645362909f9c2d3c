import { safeName } from '../core/base/names.js';
import type { ObjectRef } from '../core/kube/identity.js';
import { kindOf } from '../core/kube/kinds.js';

/** No namespace can have this name. */
export const CLUSTER_WIDE = '_cluster';

/** Without its ending. */
export function fileNameOf(object: ObjectRef): string {
  return `${safeName(kindOf(object).toLowerCase())}_${safeName(object.name, 100)}`;
}

/** In the output of its cluster. */
export function entryFileOf(object: ObjectRef): string {
  return `record/${object.namespace ? safeName(object.namespace) : CLUSTER_WIDE}/${fileNameOf(object)}.json`;
}
