import { dirname } from 'node:path';
import { equal, type JsonObject } from '../../../../core/base/json.js';
import { safeName } from '../../../../core/base/names.js';
import type { AnyObject } from '../../../../core/kube/identity.js';
import { onOneLine, writeKubernetesYaml } from '../../../../core/kube/write-yaml.js';
import { mainIndexOf } from '../../../../core/yaml/documents.js';
import { along, listAt, mapAt, textAt, type Update } from '../../../../core/yaml/location.js';
import type { Placed } from '../../apps/place.js';
import { type Place, within } from '../../apps/place.js';
import type { Write } from '../../edits/write.js';
import { isOwnPatch, isOwnTransformer, PATCH_KEY, VACANT } from '../../repository/own-patches.js';
import type { Tree } from '../../repository/tree.js';
import type { Built } from '../tool.js';
import { kustomizationIn } from './kustomization.js';
import type { PatchRewrite } from './operations.js';
import type { KustomizePart } from './part.js';

/**
 * A patch's target also matches the name that an object had before it got a prefix. This selector leaves such renamed
 * objects out.
 */
const NOT_RENAMED = '!internal.config.kubernetes.io/previousNames';

/** The targets that may single out an object, the plainest first. Kustomize takes a missing namespace for `default`. */
function targetsFor({ kind, metadata: { namespace } }: AnyObject, name: string): JsonObject[] {
  const plain = { kind, name };
  const namespaces = [...new Set([namespace ?? 'default', 'default'])];
  const targets = [
    plain,
    ...namespaces.map((one) => ({ ...plain, namespace: one })),
    { ...plain, annotationSelector: NOT_RENAMED },
  ];
  return targets.map(onOneLine);
}

function amongPatches(target: JsonObject, rewrite: PatchRewrite): Update {
  return (value) => {
    const patches = listAt(value);
    const index = patches.findIndex((entry) => isOwnPatch(entry) && equal(mapAt(entry, 'target'), target));
    if (index < 0) return [...patches, { target, patch: rewrite(VACANT) }];
    return along([index, 'patch'], (text) => rewrite(String(text)))(patches);
  };
}

function amongTransformers(target: JsonObject, rewrite: PatchRewrite): Update {
  const metadata = onOneLine({ name: safeName(`${target.kind}-${target.name}`.toLowerCase()) });
  const head = writeKubernetesYaml({ apiVersion: 'builtin', kind: 'PatchTransformer', metadata, target }) + PATCH_KEY;
  return (value) => {
    const transformers = listAt(value);
    const index = transformers.findIndex((entry) => isOwnTransformer(entry) && entry.startsWith(head));
    return along([index < 0 ? transformers.length : index], (text) => rewrite(String(text ?? head + VACANT), '  '))(
      transformers,
    );
  };
}

function writesAt(place: Place | undefined, updates: readonly Update[]): Write[] {
  return place ? updates.map((update) => ({ place, update, isPatch: true, isIndirect: true })) : [];
}

/**
 * The app's own kustomization file. If its folder has none, as after `flux bootstrap`, the one beside the object's file
 * serves.
 */
function ownKustomizationOf({ artifact, folder, kustomizations }: KustomizePart, definedIn = ''): string | undefined {
  const path = kustomizationIn(artifact, folder);
  if (path) return artifact.fileAt(path);
  return kustomizations.map((one) => artifact.fileAt(one)).find((file) => file && dirname(file) === dirname(definedIn));
}

/** The places for our patch: the app's own kustomization or, if other apps read that too, the app's declaration. */
export function kustomizeSlots(
  { object, part, file: definedIn }: Built<KustomizePart>,
  rewrite: PatchRewrite,
  tree: Tree,
): Write[] {
  const file = ownKustomizationOf(part, definedIn);
  const own = file === undefined ? undefined : { file, document: mainIndexOf(tree.drafts(file)), at: [] };
  // Patches run before the prefix and the suffix of their own kustomization are added.
  const [prefix = '', suffix = ''] = ['namePrefix', 'nameSuffix'].map((key) => textAt(part.kustomization, key));
  const { name } = object.metadata;
  const bareName =
    name.startsWith(prefix) && name.endsWith(suffix) ? name.slice(prefix.length, name.length - suffix.length) : name;
  // Our patch keeps the target that it has, or the next run would rewrite it with a plainer one.
  const ownPatches = listAt(own && tree.drafts(own.file)[own.document], 'patches').filter(isOwnPatch);
  const isInUse = (target: JsonObject) => ownPatches.some((entry) => equal(mapAt(entry, 'target'), target));
  const patches = targetsFor(object, bareName)
    .sort((a, b) => Number(isInUse(b)) - Number(isInUse(a)))
    .map((target) => amongPatches(target, rewrite));
  return [
    ...writesAt(within(own, 'patches'), patches),
    ...writesAt(within(part.overrides.at(-1)?.place, 'patches'), patches),
    // Only a transformer runs after `images`, `replicas`, `replacements` and the common labels and annotations.
    ...writesAt(
      within(own, 'transformers'),
      targetsFor(object, name).map((target) => amongTransformers(target, rewrite)),
    ),
  ];
}

/** The place for our patch if an app's folder has no kustomization: the `patches` of its declaration. */
export function overrideSlots(object: AnyObject, overrides: readonly Placed[], rewrite: PatchRewrite): Write[] {
  const patches = targetsFor(object, object.metadata.name).map((target) => amongPatches(target, rewrite));
  return writesAt(within(overrides.at(-1)?.place, 'patches'), patches);
}

/** The place for our patch in a Helm release: a post-renderer after those that it has. */
export function postRendererSlots(object: AnyObject, place: Place | undefined, rewrite: PatchRewrite): Write[] {
  const amongRenderers = (target: JsonObject) => (value: unknown) => {
    const renderers = listAt(value);
    const index = renderers.findLastIndex((renderer) => listAt(renderer, 'kustomize', 'patches').some(isOwnPatch));
    const update = along(['kustomize', 'patches'], amongPatches(target, rewrite));
    return along([index < 0 ? renderers.length : index], update)(renderers);
  };
  return writesAt(place, targetsFor(object, object.metadata.name).slice(0, -1).map(amongRenderers));
}
