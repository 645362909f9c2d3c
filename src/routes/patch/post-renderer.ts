import { type FieldPath, withField } from '../../kube/field-path.js';
import type { AnyObject } from '../../kube/identity.js';
import { asTolerations, isTolerationsPath, withoutTolerations } from '../../kube/tolerations.js';
import type { Toleration } from '../../kube/types.js';
import { writeKubernetesYaml } from '../../kube/write-yaml.js';
import { toAnnotations } from '../../memory/annotations.js';
import type { Memory } from '../../memory/memory.js';
import { partialObject } from '../manifest.js';
import { patching, Steps, type Transformer } from './kustomize.js';
import { pointerTo } from './list-order.js';
import { jsonPatch, mergePatches, type Patch, type Target } from './merge-patch.js';

export const RELEASE_TYPE = { apiVersion: 'helm.toolkit.fluxcd.io/v2', kind: 'HelmRelease' };

/** Kustomize takes a field's schema from a comment above it. With this one it merges the list instead of replacing it. */
const MERGE_BY_KEY = JSON.stringify({
  type: 'array',
  items: { type: 'object' },
  'x-kubernetes-patch-strategy': 'merge',
  'x-kubernetes-patch-merge-key': 'key',
  'x-kubernetes-list-map-keys': ['key', 'effect'],
});

/** Transformers that append a post-renderer to a HelmRelease, after those that it has. */
export function postRendererTransformers(
  release: Target,
  target: Target,
  final: AnyObject,
  memory: Memory,
): Transformer[] {
  const tolerations = memory.fields.filter(({ path }) => isTolerationsPath(path));
  const merged = memory.fields.filter((field) => !tolerations.includes(field)).map(({ path }) => path);
  const patches = [
    ...mergePatches(target, final, merged, toAnnotations(memory)),
    ...tolerations.flatMap(({ path, value, added = [] }) => {
      if (added.length === 0) return [];
      const chartHasSome = withoutTolerations(asTolerations(value), added).length > 0;
      return chartHasSome ? appendAll(target, path, added) : mergeAll(target, final, path, added);
    }),
  ];

  const steps = new Steps(release);
  return [
    ...mergePatches(release, { ...RELEASE_TYPE, metadata: { name: 'any' } }, [], steps.mark).map(patching),
    ...steps.append(['spec', 'postRenderers'], { kustomize: { patches } }),
  ];
}

function appendAll(target: Target, list: FieldPath, added: readonly Toleration[]): Patch {
  return jsonPatch(
    target,
    added.map((value) => ({ op: 'add', path: `${pointerTo(list)}/-`, value })),
  );
}

/** A post-renderer has no replacements, so this is the only way to a list that may or may not be there. */
function mergeAll(target: Target, final: AnyObject, list: FieldPath, added: readonly Toleration[]): Patch {
  const text = writeKubernetesYaml(partialObject(withField(final, list, added), [list], {}));
  return { target, patch: text.replace(/^( *)tolerations:$/m, `$1# ${MERGE_BY_KEY}\n$&`) };
}
