import { lazy } from '../../core/base/collections.js';
import { equal } from '../../core/base/json.js';
import { formatViolation } from '../../core/base/json-schema.js';
import { suggest } from '../../core/base/words.js';
import { guardsData } from '../../core/kube/destructive.js';
import type { Difference } from '../../core/kube/diff.js';
import { type FieldPath, formatPath, getField } from '../../core/kube/field-path.js';
import { type AnyObject, isKind } from '../../core/kube/identity.js';
import { BUILT_IN_KINDS, kindOf } from '../../core/kube/kinds.js';
import { isLabelKey, labelFault } from '../../core/kube/labels.js';
import { parseQuantity } from '../../core/kube/quantity.js';
import { childSchema, type FieldSchema, fieldValidator, schemaAt } from '../../core/kube/schema.js';
import {
  asTolerations,
  isTolerationsPath,
  lacking,
  tolerationFault,
  withoutTolerations,
} from '../../core/kube/tolerations.js';
import { valueAt, walk } from '../../core/yaml/location.js';
import { templateFault } from './template-rules.js';

/** By kind, the only fields that an update may change: those of `spec`, or top-level ones if the kind has no `spec`. */
const MUTABLE: Record<string, readonly string[]> = {
  StatefulSet: [
    'replicas',
    'ordinals',
    'template',
    'updateStrategy',
    'revisionHistoryLimit',
    'persistentVolumeClaimRetentionPolicy',
    'minReadySeconds',
  ],
  Pod: ['tolerations', 'activeDeadlineSeconds'],
  Job: ['parallelism', 'activeDeadlineSeconds', 'backoffLimit', 'ttlSecondsAfterFinished', 'suspend'],
  PersistentVolume: [
    'persistentVolumeReclaimPolicy',
    'mountOptions',
    'storageClassName',
    'volumeAttributesClassName',
    'capacity',
    'accessModes',
  ],
  PersistentVolumeClaim: ['resources', 'volumeAttributesClassName'],
  StorageClass: ['allowVolumeExpansion', 'allowedTopologies', 'mountOptions'],
};
const IMMUTABLE: Record<string, readonly string[]> = {
  Deployment: ['selector'],
  DaemonSet: ['selector'],
  ReplicaSet: ['selector'],
  Service: ['clusterIP', 'clusterIPs'],
  Node: ['podCIDR', 'podCIDRs', 'providerID'],
};

/** Why the API server would refuse this update of an existing object. */
export function immutabilityFault(before: AnyObject, { path, from, to }: Difference): string | undefined {
  const [kind, name] = [kindOf(before), formatPath(path)];
  const field = String(path[0] === 'spec' ? path[1] : path[0]);
  if (field === 'metadata') return undefined;
  if (isKind(before, 'ConfigMap') && before.immutable) return 'The ConfigMap is immutable.';
  if (kind === 'Pod' && /^spec\.(initC|c)ontainers\[[^\]]+\]\.image$/.test(name) && from && to) return undefined;
  if (MUTABLE[kind]?.includes(field) === false || IMMUTABLE[kind]?.includes(field)) {
    return `${name} cannot change on an existing ${kind}.`;
  }
  if (
    kind === 'Pod' &&
    field === 'tolerations' &&
    withoutTolerations(asTolerations(from), asTolerations(to)).length > 0
  ) {
    return 'A running pod cannot lose a toleration.';
  }
  if (kind === 'Pod' && field === 'activeDeadlineSeconds' && Number(to) > Number(from))
    return `${name} can only be lowered.`;
  if (kind === 'PersistentVolumeClaim' && field === 'resources') {
    const grows = name === 'spec.resources.requests.storage' && (parseQuantity(to) ?? 0) > (parseQuantity(from) ?? 0);
    return grows ? undefined : "A claim's storage request can only grow.";
  }
  return undefined;
}

/** Why the API server would refuse this value. Only new faults count, so fields of a newer Kubernetes do no harm. */
export function validityFault(before: AnyObject, after: AnyObject, difference: Difference): string | undefined {
  const { path, to } = difference;
  if (to === undefined) return schemaFault(before, after, path.slice(0, -1)) ?? templateFault(after, path);
  const firstNew = path.findIndex((_, i) => getField(before, path.slice(0, i + 1)) === undefined);
  return (
    unknownFieldFault(before, path) ??
    schemaFault(before, after, firstNew < 0 ? path : path.slice(0, firstNew + 1)) ??
    valueFault(difference) ??
    selectorFault(kindOf(before), difference) ??
    templateFault(after, path)
  );
}

function unknownFieldFault(before: AnyObject, path: FieldPath): string | undefined {
  let schema = schemaAt(kindOf(before), []);
  for (const [i, step] of path.entries()) {
    const [parent, reached] = [schema, path.slice(0, i + 1)];
    schema = childSchema(parent, step);
    if (schema || parent?.additionalProperties !== false || getField(before, reached) !== undefined) continue;
    return `${formatPath(reached)} is not a field of a ${before.kind}${suggest(String(step), Object.keys(parent.properties ?? {}))}`;
  }
  return undefined;
}

function schemaFault(before: AnyObject, after: AnyObject, path: FieldPath): string | undefined {
  const schema = schemaAt(kindOf(before), path);
  if (!schema) return undefined;
  const faultsIn = (object: AnyObject) => faultsOf(schema, getField(object, path));
  const old = lazy(() => faultsIn(before));
  const violation = faultsIn(after).find((fault) => !old().some((other) => equal(other, fault)));
  return violation && `${formatViolation({ ...violation, location: [formatPath(path), ...violation.location] })}.`;
}

function faultsOf(schema: FieldSchema, value: unknown) {
  // The schema leaves out status, which a claim template nevertheless has; and a null is an absent field.
  const stored = JSON.stringify(value, (key, inner) => (key === 'status' ? undefined : (inner ?? undefined)));
  return stored === undefined ? [] : fieldValidator.check(schema, JSON.parse(stored));
}

function valueFault({ path, from, to }: Difference): string | undefined {
  const [parent, key] = path.slice(-2).map(String);
  const inMetadata = path.at(-3) === 'metadata';
  let fault: string | undefined;
  if (inMetadata && parent === 'labels') fault = labelFault(key ?? '', [String(to)]);
  if (inMetadata && parent === 'annotations' && !isLabelKey(key?.toLowerCase() ?? ''))
    fault = 'that is not a valid annotation key';
  if (key === 'image' && typeof to === 'string' && !/^\S+$/.test(to)) fault = 'an image is one word';
  if (guardsData(path) && !['Retain', 'Delete', 'Recycle'].includes(String(to))) fault = 'it must be Retain or Delete';
  if (typeof to === 'number' && to < 0 && /Seconds$|^(replicas|partition|revisionHistoryLimit)$/.test(key ?? ''))
    fault = 'it must not be negative';
  if (isTolerationsPath(path)) {
    fault = lacking(to, from).map(tolerationFault).find(Boolean);
  }
  return fault && `${formatPath(path)} would be refused: ${fault}.`;
}

/** A node selector, a Service's selector and `matchLabels` hold labels too. A custom resource may mean anything by them. */
function selectorFault(kind: string, { path, from, to }: Difference): string | undefined {
  if (!BUILT_IN_KINDS.has(kind)) return undefined;
  const selectors = ['nodeSelector', 'matchLabels', ...(kind === 'Service' ? ['selector'] : [])];
  const fault = [...walk(to)]
    .map(([within, value]) => {
      const [parent = '', key = ''] = [...path, ...within].slice(-2).map(String);
      const isNewLabel = selectors.includes(parent) && typeof value === 'string' && value !== valueAt(from, within);
      return isNewLabel ? labelFault(key, [value]) : undefined;
    })
    .find(Boolean);
  return fault && `${formatPath(path)} would be refused: ${fault}.`;
}
