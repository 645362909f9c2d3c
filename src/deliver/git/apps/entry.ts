import { posix } from 'node:path';
import { isInside } from '../../../core/base/paths.js';
import type { AnyObject } from '../../../core/kube/identity.js';
import { kindOf } from '../../../core/kube/kinds.js';
import { settingsHint } from '../../../policy/settings/hint.js';
import type { SourceEntry } from '../../../policy/settings/settings.js';
import { appKindOf } from '../../controllers/catalog.js';
import type { Repository } from '../repository/repository.js';
import type { Tree } from '../repository/tree.js';
import { directoryPart } from '../tools/directory/tool.js';
import { chartIn, localChart } from '../tools/helm/chart-address.js';
import { fileLayer } from '../tools/helm/layers.js';
import type { HelmPart } from '../tools/helm/part.js';
import { helmTool } from '../tools/helm/tool.js';
import { KUSTOMIZATION_NAMES, kustomizationIn, mapIn } from '../tools/kustomize/kustomization.js';
import { kustomizePart } from '../tools/kustomize/tool.js';
import type { Part } from '../tools/tool.js';
import { nameOfApp } from './app.js';
import { definitionsIn } from './definitions.js';
import { notRendered } from './not-found.js';
import { type Origin, partOrMissing } from './origin.js';
import { platformOf } from './platform.js';
import type { Surroundings } from './surroundings.js';

/** An app as its entry under `sources` describes it. */
export function entryOrigin(entry: SourceEntry, around: Surroundings): Origin {
  const { ref, metIn } = around.app;
  const kind = ref && appKindOf(ref);
  const installation = kind?.installationOf(ref?.facts);
  const namespace = installation?.namespace ?? metIn ?? (kind?.isDeclarationOnly ? ref?.namespace : undefined);
  const release = installation?.release ?? ref?.name ?? around.app.release ?? posix.basename(entry.owner ?? 'release');
  const part = partOrMissing(
    (files) =>
      plainPartOf(entry, around.repository, around.tree) ??
      helmPartOf(entry, release, namespace ?? 'default', files, around),
  );
  return { parts: [part], namespace, unread: around.unread };
}

/** Whether a file is the entry's, or lies in its folder. */
export function isUnderEntry(file: string, { path }: SourceEntry, repository: Repository): boolean {
  return isInside(file, repository.disk.find(posix.join(repository.top, repository.fromTop(path)))?.path ?? '\0');
}

export function entryDefines(entry: SourceEntry, object: AnyObject, repository: Repository): boolean {
  const { name, namespace } = object.metadata;
  const part = plainPartOf(entry, repository, repository.tree);
  const forced = namespace ? part?.forcedNamespace : undefined;
  return (part?.files ?? [])
    .flatMap((file) => definitionsIn(file, repository.tree))
    .some(
      ({ value }) =>
        kindOf(value) === kindOf(object) &&
        value.metadata.name === name &&
        (forced ?? value.metadata.namespace ?? namespace) === namespace,
    );
}

/** Undefined for a chart, and for a path that leads nowhere. */
function plainPartOf(entry: SourceEntry, repository: Repository, tree: Tree): Part | undefined {
  const artifact = repository.artifactOf(repository.top);
  const path = repository.fromTop(entry.path);
  const file = artifact.fileAt(path);
  const folder = file ? posix.dirname(path) : path;
  const isBuilt = (inner: string) =>
    artifact.fileAt(posix.join(inner, 'Chart.yaml')) ?? kustomizationIn(artifact, inner);
  if (entry.values || entry.chart || !artifact.isFolder(folder) || artifact.fileAt(posix.join(folder, 'Chart.yaml')))
    return undefined;
  if (file && !KUSTOMIZATION_NAMES.includes(posix.basename(path))) return directoryPart([file]);
  const own = kustomizationIn(artifact, folder);
  if (own) return kustomizePart(artifact, tree, folder, mapIn(tree, artifact.fileAt(own)));
  const isShown = (inner: string) => !/^(\.|node_modules$)/.test(posix.basename(inner));
  const files = artifact
    .filesUnder(folder, (inner) => isShown(inner) && !isBuilt(inner))
    .filter((inner) => isShown(inner) && /\.(ya?ml|json)$/.test(inner))
    .flatMap((inner) => artifact.fileAt(inner) ?? []);
  return directoryPart(files.filter((one) => repository.isEditable(one)));
}

function helmPartOf(
  entry: SourceEntry,
  release: string,
  namespace: string,
  files: string[],
  around: Surroundings,
): HelmPart {
  const { app, repository } = around;
  const artifact = repository.artifactOf(repository.top);
  const path = repository.fromTop(entry.path);
  const folder = artifact.fileAt(path) ? posix.dirname(path) : path;
  const file = artifact.fileAt(path) ?? artifact.fileAt(posix.join(path, 'values.yaml'));
  if (!file) throw notRendered(`The source ${entry.path} is missing, or leads out of the repository.`);
  files.push(file);
  const chartPath = entry.chart ? repository.fromTop(entry.chart) : folder;
  const isHere = artifact.fileAt(posix.join(chartPath, 'Chart.yaml'));
  if (!isHere && !entry.chart) {
    const hint = settingsHint('sources', { owner: entry.owner, match: entry.match, path: entry.path, chart: 'PATH' });
    throw notRendered(
      `The state does not say which chart ${nameOfApp(app)} installs. Run trueup snapshot again, or name a copy of it:\n${hint}`,
    );
  }
  return {
    tool: helmTool,
    files,
    chart: isHere ? chartIn(artifact, chartPath, files, around).chart : localChart(entry.chart ?? '', repository),
    release,
    namespace,
    layers: [fileLayer(file, around)],
    parameters: [],
    platform: platformOf(app),
    flags: [],
  };
}
