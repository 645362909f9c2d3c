import { posix, resolve } from 'node:path';
import { portableRelative } from '../../../../core/base/paths.js';
import { mainIndexOf } from '../../../../core/yaml/documents.js';
import { nameOfApp } from '../../apps/app.js';
import { checkoutOf, findCheckout } from '../../apps/locate.js';
import { notRendered } from '../../apps/not-found.js';
import type { FilePlace } from '../../apps/place.js';
import type { Surroundings } from '../../apps/surroundings.js';
import { Artifact } from '../../repository/artifact.js';
import type { Repository } from '../../repository/repository.js';

export type ChartAddress =
  | { readonly type: 'folder'; readonly artifact: Artifact; readonly path: string }
  | { readonly type: 'files'; readonly files: ReadonlyMap<string, Buffer> }
  | {
      readonly type: 'remote';
      readonly repository: string;
      readonly name: string;
      readonly version?: string;
      readonly isInsecure?: boolean;
    };

export interface FoundChart {
  readonly chart: ChartAddress;
  /** The chart's `values.yaml`, if that can be edited. */
  readonly defaults?: FilePlace;
}

/** Whether a version is one release, and not a range such as `1.x`. */
export function isExactVersion(version: string | undefined): boolean {
  return /^v?\d+\.\d+\.\d+([-+][\w.+-]*)?$/.test(version ?? '');
}

/** The chart in a folder or an archive that the settings name. */
export function localChart(path: string, { disk, root }: Repository): ChartAddress {
  const found = disk.find(resolve(root, path));
  if (!found) throw notRendered(`The chart ${path}, which trueup.yaml names, is missing.`);
  // A `file://` dependency may lie outside the chart's own folder.
  const top = resolve(found.path, '/');
  return { type: 'folder', artifact: Artifact.of(disk, top), path: portableRelative(top, found.path) };
}

/** The copy that the settings give for a chart that is in no checkout. */
export function copyOf(name: string, repository: Repository): ChartAddress | undefined {
  const copy = repository.settings.charts?.find((chart) => chart.name === posix.basename(name));
  return copy && localChart(copy.path, repository);
}

function standInFor(name: string, { app, repository }: Surroundings): ChartAddress | undefined {
  return app.entry?.chart ? localChart(app.entry.chart, repository) : copyOf(name, repository);
}

export function remoteChart(
  address: Omit<ChartAddress & { type: 'remote' }, 'type'>,
  around: Surroundings,
): FoundChart {
  const standIn = standInFor(address.name, around);
  if (!standIn && !address.repository)
    throw notRendered(
      `The state does not say where ${nameOfApp(around.app)} gets the chart ${address.name}. Run trueup snapshot again.`,
    );
  return { chart: standIn ?? { type: 'remote', ...address } };
}

/** A chart in Git that no edit reaches: the app is pinned, or the repository is not checked out. */
export function distantChart(
  url: string | undefined,
  revision: string,
  path: string,
  around: Surroundings,
): FoundChart {
  const checkout = findCheckout(url, around);
  const files = checkout && around.repository.filesAt(checkout, revision, path);
  if (files?.has('Chart.yaml')) return { chart: { type: 'files', files } };
  const standIn = standInFor(path, around);
  if (standIn) return { chart: standIn };
  checkoutOf(url, around);
  throw notRendered(
    `${nameOfApp(around.app)} is pinned to ${revision} for the chart ${path}, and the checkout lacks that. Fetch it.`,
  );
}

/** A chart in a checkout. Its files are added to those that the part reads. */
export function chartIn(artifact: Artifact, path: string, files: string[], around: Surroundings): FoundChart {
  if (!artifact.fileAt(posix.join(path, 'Chart.yaml')) && !artifact.fileAt(path))
    throw notRendered(`${nameOfApp(around.app)} names the chart ${path}, which the repository does not have.`);
  files.push(...pathsOfChart(artifact, path, around).flatMap((inner) => artifact.fileAt(inner) ?? []));
  const file = artifact.fileAt(posix.join(path, 'values.yaml'));
  const defaults =
    file === undefined ? undefined : { file, document: mainIndexOf(around.tree.documents(file)), at: [] };
  return { chart: { type: 'folder', artifact, path }, defaults };
}

function pathsOfChart(artifact: Artifact, path: string, around: Surroundings, above: readonly string[] = []): string[] {
  const file = artifact.fileAt(posix.join(path, 'Chart.yaml'));
  if (!file || above.includes(path)) return [];
  const local = [...String(around.tree.read(file)).matchAll(/file:\/\/([^\s"',}]+)/g)].map(([, to = '']) =>
    posix.join(path, to, '.'),
  );
  return [
    ...artifact.filesUnder(path),
    ...local.flatMap((next) => pathsOfChart(artifact, next, around, [...above, path])),
  ];
}
