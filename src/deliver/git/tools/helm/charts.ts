import { posix } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { getOrCreate, perObject } from '../../../../core/base/collections.js';
import { messageOf } from '../../../../core/base/problems.js';
import { decodeText } from '../../../../core/base/text.js';
import { mainIndexOf } from '../../../../core/yaml/documents.js';
import { listAt, textAt } from '../../../../core/yaml/location.js';
import { BuildFailure } from '../../build/programs.js';
import type { Repository } from '../../repository/repository.js';
import { parseDocuments, type Tree } from '../../repository/tree.js';
import type { ChartAddress } from './chart-address.js';
import { copyOf, isExactVersion } from './chart-address.js';
import type { Puller } from './puller.js';

/** A chart's files by their paths, with every dependency unpacked under `charts/`. */
export type Chart = ReadonlyMap<string, Buffer>;

const MAX_NESTING = 10;
const MAX_CHART_BYTES = 200 * 2 ** 20;

export function documentOf(chart: Chart, path: string): unknown {
  const content = chart.get(path);
  const documents = content ? parseDocuments(content) : [];
  return documents[mainIndexOf(documents)];
}

export function dependenciesOf(chart: Chart, folder = '.'): Record<string, string | undefined>[] {
  return ['Chart.yaml', 'requirements.yaml'].flatMap((name) =>
    listAt<Record<string, string>>(documentOf(chart, posix.join(folder, name)), 'dependencies'),
  );
}

/** The folders of the charts directly under a chart's `charts/`. */
export function subchartsOf(chart: Chart, folder = '.'): string[] {
  const home = posix.join(folder, 'charts');
  return [...chart.keys()]
    .filter((path) => posix.basename(path) === 'Chart.yaml' && posix.dirname(posix.dirname(path)) === home)
    .map(posix.dirname);
}

/** Gets charts from wherever they are. It never writes to the repository, as `helm dependency build` would. */
export class Charts {
  private readonly pulled = new Map<string, Promise<Chart>>();

  constructor(
    private readonly repository: Repository,
    private readonly puller: Puller,
  ) {}

  /** @throws BuildFailure */
  async load(address: ChartAddress, tree: Tree, depth = 0): Promise<Chart> {
    if (depth > MAX_NESTING) throw new BuildFailure('its charts depend on each other', true);
    const chart = await this.withArchivesUnpacked(await this.filesOf(address, tree));
    const locked = ['Chart.lock', 'requirements.lock'].flatMap((name) =>
      listAt(documentOf(chart, name), 'dependencies'),
    );
    for (const { name = '', version, repository = '' } of dependenciesOf(chart)) {
      const isThere = subchartsOf(chart).some(
        (folder) => textAt(documentOf(chart, `${folder}/Chart.yaml`), 'name') === name,
      );
      if (isThere || !repository) continue;
      const isLocal = repository.startsWith('file://') && address.type === 'folder';
      const lock = locked.find((entry) => textAt(entry, 'name') === name);
      const pinned = isExactVersion(version) ? version : (textAt(lock, 'version') ?? version);
      const source: ChartAddress = isLocal
        ? { ...address, path: posix.join(address.path, repository.slice('file://'.length), '.') }
        : (copyOf(name, pinned, this.repository) ?? { type: 'remote', repository, name, version: pinned });
      const dependency = await this.load(source, tree, depth + 1);
      for (const [path, content] of source.type === 'remote' || isLocal ? dependency : asVersion(dependency, pinned))
        chart.set(`charts/${name}/${path}`, content);
    }
    return chart;
  }

  private async filesOf(address: ChartAddress, tree: Tree): Promise<Chart> {
    if (address.type === 'files') return address.files;
    if (address.type === 'remote')
      return getOrCreate(this.pulled, JSON.stringify(address), () =>
        this.puller.pull(address).then((archive) => this.unpack(archive)),
      );
    const { artifact, path } = address;
    const read = (inner: string) => tree.read(artifact.fileAt(inner) ?? '') ?? Buffer.alloc(0);
    if (artifact.fileAt(path)) return this.unpack(read(path));
    const start = posix.join(path, '_').length - 1;
    return new Map(artifact.filesUnder(path).map((inner) => [inner.slice(start), read(inner)]));
  }

  private async withArchivesUnpacked(files: Chart): Promise<Map<string, Buffer>> {
    const chart = new Map(files);
    // Iterating a Map also visits the entries that are added meanwhile, so archives in archives are unpacked too.
    for (const [path, content] of chart) {
      if (!/(^|\/)charts\/[^/]+\.tgz$/.test(path)) continue;
      chart.delete(path);
      for (const [inner, file] of await this.unpack(content))
        chart.set(`${path.slice(0, -'.tgz'.length)}/${inner}`, file);
    }
    return chart;
  }

  private readonly unpack = perObject(async (archive: Buffer): Promise<Chart> => {
    const entries = (await import('tar-stream')).extract();
    const files = new Map<string, Buffer>();
    try {
      entries.end(gunzipSync(archive, { maxOutputLength: MAX_CHART_BYTES }));
      for await (const entry of entries) {
        const chunks: Buffer[] = [];
        for await (const chunk of entry) chunks.push(chunk as Buffer);
        if (entry.header.type === 'file') files.set(entry.header.name.replace(/^[^/]*\//, ''), Buffer.concat(chunks));
      }
    } catch (error) {
      throw new BuildFailure(`a chart's archive cannot be unpacked: ${messageOf(error)}`);
    }
    return files;
  });
}

/** Helm gives a dependency its alias and its condition only if the version fits. */
function asVersion(chart: Chart, version: string | undefined): Chart {
  if (!isExactVersion(version)) return chart;
  const text = decodeText(chart.get('Chart.yaml') ?? Buffer.alloc(0)).replace(/^version:.*$/m, `version: ${version}`);
  return new Map([...chart, ['Chart.yaml', Buffer.from(text)]]);
}
