import { type FieldPath, getField, hasKey, keyValueOf } from '../../kube/field-path.js';
import type { AnyObject } from '../../kube/identity.js';
import { groupOf } from '../../kube/kinds.js';
import { writeKubernetesYaml } from '../../kube/write-yaml.js';
import { partialObject } from '../manifest.js';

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
 * Kustomize takes each of these as a pattern, and counts a manifest without a namespace, which the controller places
 * later, as one in `default`.
 */
export function targetOf(
  object: { apiVersion: string; kind: string; name: string; namespace?: string },
  mayLackNamespace: boolean,
): Target {
  const { apiVersion, kind, name, namespace } = object;
  return {
    group: escapePattern(groupOf(apiVersion)) || undefined,
    kind,
    name: escapePattern(name),
    namespace: namespace && mayLackNamespace && namespace !== 'default' ? `${namespace}|default` : namespace,
  };
}

export function pointerTo(path: FieldPath): string {
  return path.map((step) => `/${String(step).replaceAll('~', '~0').replaceAll('/', '~1')}`).join('');
}

export function jsonPatch(target: Target, operations: readonly object[]): Patch {
  return { target, patch: writeKubernetesYaml(operations) };
}

/** A strategic merge patch, which finds containers and other entries by their keys. */
export function mergePatch(
  target: Target,
  final: AnyObject,
  paths: readonly FieldPath[],
  annotations: Record<string, string>,
): Patch {
  const named = [...paths, ...paths.flatMap((path) => predecessorsOf(final, path))];
  return { target, patch: writeKubernetesYaml(partialObject(final, named, annotations)) };
}

/** Kustomize moves the entries that a patch names to the front, which would reorder init containers and variables. */
function predecessorsOf(object: AnyObject, path: FieldPath): FieldPath[] {
  return path.flatMap((step, i) => {
    if (typeof step === 'string') return [];
    const [list, keys] = [path.slice(0, i), Object.keys(step)];
    const items = getField(object, list) as unknown[];
    return items
      .slice(
        0,
        items.findIndex((item) => hasKey(item, step)),
      )
      .map((item) => {
        const key = Object.fromEntries(keys.map((name) => [name, keyValueOf(item, name) as string]));
        return [...list, key, keys[0] ?? ''];
      });
  });
}
