import type { FieldPath } from '../../kube/field-path.js';
import type { AnyObject, ObjectRef } from '../../kube/identity.js';
import { groupOf } from '../../kube/kinds.js';
import { writeKubernetesYaml } from '../../kube/write-yaml.js';
import { partialObject } from '../manifest.js';
import { movesAfterMerge } from './list-order.js';

export interface Target {
  readonly group?: string;
  readonly kind: string;
  readonly name: string;
  readonly namespace?: string;
}

export interface Patch {
  readonly target: Target;
  readonly patch: string;
}

export function escapePattern(text: string): string {
  return text.replace(/[.*+?^${}()|[\]\\]/g, '\\$&');
}

/**
 * Kustomize takes each of these as a pattern. It counts a manifest that has, or once had, no namespace as one in
 * `default`, so allowing for that is safe only where the object has no namesake.
 */
export function targetOf(object: ObjectRef, mayLackNamespace: boolean): Target {
  const { apiVersion, kind, name, namespace } = object;
  return {
    group: escapePattern(groupOf(apiVersion)) || undefined,
    kind,
    name: escapePattern(name),
    namespace: namespace && mayLackNamespace && namespace !== 'default' ? `${namespace}|default` : namespace,
  };
}

export function jsonPatch(target: Target, operations: readonly object[]): Patch {
  return { target, patch: writeKubernetesYaml(operations) };
}

/** A strategic merge patch, which finds containers and other entries by their keys, and what restores their order. */
export function mergePatches(
  target: Target,
  final: AnyObject,
  paths: readonly FieldPath[],
  annotations: Record<string, string>,
): Patch[] {
  const moves = movesAfterMerge(final, paths);
  const merge = { target, patch: writeKubernetesYaml(partialObject(final, paths, annotations)) };
  return moves.length > 0 ? [merge, jsonPatch(target, moves)] : [merge];
}
