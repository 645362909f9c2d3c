import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { memoized } from '../../../../core/base/collections.js';
import { sha256 } from '../../../../core/base/json.js';
import { messageOf } from '../../../../core/base/problems.js';
import type { Cache } from '../../build/cache.js';
import { BuildFailure, type Programs } from '../../build/programs.js';
import type { RemoteChart } from './chart-address.js';

/** A Helm repository whose index has been downloaded in this run. */
interface Indexed {
  /** What helm knows it by, when it is given `flags`. */
  readonly name: string;
  readonly flags: readonly string[];
  readonly digest: string;
}

/** Pulls charts with the user's helm. A chart can be published again under its version, so the cache goes by digests. */
export class Puller {
  constructor(
    private readonly programs: Programs,
    private readonly cache: Cache,
  ) {}

  /** @throws BuildFailure */
  async pull(address: RemoteChart): Promise<Buffer> {
    const url = address.repository.replace(/\/$/, '');
    try {
      return Buffer.from(
        await (url.startsWith('oci://') ? this.fromRegistry(url, address) : this.fromRepository(url, address)),
        'base64',
      );
    } catch (error) {
      throw new BuildFailure(
        `the chart ${address.name} cannot be pulled. Log in with helm, or give a copy under charts in trueup.yaml. ${messageOf(error)}`,
      );
    }
  }

  /** Only a pull tells which digest a tag has now, so a tag is pulled in every run. */
  private fromRegistry(url: string, address: RemoteChart): Promise<string> {
    const { name, version, isInsecure } = address;
    const flags = isInsecure ? ['--plain-http'] : [];
    if (!version?.startsWith('sha256:')) return this.download(`${url}/${name}`, version, flags);
    return this.cache.get(address, () => this.download(`${url}/${name}@${version}`, undefined, flags));
  }

  /** The index has the digest of each chart, so a chart is the same for as long as the index is. */
  private async fromRepository(url: string, address: RemoteChart): Promise<string> {
    const { name, flags, digest } = await this.indexOf(url);
    return this.cache.get([address, digest], () => this.download(`${name}/${address.name}`, address.version, flags));
  }

  private readonly indexOf = memoized(async (url: string): Promise<Indexed> => {
    const helm = (...args: string[]) => this.programs.run('helm', args);
    const alias = /^(?:@|alias:)(.+)/.exec(url)?.[1];
    if (!alias && !/^https?:\/\//.test(url))
      throw new BuildFailure(`${url} needs a plugin of helm, and trueup runs none`);
    // Helm has a login only for a repository that was added, and only under that name.
    const added: { name: string; url: string }[] = JSON.parse(
      await helm('repo', 'list', '--output=json').catch(() => '[]'),
    );
    const known = added.find((entry) => entry.name === alias || entry.url.replace(/\/$/, '') === url)?.name ?? alias;
    const [name, folder] = [known ?? 'remote', this.programs.folderWith()];
    const flags = [
      `--repository-cache=${folder}`,
      ...(known ? [] : [`--repository-config=${join(folder, 'repositories.yaml')}`]),
    ];
    await (known ? helm('repo', 'update', ...flags, '--', name) : helm('repo', 'add', ...flags, '--', name, url));
    return { name, flags, digest: sha256(readFileSync(join(folder, `${name}-index.yaml`))) };
  });

  /** The archive, in base64. */
  private async download(chart: string, version: string | undefined, flags: readonly string[]): Promise<string> {
    const folder = this.programs.folderWith();
    const options = [`--destination=${folder}`, ...(version ? [`--version=${version}`] : []), ...flags];
    await this.programs.run('helm', ['pull', ...options, '--', chart]);
    return readFileSync(join(folder, readdirSync(folder)[0] ?? '')).toString('base64');
  }
}
