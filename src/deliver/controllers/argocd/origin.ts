import { posix } from 'node:path';
import { isObject, type JsonObject, mapValues } from '../../../core/base/json.js';
import { picomatch } from '../../../core/base/libraries.js';
import { listAt, mapAt, mapTexts, mergeMaps, textAt, textsIn, valueAt } from '../../../core/yaml/location.js';
import { nameOfApp } from '../../git/apps/app.js';
import { branchOf, findBranch, folderAt } from '../../git/apps/locate.js';
import { notRendered } from '../../git/apps/not-found.js';
import { type Origin, partOrMissing } from '../../git/apps/origin.js';
import { type Declaration, mainPlaceOf, partAt, within } from '../../git/apps/place.js';
import type { Surroundings } from '../../git/apps/surroundings.js';
import type { Artifact } from '../../git/repository/artifact.js';
import { directoryPart } from '../../git/tools/directory/tool.js';
import { imageEntryOf } from '../../git/tools/kustomize/images.js';
import { imageEntryIn, mapIn, overriding, readKustomization } from '../../git/tools/kustomize/kustomization.js';
import type { KustomizePart } from '../../git/tools/kustomize/part.js';
import { kustomizePart } from '../../git/tools/kustomize/tool.js';
import type { Part } from '../../git/tools/tool.js';
import { unreadPatchKeysIn } from '../patch-facts.js';
import { argoHelmPart } from './helm-source.js';
import { argoPlatform } from './platform.js';
import { type ArgoSource, addressOf, argoSourcesOf, isHydrated } from './spec.js';
import type { Expand } from './variables.js';
import { compileVariables } from './variables.js';

export function argoOrigin(declaration: Declaration, around: Surroundings): Origin {
  const parts = argoSourcesOf(declaration.value).flatMap(({ source, at }, index) => {
    // Before Argo CD 3.3 a dry source takes no options, and the API server would drop any that an edit adds.
    const takesOptions = !isHydrated(declaration.value) || source.helm || source.kustomize;
    const place = takesOptions ? within(declaration.place, ...at) : undefined;
    const own = { value: source, versions: [{ value: source, place }], index, application: declaration.value };
    const isOnlyValues = source.ref && !source.path && !source.chart;
    return isOnlyValues ? [] : [partOrMissing(around, () => partOf(own, around))];
  });
  return {
    parts,
    namespace: textAt(declaration.value, 'spec', 'destination', 'namespace'),
    unread: around.unread,
    unreadPatchKeys: argoSourcesOf(declaration.value).flatMap(({ source }) => unreadPatchKeysIn(source.kustomize)),
  };
}

function partOf(own: ArgoSource, around: Surroundings): Part {
  const { app, repository, tree, partFiles: files } = around;
  const facts = app.ref?.facts;
  const type = textAt(facts, 'status', 'sourceType') ?? textAt(facts, 'status', 'sourceTypes', own.index);
  const address = addressOf(own.value);
  const folder = folderAt(own.value, 'path');
  const isPlugin = own.value.plugin || type === 'Plugin';

  const isRemote = own.value.chart || address.url?.startsWith('oci://');
  const isOutOfReach = () => !findBranch(address, around);
  if (!isPlugin && (isRemote || ((own.value.helm || type === 'Helm') && isOutOfReach())))
    return argoHelmPart(own, around);

  const artifact = repository.artifactOf(branchOf(address, around).top);
  if (!artifact.isFolder(folder))
    throw notRendered(`${nameOfApp(app)} names the folder ${folder}, which the repository does not have.`);
  const overrides = [`.argocd-source-${app.ref?.name}.yaml`, '.argocd-source.yaml'].flatMap(
    (name) => artifact.fileAt(folder, name) ?? [],
  );
  files.push(...overrides);
  const inFiles = overrides.map((file) => ({ value: mapIn(tree, file), place: mainPlaceOf(file, tree) }));
  const versions = [...inFiles, ...own.versions];
  const value = mapAt(versions.reduceRight<unknown>((lower, upper) => mergeMaps(lower, upper.value), {}));
  const source = { ...own, value, versions };
  const kustomization = readKustomization(artifact, folder, tree);

  if (isPlugin) {
    const built = kustomizePart(artifact, tree, folder, kustomization ?? {});
    files.push(...built.files, ...artifact.filesAt(artifact.filesUnder(folder)));
    throw notRendered(
      `${nameOfApp(app)} is built by a plugin, and trueup runs none. Make the change in its source by hand.`,
    );
  }
  // Argo CD takes a folder that has both a chart and a kustomization for Kustomize.
  const mayBeChart = !value.kustomize && !value.directory && !kustomization;
  if (value.helm || (mayBeChart && (type === 'Helm' || artifact.fileAt(folder, 'Chart.yaml'))))
    return argoHelmPart(source, around);
  if (!kustomization || value.directory)
    return directoryPart([...files, ...filesIn(artifact, folder, mapAt(value, 'directory'))], {
      skipMark: '+argocd:skip-file-rendering',
    });
  const options = mapAt(value, 'kustomize');
  const components = options.ignoreMissingComponents
    ? textsIn(options.components).filter((path) => artifact.isFolder(posix.join(folder, path)))
    : options.components;
  const overridden = withOverrides(kustomization, { ...options, components }, compileVariables(source, around), around);
  const placed = versions.map((version) => partAt(version, 'kustomize'));
  const part = kustomizePart(artifact, tree, folder, overridden, placed);
  const whole: KustomizePart = { ...part, platform: argoPlatform(app, options), files: [...files, ...part.files] };
  return whole;
}

function filesIn(artifact: Artifact, folder: string, { recurse, include, exclude }: JsonObject): string[] {
  // In Argo CD's patterns a star matches slashes too.
  const matches = (pattern: unknown, path: string) =>
    picomatch().isMatch(posix.relative(folder, path), String(pattern), { bash: true, dot: true });
  const isWanted = (path: string) => (!include || matches(include, path)) && !(exclude && matches(exclude, path));
  const paths = recurse ? artifact.filesUnder(folder) : artifact.list(folder);
  return artifact.filesAt(paths.filter((path) => /\.(ya?ml|json)$/.test(path) && isWanted(path)));
}

/** Argo CD runs `kustomize edit` on the app's kustomization. */
function withOverrides(kustomization: JsonObject, given: JsonObject, expand: Expand, around: Surroundings): JsonObject {
  const option = (key: string) => around.readable(given[key], `kustomize.${key} of the Application`);
  const appended = (key: string, more: unknown[]) => [...listAt(kustomization, key), ...more];
  const merged = (key: string, more: unknown) =>
    isObject(more) ? { ...mapAt(kustomization, key), ...more } : kustomization[key];
  const pairs = mapTexts(option('commonLabels'), expand);
  const annotations = option('commonAnnotations');
  const counts = listAt(option('replicas')).map((entry) => ({
    ...mapAt(entry),
    count: Number(valueAt(entry, ['count'])),
  }));
  return {
    ...kustomization,
    namePrefix: option('namePrefix') ?? kustomization.namePrefix,
    nameSuffix: option('nameSuffix') ?? kustomization.nameSuffix,
    namespace: option('namespace') ?? kustomization.namespace,
    images: overriding(
      listAt(kustomization, 'images'),
      textsIn(option('images')).map((text) => overImage(imageEntryOf(expand(text)), kustomization)),
    ),
    replicas: overriding(listAt(kustomization, 'replicas'), counts),
    commonLabels: merged('commonLabels', given.labelWithoutSelector ? undefined : pairs),
    labels: appended(
      'labels',
      given.labelWithoutSelector && pairs ? [{ pairs, includeTemplates: given.labelIncludeTemplates }] : [],
    ),
    commonAnnotations: merged(
      'commonAnnotations',
      given.commonAnnotationsEnvsubst ? mapTexts(annotations, expand) : annotations,
    ),
    patches: appended('patches', listAt(option('patches'))),
    components: appended('components', listAt(option('components'))),
  };
}

/** In `name=*:tag` and `name=other:*`, a star keeps that part of the kustomization's entry. */
function overImage(image: JsonObject, kustomization: JsonObject): JsonObject {
  const written = imageEntryIn(kustomization, image.name);
  return mapValues(image, (part, key) => (part === '*' ? written[key] : part));
}
