import { posix, resolve } from 'node:path';
import { memoized, perObject } from '../../../../core/base/collections.js';
import { isObject } from '../../../../core/base/json.js';
import { portableRelative } from '../../../../core/base/paths.js';
import { listAt, textAt } from '../../../../core/yaml/location.js';
import { nameOfApp } from '../../apps/app.js';
import type { GitAddress } from '../../apps/locate.js';
import { checkoutOf, findCheckout } from '../../apps/locate.js';
import { notRendered } from '../../apps/not-found.js';
import type { FilePlace } from '../../apps/place.js';
import { mainPlaceOf } from '../../apps/place.js';
import type { Surroundings } from '../../apps/surroundings.js';
import type { Artifact } from '../../repository/artifact.js';
import type { Repository } from '../../repository/repository.js';
import type { Tree } from '../../repository/tree.js';

export type ChartAddress =
  | { readonly type: 'folder'; readonly artifact: Artifact; readonly path: string }
  | { readonly type: 'files'; readonly files: ReadonlyMap<string, Buffer> }
  | ({ readonly type: 'remote' } & RemoteChart);

export interface RemoteChart {
  readonly repository: string;
  readonly name: string;
  readonly version?: string;
  readonly isInsecure?: boolean;
}

export interface FoundChart {
  /** The charts, each with its version, for which there is only a copy of another version. */
  readonly approximated?: readonly string[];
  readonly chart: ChartAddress;
  /** The chart's `values.yaml`, if that can be edited. */
  readonly defaults?: FilePlace;
}

/** Whether a version is one release, and not a range such as `1.x`. */
export function isExactVersion(version: string | undefined): boolean {
  return /^v?\d+\.\d+\.\d+([-+][\w.+-]*)?$/.test(version ?? '');
}

/** The chart in a folder or an archive that the settings name. */
export function localChart(path: string, repository: Repository): ChartAddress {
  const found = repository.disk.find(resolve(repository.root, path));
  if (!found) throw notRendered(`The chart ${path}, which trueup.yaml names, is missing.`);
  // A `file://` dependency may lie outside the chart's own folder.
  const top = resolve(found.path, '/');
  return { type: 'folder', artifact: repository.artifactOf(top), path: portableRelative(top, found.path) };
}

/** The copy that the settings give for a chart that is in no checkout. Of several, the one with the wanted version. */
export function copyOf(name: string, version: string | undefined, repository: Repository): ChartAddress | undefined {
  const copies = (repository.settings.charts ?? [])
    .filter((chart) => chart.name === posix.basename(name))
    .map(({ path }) => localChart(path, repository));
  return copies.find((copy) => !isOtherVersion(copy, version, repository.tree)) ?? copies[0];
}

/** An archive is taken to have the version that ends its name, as `helm pull` names it. */
function isOtherVersion(copy: ChartAddress, wanted: string | undefined, tree: Tree): boolean {
  if (copy.type !== 'folder' || !isExactVersion(wanted)) return false;
  const about = aboutChart(copy.artifact, copy.path, tree);
  const version = textAt(about, 'version') ?? /-(v?\d+\.\d+\.\d+[^/]*)\.tgz$/.exec(copy.path)?.[1];
  return version?.replace(/^v/, '') !== wanted?.replace(/^v/, '');
}

function standInFor(
  name: string,
  version: string | undefined,
  { app, repository, tree }: Surroundings,
): FoundChart | undefined {
  const copy = app.entry?.chart ? localChart(app.entry.chart, repository) : copyOf(name, version, repository);
  return copy && { chart: copy, approximated: isOtherVersion(copy, version, tree) ? [`${name} ${version}`] : [] };
}

export function remoteChart(address: RemoteChart, around: Surroundings): FoundChart {
  const standIn = standInFor(address.name, address.version, around);
  if (!standIn && !address.repository)
    throw notRendered(
      `The state does not say where ${nameOfApp(around.app)} gets the chart ${address.name}. Run trueup snapshot again.`,
    );
  return standIn ?? { chart: { type: 'remote', ...address } };
}

/** A chart in Git that no edit reaches: the app is pinned, or the repository is not checked out. */
export function distantChart({ url, revision = 'HEAD' }: GitAddress, path: string, around: Surroundings): FoundChart {
  const checkout = findCheckout(url, around);
  const files = checkout && around.repository.filesAt(checkout, revision, path);
  if (files?.has('Chart.yaml')) return { chart: { type: 'files', files } };
  const standIn = standInFor(path, undefined, around);
  if (standIn) return standIn;
  checkoutOf(url, around);
  throw notRendered(
    `${nameOfApp(around.app)} is pinned to ${revision} for the chart ${path}, and the checkout lacks that. Fetch it.`,
  );
}

/** A chart in a checkout. Its files are added to those that the part reads. */
export function chartIn(artifact: Artifact, path: string, around: Surroundings): FoundChart {
  if (!artifact.fileAt(path, 'Chart.yaml') && !artifact.fileAt(path))
    throw notRendered(`${nameOfApp(around.app)} names the chart ${path}, which the repository does not have.`);
  around.partFiles.push(...filesOfChart(around.tree)(artifact)(path));
  const about = aboutChart(artifact, path, around.tree);
  const approximated = listAt(about, 'dependencies').flatMap((dependency) => {
    const [name = '', version, repository = 'file://'] = ['name', 'version', 'repository'].map((key) =>
      textAt(dependency, key),
    );
    const isPacked = artifact.list(posix.join(path, 'charts')).some((inner) => posix.basename(inner).startsWith(name));
    if (repository.startsWith('file://') || isPacked) return [];
    const copy = copyOf(name, version, around.repository);
    return copy && isOtherVersion(copy, version, around.tree) ? `${name} ${version}` : [];
  });
  const file = artifact.fileAt(path, 'values.yaml');
  const defaults = file === undefined ? undefined : mainPlaceOf(file, around.tree);
  return { chart: { type: 'folder', artifact, path }, defaults, approximated };
}

/** Many releases install one chart. */
const filesOfChart = perObject((tree: Tree) =>
  perObject((artifact: Artifact) => memoized((path: string) => artifact.filesAt(pathsOfChart(artifact, path, tree)))),
);

function pathsOfChart(artifact: Artifact, path: string, tree: Tree, above: readonly string[] = []): string[] {
  const file = artifact.fileAt(path, 'Chart.yaml');
  if (!file || above.includes(path)) return [];
  const local = [...String(tree.read(file)).matchAll(/file:\/\/([^\s"',}]+)/g)].map(([, to = '']) =>
    posix.join(path, to, '.'),
  );
  return [
    ...artifact.filesUnder(path),
    ...local.flatMap((next) => pathsOfChart(artifact, next, tree, [...above, path])),
  ];
}

function aboutChart(artifact: Artifact, folder: string, tree: Tree): unknown {
  const file = artifact.fileAt(folder, 'Chart.yaml');
  return file && tree.documents(file).find(isObject);
}
