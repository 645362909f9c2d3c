import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { NonEmpty } from '../../core/base/collections.js';
import { lazy, memoized, unique } from '../../core/base/collections.js';
import { safeName } from '../../core/base/names.js';
import { portableRelative } from '../../core/base/paths.js';
import { collecting } from '../../core/base/problems.js';
import { decodeText } from '../../core/base/text.js';
import { remoteUrlOf, repositoryTopOf } from '../../deliver/git/repository/git.js';
import { DEFAULT_REVISION } from '../../policy/settings/settings.js';
import { FORGE_KINDS } from '../forges/catalog.js';
import type { ForgeAddress, ForgeKind, Owners } from '../forges/forge.js';
import { addressOf, locateForge } from '../forges/locate.js';
import type { Project } from '../project/project.js';
import { EMPTY_FORGE } from './clerk.js';
import type { OpenRequest } from './destination.js';
import { Destination } from './destination.js';
import { Committer } from './git/committer.js';
import { Remote } from './git/remote.js';
import type { CiJob } from './job.js';

/** Where the pull requests of a project go. */
export class Destinations {
  private readonly topOf = memoized(repositoryTopOf);

  /** `all` starts with the project's own. */
  constructor(readonly all: NonEmpty<Destination>) {}

  get home(): Destination {
    return this.all[0];
  }

  /** Undefined if the file's checkout has no remote on the forge. */
  of(file: string): Destination | undefined {
    const top = this.topOf(dirname(file));
    return this.all.find(({ parts }) => parts.committer.top === top);
  }

  /** The branches of the parcels that have an open pull request. */
  get openBranches(): string[] {
    return unique(this.all.flatMap(({ requests }) => [...requests.keys()])).sort();
  }

  requestsOf(branch: string): OpenRequest[] {
    return this.all.flatMap(({ requests }) => requests.get(branch) ?? []);
  }

  readonly ownersOf: Owners = (file) => {
    const { owners, committer } = (this.of(file) ?? this.home).parts;
    return owners()?.(portableRelative(committer.top, file)) ?? [];
  };
}

/**
 * The project's repository, and each checkout under `repositories` that has a remote on the same forge. Without a
 * token, they look as if nothing had been proposed yet.
 * @throws InputError
 */
export async function destinationsOf(project: Project, job: CiJob): Promise<Destinations> {
  const { settings, root } = project;
  const token = job.secrets.TRUEUP_TOKEN;
  const locate = () => locateForge({ flag: job.options.forge, env: job.options.env, remote: remoteUrlOf(project.top) });
  const located = token ? locate() : await collecting([], locate);
  const kind = located?.kind ?? (FORGE_KINDS[0] as ForgeKind);

  const open = async (
    top: string,
    address: ForgeAddress | undefined,
    revision = DEFAULT_REVISION,
    home?: Destination,
  ) => {
    const committer = new Committer(top, job);
    const remote = address && token ? new Remote(address, token, committer) : undefined;
    const named = revision === DEFAULT_REVISION ? undefined : revision.replace(/^refs\/heads\//, '');
    const base = named ?? (await remote?.defaultBranch()) ?? DEFAULT_REVISION;
    const isOtherBranch = home && (named !== undefined || address?.path === located?.address.path);
    const read = (path: string) =>
      existsSync(join(top, path)) ? decodeText(readFileSync(join(top, path))) : undefined;
    return new Destination({
      name: `${address?.path ?? 'this repository'}${isOtherBranch ? `, branch ${base}` : ''}`,
      base,
      suffix: isOtherBranch ? `--${safeName(base)}` : '',
      project: home?.parts.project ?? `${base}:${portableRelative(top, root)}`,
      committer,
      forge: address && token ? await kind.connect(address, token) : EMPTY_FORGE,
      remote,
      owners: lazy(() => kind.ownersBy(read)),
    });
  };

  const home = await open(project.top, located?.address, settings.gitops?.revision);
  const all: NonEmpty<Destination> = [home];
  for (const { path, revision } of settings.repositories ?? []) {
    const top = existsSync(resolve(root, path)) && repositoryTopOf(realpathSync(resolve(root, path)));
    if (!top || all.some(({ parts }) => parts.committer.top === top)) continue;
    const address = located && addressOf(remoteUrlOf(top), located);
    if (address) all.push(await open(top, address, revision, home));
  }
  return new Destinations(all);
}
