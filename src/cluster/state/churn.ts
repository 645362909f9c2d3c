import { isObject, type JsonObject, own, pick } from '../../core/base/json.js';
import { isEmpty } from '../../core/kube/diff.js';
import { ownersEntryOf } from '../../core/kube/field-owners.js';
import { BUILT_IN_KINDS, kindOf } from '../../core/kube/kinds.js';
import { otherManagersOf } from '../../core/kube/managers.js';
import type { CustomResource, KubeObject } from '../../core/kube/types.js';

const TICKING_TIMES = ['lastHeartbeatTime', 'lastProbeTime', 'lastUpdateTime'];
const TICKING_ANNOTATIONS = [
  'control-plane.alpha.kubernetes.io/leader',
  'reconcile.fluxcd.io/requestedAt',
  'argocd.argoproj.io/refresh',
];

/**
 * What is kept of the status of Argo CD's and Flux's objects: what they own, and their last sync. The rest changes with
 * every commit, so committing a snapshot would make that snapshot stale.
 */
const STEADY_STATUS: Record<string, (status: JsonObject) => JsonObject | undefined> = {
  'Application.argoproj.io': ({
    sourceType,
    sourceTypes,
    resources,
    history,
    sync,
    controllerNamespace,
    sourceHydrator,
  }) => ({
    controllerNamespace,
    // A hydrated app syncs commits of another branch, which say nothing of its own files.
    history: latest(history, -1, isEmpty(sourceHydrator) ? ['deployedAt', 'revision', 'revisions'] : ['deployedAt']),
    sync: pick(sync, ['status']),
    sourceType,
    sourceTypes,
    resources: Array.isArray(resources)
      ? resources.map(({ group, version, kind, namespace, name, requiresPruning }) => ({
          group,
          version,
          kind,
          namespace,
          name,
          requiresPruning,
        }))
      : undefined,
  }),
  'Kustomization.kustomize.toolkit.fluxcd.io': ({ inventory, history }) => ({
    inventory,
    history: latest(history, 0, ['firstReconciled', 'lastReconciledStatus']),
  }),
  'HelmRelease.helm.toolkit.fluxcd.io': ({ history, inventory }) =>
    history || inventory
      ? { inventory, history: latest(history, 0, ['chartVersion', 'lastDeployed', 'status']) }
      : undefined,
  'OCIRepository.source.toolkit.fluxcd.io': ({ artifact }) => ({ artifact: pick(artifact, ['revision']) }),
};

/** Why the app that installs trueup's guard or service account fails to sync, in the words of Argo CD or Flux. */
function failureIn({ failure, operationState, conditions }: JsonObject): string | undefined {
  const { phase, message = '' } = (operationState ?? {}) as { phase?: string; message?: string };
  const condition = [conditions ?? []]
    .flat()
    .find(
      (one) =>
        /Error$/.test(String(own(one, 'type'))) || (own(one, 'type') === 'Ready' && own(one, 'status') === 'False'),
    );
  const hasFailed = phase === 'Failed' || phase === 'Error' || message.includes('Retrying');
  const refused = [own(own(operationState, 'syncResult'), 'resources')]
    .flat()
    .find((one) => own(one, 'status') === 'SyncFailed');
  const said = failure ?? (hasFailed ? (own(refused, 'message') ?? message) : own(condition, 'message'));
  return typeof said === 'string' ? said.replace(/\.? (Retrying attempt|\(retried) .*/s, '') : undefined;
}

function latest(history: unknown, index: number, keys: readonly string[]): unknown[] | undefined {
  return Array.isArray(history) && history.length > 0 ? [pick(history.at(index), keys)] : undefined;
}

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
  const steady = STEADY_STATUS[kind];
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
