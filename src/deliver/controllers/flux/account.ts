import { Construct } from 'constructs';
import { groupBy, sortBy } from '../../../core/base/collections.js';
import type { ObjectRef } from '../../../core/kube/identity.js';
import { BUILT_IN_KINDS, groupOf, kindOf } from '../../../core/kube/kinds.js';
import { createsObject } from '../../../core/plan/routes.js';
import type { Memory } from '../../../memory/memory.js';
import { OutputObject } from '../output-object.js';

const RBAC = 'rbac.authorization.k8s.io';

/**
 * The role and the binding of an account that can apply some objects, and delete none. Flux deletes an object with
 * `force: enabled` when its manifest is invalid, and the object can get that mark after any snapshot.
 *
 * Flux only impersonates the account, so it needs no ServiceAccount. Without one, no pod can run with these rights.
 */
export class Account extends Construct {
  constructor(
    scope: Construct,
    folder: string,
    readonly name: string,
    namespace: string,
    applied: readonly Memory[],
  ) {
    super(scope, folder);
    const common = { apiVersion: `${RBAC}/v1`, metadata: { name } };
    const role = new OutputObject(this, 'role', `${folder}/role.yaml`, {
      ...common,
      kind: 'ClusterRole',
      rules: rulesFor(applied),
    });
    new OutputObject(this, 'binding', `${folder}/binding.yaml`, {
      ...common,
      kind: 'ClusterRoleBinding',
      roleRef: { apiGroup: role.apiGroup, kind: role.kind, name: role.name },
      subjects: [{ kind: 'ServiceAccount', name, namespace }],
    });
  }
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

/** Only a CRD tells the plural of its kind, so for a custom resource the rule covers its whole group. */
function resourceOf(object: ObjectRef): string {
  const known = BUILT_IN_KINDS.get(kindOf(object))?.resource;
  return known ?? (groupOf(object.apiVersion) ? '*' : object.kind.toLowerCase().replace(/s?$/, 's'));
}
