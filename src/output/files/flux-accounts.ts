import { groupBy, sortBy } from '../../core/base/collections.js';
import type { AnyObject, ObjectRef } from '../../core/kube/identity.js';
import { BUILT_IN_KINDS, groupOf, kindOf } from '../../core/kube/kinds.js';
import { createsObject } from '../../core/plan/routes.js';
import type { Memory } from '../../memory/memory.js';

const RBAC = 'rbac.authorization.k8s.io';

/**
 * The role and the binding of an account that can apply some objects, and delete none. Flux deletes an object with
 * `force: enabled` when its manifest is invalid, and the object can get that mark after any snapshot.
 *
 * Flux only impersonates the account, so it needs no ServiceAccount. Without one, no pod can run with these rights.
 */
export function accountObjects(name: string, namespace: string, applied: readonly Memory[]): [string, AnyObject][] {
  const apiVersion = `${RBAC}/v1`;
  const role = { apiVersion, kind: 'ClusterRole', metadata: { name }, rules: rulesFor(applied) };
  const binding = {
    apiVersion,
    kind: 'ClusterRoleBinding',
    metadata: { name },
    roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name },
    subjects: [{ kind: 'ServiceAccount', name, namespace }],
  };
  return [
    ['role.yaml', role],
    ['binding.yaml', binding],
  ];
}

function rulesFor(applied: readonly Memory[]): object[] {
  const byResource = groupBy(applied, ({ object }) => `${groupOf(object.apiVersion)}/${resourceOf(object)}`);
  return sortBy(byResource, ([key]) => key).map(([key, group]) => {
    const [apiGroup, resource] = key.split('/');
    const verbs = [
      ...['get', 'list', 'patch'],
      ...(group.some(createsObject) ? ['create'] : []),
      // Kubernetes lets no one else grant a right that they lack themselves.
      ...(apiGroup === RBAC ? ['bind', 'escalate'] : []),
    ];
    return { apiGroups: [apiGroup], resources: [resource], verbs };
  });
}

/** Only a custom resource's definition tells its plural, so the whole group stands for it. */
function resourceOf(object: ObjectRef): string {
  const known = BUILT_IN_KINDS.get(kindOf(object))?.resource;
  return known ?? (groupOf(object.apiVersion) ? '*' : object.kind.toLowerCase().replace(/s?$/, 's'));
}
