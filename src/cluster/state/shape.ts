import { isObject, own } from '../../core/base/json.js';
import type { AnyObject } from '../../core/kube/identity.js';
import { BUILT_IN_KINDS, builtInKindLike, kindOf } from '../../core/kube/kinds.js';
import type { KubeObject } from '../../core/kube/types.js';
import { isWorkload, podTemplateOf } from '../../core/kube/workloads.js';

export function isKubeObject(value: unknown): value is KubeObject {
  return (
    isObject(value) &&
    typeof value.apiVersion === 'string' &&
    typeof value.kind === 'string' &&
    isObject(value.metadata)
  );
}

/** Whether a kind is misspelt, like `statefulset`. If skipped as unneeded, its object would count as deleted. */
export function isMisspeltKind(kind: string): boolean {
  const [, name = kind, group = ''] = /^([^.]*)\.(.*)$/.exec(kind) ?? [];
  const meant = ['', 'apps', 'batch'].includes(group) ? builtInKindLike(name) : undefined;
  return !/^[\w-]+$/.test(name) || group.startsWith('.') || (meant !== undefined && meant !== name);
}

/** Why no API server can have sent this object, if so. Later code relies on these faults being ruled out. */
export function shapeFault(object: AnyObject): string | undefined {
  const { name, namespace, labels, annotations, ownerReferences } = object.metadata;
  const kind = kindOf(object);
  if (!BUILT_IN_KINDS.has(kind) && isMisspeltKind(kind)) return 'has a kind that is not spelt as Kubernetes spells it';
  if (typeof name !== 'string' || name === '') return 'has no metadata.name';
  if (namespace != null && typeof namespace !== 'string') return 'has a metadata.namespace that is not text; quote it';
  if (BUILT_IN_KINDS.get(kind)?.namespaced && !namespace)
    return 'has no metadata.namespace, so it is a manifest and not an export';
  if (ownerReferences != null && !(Array.isArray(ownerReferences) && ownerReferences.every(isReference)))
    return 'has broken ownerReferences';
  const untyped = nonTextKey(labels) ?? nonTextKey(annotations);
  if (untyped !== undefined) return `has a label or annotation, ${untyped}, whose value is not text; quote it`;
  if ((kind === 'Pod' || isWorkload(object)) && !podTemplateOf(object))
    return 'has no containers, so it is cut short or only a patch';
  if (kind.startsWith('PersistentVolume') && !isObject(own(object, 'spec')))
    return 'has no spec, so it is cut short or only a patch';
  return undefined;
}

function isReference(reference: unknown): boolean {
  return (
    isObject(reference) &&
    typeof reference.apiVersion === 'string' &&
    typeof reference.kind === 'string' &&
    typeof reference.name === 'string'
  );
}

function nonTextKey(map: Record<string, unknown> | undefined): string | undefined {
  for (const key in map) if (typeof map[key] !== 'string' && map[key] !== null) return key;
  return undefined;
}
