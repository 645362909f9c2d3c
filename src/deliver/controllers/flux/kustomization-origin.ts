import { posix } from 'node:path';
import { equal, isObject, type JsonObject } from '../../../core/base/json.js';
import { listAt, mapAt, textAt, valueAt } from '../../../core/yaml/location.js';
import { nameOfApp } from '../../git/apps/app.js';
import { folderAt } from '../../git/apps/locate.js';
import { notRendered } from '../../git/apps/not-found.js';
import { type Origin, partOrMissing } from '../../git/apps/origin.js';
import { type Declaration, partAt } from '../../git/apps/place.js';
import type { Surroundings } from '../../git/apps/surroundings.js';
import type { Artifact } from '../../git/repository/artifact.js';
import { directoryPart } from '../../git/tools/directory/tool.js';
import {
  imageEntryIn,
  kustomizationIn,
  overriding,
  readKustomization,
} from '../../git/tools/kustomize/kustomization.js';
import { kustomizePart } from '../../git/tools/kustomize/tool.js';
import type { Part } from '../../git/tools/tool.js';
import { unreadPatchKeysIn } from '../patch-facts.js';
import type { Variables } from './post-build.js';
import { finishing } from './post-build.js';
import { artifactOf, type SourceRef } from './sources.js';
import { mergesImages } from './versions.js';

const OVERRIDES = ['targetNamespace', 'namePrefix', 'nameSuffix', 'images', 'patches', 'components'];

export function fluxKustomizationOrigin(declaration: Declaration, around: Surroundings): Origin {
  const spec = mapAt(declaration.value, 'spec');
  const option = (key: string) => around.readable(spec[key], `${key} of ${nameOfApp(around.app)}`);
  const postBuild = option('postBuild');
  return {
    parts: [partOrMissing(around, () => partOf(declaration, option, around))],
    finish: finishing(
      mapAt(option('commonMetadata')),
      isObject(postBuild) ? variablesOf(postBuild, around) : undefined,
    ),
    unread: around.unread,
    unreadPatchKeys: unreadPatchKeysIn(spec),
  };
}

function partOf(declaration: Declaration, option: (key: string) => unknown, around: Surroundings): Part {
  const [{ app, tree }, { value }] = [around, declaration];
  const artifact = artifactOf(mapAt(value, 'spec', 'sourceRef') as SourceRef, app.ref?.namespace, around);
  const folder = folderAt(value, 'spec', 'path');
  if (!artifact.isFolder(folder))
    throw notRendered(`${nameOfApp(app)} names the folder ${folder}, which its source does not have.`);
  const overrides = [partAt(declaration, 'spec')];
  const own = readKustomization(artifact, folder, tree);
  const resources = own ? [] : resourcesUnder(artifact, folder);
  const files = artifact.filesAt(resources);
  const isPlain = !own && OVERRIDES.every((key) => !option(key)) && files.length === resources.length;
  if (isPlain) return directoryPart(files, { overrides });

  const written: JsonObject = own ?? { resources: resources.map((path) => posix.relative(folder, path)) };
  const components = listAt<string>(option('components')).filter(
    (path) =>
      valueAt(value, ['spec', 'ignoreMissingComponents']) !== true || artifact.isFolder(posix.join(folder, path)),
  );
  const kustomization = {
    ...written,
    namespace: option('targetNamespace') ?? written.namespace,
    namePrefix: option('namePrefix') ?? written.namePrefix,
    nameSuffix: option('nameSuffix') ?? written.nameSuffix,
    images: overriding(
      listAt(written, 'images'),
      listAt(option('images')).map((image) => overImage(mapAt(image), written, around)),
    ),
    patches: [...listAt(written, 'patches'), ...listAt(option('patches'))],
    components: [...listAt(written, 'components'), ...components],
  };
  return kustomizePart(artifact, tree, folder, kustomization, overrides);
}

/** A newer Flux keeps the name or the version of the kustomization's entry, where that of `spec.images` has none. */
function overImage(image: JsonObject, kustomization: JsonObject, around: Surroundings): JsonObject {
  const { newTag, digest, ...named } = imageEntryIn(kustomization, image.name);
  const hasVersion = textAt(image, 'newTag') ?? textAt(image, 'digest');
  const merged = { ...named, ...(!hasVersion && { newTag, digest }), ...image };
  const merges = mergesImages(around.app);
  if (merges === undefined && !equal(merged, image)) around.unread.push('the version of kustomize-controller');
  return merges ? merged : image;
}

/** What Flux lists in the kustomization that it makes for a folder without one. */
function resourcesUnder(artifact: Artifact, folder: string): string[] {
  const built: string[] = [];
  const files = artifact.filesUnder(folder, (inner) => {
    if (kustomizationIn(artifact, inner)) built.push(inner);
    return built.at(-1) !== inner;
  });
  return [...files.filter((path) => /\.ya?ml$/.test(path)), ...built].sort();
}

function variablesOf(postBuild: JsonObject, around: Surroundings): Variables {
  const maps = listAt<SourceRef>(postBuild, 'substituteFrom').map(({ kind, name = '' }) =>
    kind === 'ConfigMap' ? around.configMap(name, around.app.ref?.namespace) : undefined,
  );
  const values = Object.assign({}, ...maps.map((map) => mapAt(map?.value, 'data')), mapAt(postBuild, 'substitute'));
  return { values, isComplete: !maps.includes(undefined) };
}
