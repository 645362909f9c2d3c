import type { DeepReadonly } from '../base/json.js';
import { kindOf } from './kinds.js';
import type { Kinds, KubeObject, OwnerReference, PersistentVolume } from './types.js';

/** Any Kubernetes object, read-only. */
export type AnyObject = DeepReadonly<KubeObject>;

export interface ObjectRef {
  readonly apiVersion: string;
  readonly kind: string;
  readonly namespace?: string;
  readonly name: string;
}

export function refOf({ apiVersion, kind, metadata: { namespace, name } }: AnyObject): ObjectRef {
  return namespace ? { apiVersion, kind, namespace, name } : { apiVersion, kind, name };
}

export function nameOf({ metadata }: AnyObject): string {
  return metadata.name;
}

/** `Kind/namespace/name`: unique in a cluster, and the way that every message names an object. */
export function idOf(object: AnyObject | ObjectRef): string {
  const { namespace, name } = 'metadata' in object ? object.metadata : object;
  return namespace ? `${kindOf(object)}/${namespace}/${name}` : `${kindOf(object)}/${name}`;
}

export function isKind<Kind extends keyof Kinds>(object: AnyObject, kind: Kind): object is DeepReadonly<Kinds[Kind]> {
  return object.kind === kind && kindOf(object) === kind;
}

/** The namespace that an object belongs to. A PersistentVolume has none, so this gives that of its claim. */
export function homeNamespaceOf(object: AnyObject): string | undefined {
  if (kindOf(object) !== 'PersistentVolume') return object.metadata.namespace;
  return (object as DeepReadonly<PersistentVolume>).spec.claimRef?.namespace;
}

export function controllerOf(object: AnyObject): DeepReadonly<OwnerReference> | undefined {
  return object.metadata.ownerReferences?.find((owner) => owner.controller);
}
