import { isObject, type JsonObject } from '../../core/base/json.js';
import { CONTROLLER_TRAITS } from '../../core/kube/controllers.js';
import { ownersEntryOf } from '../../core/kube/field-owners.js';
import { BUILT_IN_KINDS, kindOf } from '../../core/kube/kinds.js';
import { otherManagersOf } from '../../core/kube/managers.js';
import type { CustomResource, KubeObject } from '../../core/kube/types.js';
import { listAt } from '../../core/yaml/location.js';

const TICKING_TIMES = ['lastHeartbeatTime', 'lastProbeTime', 'lastUpdateTime'];
const TICKING_ANNOTATIONS = [
  'control-plane.alpha.kubernetes.io/leader',
  ...CONTROLLER_TRAITS.map(({ refreshAnnotation }) => refreshAnnotation),
];
const STEADY_STATUS = new Map(CONTROLLER_TRAITS.flatMap(({ steadyStatus }) => Object.entries(steadyStatus)));

/**
 * Removes, in place, the fields that change while the object does not, such as heartbeats. Every source passes through
 * here, so policies see the same in a snapshot as in the cluster.
 */
export function removeChurn(object: KubeObject): void {
  const kind = kindOf(object);
  const resource = object as CustomResource;
  // Without a generation, only the resourceVersion shows an edit. That of a pod or a node also changes by itself.
  const keepsVersion =
    object.metadata.generation === undefined && !['Pod', 'Node', 'Secret'].includes(kind) && BUILT_IN_KINDS.has(kind);
  clear(object.metadata, keepsVersion ? ['selfLink'] : ['selfLink', 'resourceVersion']);
  if (object.metadata.managedFields) {
    const [others, owners] = [otherManagersOf(object), ownersEntryOf(object)];
    object.metadata.managedFields = (owners ? [...(others ?? []), owners] : others) as never;
  }
  if (isObject(object.metadata.annotations)) {
    for (const key of TICKING_ANNOTATIONS) delete object.metadata.annotations[key];
  }
  if (!isObject(resource.status)) return;
  const steady = STEADY_STATUS.get(kind);
  if (steady) {
    clear(object, ['operation']);
    const failure = /^trueup\..*\.(guard|\w+-account)$/.test(object.metadata.name)
      ? failureIn(resource.status)
      : undefined;
    resource.status = failure ? { ...steady(resource.status), failure } : steady(resource.status);
  }
  if (kind === 'Node') clear(resource.status, ['images']);
  const conditions = resource.status?.conditions;
  if (Array.isArray(conditions)) for (const condition of conditions) clear(condition, TICKING_TIMES);
}

/** Sets keys to undefined. After a `delete`, V8 would store the object as a hash table, in several times the memory. */
function clear(target: unknown, keys: readonly string[]): void {
  if (!isObject(target)) return;
  for (const key of keys) if (target[key] !== undefined) target[key] = undefined;
}

/** Why the app that installs trueup's guard or service account fails to sync, in its controller's words. */
function failureIn(status: JsonObject): string | undefined {
  const condition = listAt<JsonObject | null>(status, 'conditions').find(
    (one) => /Error$/.test(String(one?.type)) || (one?.type === 'Ready' && one.status === 'False'),
  );
  const told = CONTROLLER_TRAITS.map((controller) => controller.failureIn?.(status)).find((one) => one !== undefined);
  const said = status.failure ?? told ?? condition?.message;
  return typeof said === 'string' ? said.replace(/\.? (Retrying attempt|\(retried) .*/s, '') : undefined;
}
