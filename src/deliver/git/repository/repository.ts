import { realpathSync } from 'node:fs';
import { dirname, join, posix, resolve } from 'node:path';
import { getOrCreate, memoized, unique } from '../../../core/base/collections.js';
import { isInside, portableRelative } from '../../../core/base/paths.js';
import { DEFAULT_REVISION, type Settings, writtenGitOpsOf } from '../../../policy/settings/settings.js';
import { Artifact, ignoredBy } from './artifact.js';
import { type Checkout, openCheckout } from './checkout.js';
import { Disk } from './disk.js';
import { filesAtCommit, findCommit, repositoryTopOf } from './git.js';
import { Tree } from './tree.js';

/** A file of a checkout. */
export interface RepositoryFile {
  readonly artifact: Artifact;
  /** The path from the top of the checkout. */
  readonly path: string;
  /** The absolute path on disk. */
  readonly file: string;
}

const YAML_NAME = /(\.ya?ml|(^|\/)Kustomization)$/;

/** The project's repository, and the checkouts of others that the settings name. It reads nothing until it is asked. */
export class Repository {
  /** The files as they are on disk, with no edits. */
  readonly tree: Tree;
  readonly top: string;

  private readonly commits = new Map<string, Map<string, Buffer> | undefined>();
  private opened?: Checkout[];
  private scanned?: RepositoryFile[];

  constructor(
    /** The project's folder. */
    readonly root: string,
    readonly settings: Settings,
    /** The folders that trueup writes. */
    private readonly ownFolders: readonly string[],
    readonly disk = new Disk(),
  ) {
    this.tree = new Tree(disk, root);
    this.top = repositoryTopOf(root);
  }

  /** The same repository, as if the edits of a tree were on disk. */
  asIn(tree: Tree): Repository {
    return new Repository(this.root, this.settings, this.ownFolders, new Disk((file) => tree.read(file)));
  }

  /** The checkout of the project's own repository comes first. */
  get checkouts(): Checkout[] {
    this.opened ??= [this.openOwn(), ...this.openOthers()];
    return this.opened;
  }

  get own(): Checkout {
    return this.checkouts[0] as Checkout;
  }

  /** Every YAML file that people keep in the checkouts. */
  get yamlFiles(): RepositoryFile[] {
    this.scanned ??= unique(this.checkouts.map(({ top }) => top)).flatMap((top) => this.scan(top));
    return this.scanned;
  }

  /** The artifact that has all files of one checkout. */
  readonly artifactOf = memoized((top: string) => new Artifact(this.disk, [{ at: '.', top, from: '.' }]));

  /** Turns a path in the settings, which starts at the project, into one from the top of the repository. */
  fromTop(path: string): string {
    return portableRelative(this.top, resolve(this.root, path));
  }

  /** A file's path from the project, as messages and the record give it. */
  nameOf(file: string): string {
    return portableRelative(this.root, file);
  }

  /** A submodule is another repository, although it lies inside a checkout. */
  isEditable(file: string): boolean {
    const isInCheckout = (folder: string): boolean =>
      this.checkouts.some(({ top }) => top === folder) ||
      (dirname(folder) !== folder && !this.disk.list(folder).includes('.git') && isInCheckout(dirname(folder)));
    return !this.ownFolders.some((folder) => isInside(file, folder)) && isInCheckout(dirname(file));
  }

  /** The files of a folder at a branch, tag or commit. Undefined if the checkout lacks that. */
  filesAt({ top }: Checkout, revision: string, folder: string): Map<string, Buffer> | undefined {
    return getOrCreate(this.commits, JSON.stringify([top, revision, folder]), () => {
      const commit = findCommit(top, `origin/${revision}`) ?? findCommit(top, revision);
      return commit === undefined ? undefined : filesAtCommit(top, commit, posix.join('.', folder, '.'));
    });
  }

  private openOwn(): Checkout {
    // No cluster has an empty name, so that name gives the settings without any cluster's overrides.
    const all = ['', ...Object.keys(this.settings.clusters ?? {})].map((name) => writtenGitOpsOf(this.settings, name));
    return openCheckout(
      this.top,
      all.flatMap(({ repoURL }) => repoURL ?? []),
      all.map(({ revision = DEFAULT_REVISION }) => revision),
    );
  }

  private openOthers(): Checkout[] {
    return (this.settings.repositories ?? [])
      .filter(({ path }) => this.disk.find(resolve(this.root, path))?.isFolder)
      .map(({ url, path, revision = 'HEAD' }) =>
        openCheckout(realpathSync(resolve(this.root, path)), [url], [revision]),
      );
  }

  private scan(top: string): RepositoryFile[] {
    const artifact = this.artifactOf(top);
    const isIgnored = ignoredBy(this.disk, top, '.gitignore');
    const enters = (folder: string) =>
      posix.basename(folder) !== 'node_modules' &&
      !isIgnored(`${folder}/`) &&
      !this.ownFolders.includes(join(top, folder)) &&
      !this.disk.list(join(top, folder)).includes('.git');
    return artifact
      .filesUnder('.', enters)
      .filter((path) => YAML_NAME.test(path) && !isIgnored(path))
      .map((path) => ({ artifact, path, file: artifact.fileAt(path) ?? '' }));
  }
}
