import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { join, posix, resolve } from 'node:path';
import type { State } from '../../cluster/state/state.js';
import { lazy } from '../../core/base/collections.js';
import { isInside, portableRelative } from '../../core/base/paths.js';
import { collecting, InputError, type Problem, throwProblems } from '../../core/base/problems.js';
import { decodeText } from '../../core/base/text.js';
import { entryDefines } from '../../deliver/git/apps/entry.js';
import { addToIndex, filesAtCommit, repositoryTopOf } from '../../deliver/git/repository/git.js';
import { Repository } from '../../deliver/git/repository/repository.js';
import { siteOf } from '../../deliver/owners/facts.js';
import type { Defines } from '../../deliver/owners/find-owner.js';
import type { Site } from '../../deliver/owners/site.js';
import type { History } from '../../memory/memory.js';
import { RECORD_FILE } from '../../memory/record.js';
import { isOwnFile, recordsIn } from '../../output/files/earlier-output.js';
import { OwnedFolder } from '../../output/files/owned-folder.js';
import { type FileChange, Transaction } from '../../output/files/transaction.js';
import { problemsOf } from '../../policy/define/check-policies.js';
import type { ProjectDefinition } from '../../policy/define/policy.js';
import { type Policy, policiesAmong } from '../../policy/define/policy.js';
import type { SourceEntry } from '../../policy/settings/settings.js';
import { DEFAULT_FOLDERS, type Settings, settingsFor } from '../../policy/settings/settings.js';
import { listingsIn, sourcesImpliedBy } from '../migrations/patches/listings.js';
import type { RunOptions } from './options.js';
import { parseSettings } from './parse-settings.js';
import { loadPolicies } from './policies/load-policies.js';

export const SETTINGS_FILES = ['trueup.yaml', 'trueup.yml'];

/** What earlier runs left for one cluster. */
export interface EarlierOutput {
  readonly folder: OwnedFolder;
  readonly history: History;
  /** The paths of the files that trueup has written, on disk or at the `--base` commit. */
  readonly paths: readonly string[];
}

export interface ProjectOptions extends RunOptions {
  /** A folder that is read and written in place of the project's snapshots. */
  readonly snapshots?: string;
}

/** A folder with settings, policies, snapshots and output. */
export class Project {
  readonly top: string;
  readonly out: string;
  readonly snapshots: string;
  /** Where the snapshots are committed. */
  readonly snapshotsHome: string;
  readonly policies: string;
  /** Where the output is committed. `out` differs from it only if `--out` writes a preview outside the repository. */
  readonly home: string;
  readonly repository: Repository;
  private readonly folders: typeof DEFAULT_FOLDERS;

  private constructor(
    readonly root: string,
    readonly settings: Settings,
    readonly options: ProjectOptions,
  ) {
    this.folders = { ...DEFAULT_FOLDERS, ...settings.folders };
    this.top = repositoryTopOf(root);
    this.out = resolve(root, options.out ?? this.folders.manifests);
    this.snapshotsHome = resolve(root, this.folders.snapshots);
    this.snapshots = options.snapshots ?? this.snapshotsHome;
    this.policies = resolve(root, this.folders.policies);
    this.home = isInside(this.out, this.top) ? this.out : resolve(root, this.folders.manifests);
    this.repository = new Repository(root, settings, [this.out, this.home, this.snapshotsHome]);
  }

  /** Given `problems`, it adds bad settings to them and opens all the same, so that a run can report other bad input too. */
  static async open(options: ProjectOptions, gathered?: Problem[]): Promise<Project> {
    const problems = gathered ?? [];
    const root = realpathSync(options.directory ?? '.');
    const [file, second] = SETTINGS_FILES.filter((name) => existsSync(join(root, name)));
    if (second) problems.push({ where: second, message: `would be ignored beside ${file}; keep one` });
    const settings =
      file && (await collecting(problems, () => parseSettings(file, decodeText(readFileSync(join(root, file))))));
    const project = new Project(root, settings || {}, options);
    if (statSync(project.out, { throwIfNoEntry: false })?.isFile()) {
      problems.push({ where: project.nameOf(project.out), message: 'is a file, but the output needs a folder' });
    }
    if (!gathered) throwProblems(problems);
    return project;
  }

  /** A path as messages show it: relative to the project, if it is inside. */
  nameOf(path: string): string {
    return isInside(path, this.root) ? portableRelative(this.root, path) : path;
  }

  async loadPolicies(): Promise<Policy[]> {
    const policies = policiesAmong(await this.loadDefinitions());
    throwProblems(problemsOf(policies));
    return policies;
  }

  /** The policies, and the operators and checks that the project defines. */
  async loadDefinitions(): Promise<ProjectDefinition[]> {
    // Git keeps no empty folder, so the default folder may be missing. A folder that the user names has to exist.
    const isOptional = !this.settings.folders?.policies && !existsSync(this.policies);
    const given = this.options.policies ?? (isOptional ? [] : [this.folders.policies]);
    const paths = given.filter((entry) => typeof entry === 'string').map((path) => resolve(this.root, path));
    return [...(await loadPolicies(paths, this.root)), ...given.filter((entry) => typeof entry !== 'string')];
  }

  get transaction(): Transaction {
    const others = (this.settings.repositories ?? []).map(({ path }) => resolve(this.root, path));
    return new Transaction(this.out, [this.top, ...others.filter((path) => existsSync(path))]);
  }

  /**
   * With `--git-add`, stages the written files. A CI job commits only those, since its workspace may hold login files.
   */
  addToGit(changes: readonly FileChange[]): void {
    const paths = changes.map(({ path }) => path);
    if (this.options.gitAdd) addToIndex(this.top, paths);
  }

  /** The clusters that have an output. */
  writtenClusters(): string[] {
    const names = statSync(this.out, { throwIfNoEntry: false })?.isDirectory() ? readdirSync(this.out) : [];
    return names.filter((name) => existsSync(join(this.out, name, RECORD_FILE))).sort();
  }

  /** A cluster's output folder as its controller finds it, from the top of the repository. */
  outputPathOf(cluster: string): string {
    const { path = portableRelative(this.top, this.home) } = settingsFor(this.settings, cluster).gitops;
    return posix.join('.', path, cluster);
  }

  /** The places where the user's kustomizations list the transformers that 0.1.0 generated under `patches/`. */
  readonly listings = lazy(() => listingsIn(this.repository, this.home));

  /** Whether the files that an entry of `sources` names define an object. */
  readonly defines: Defines = (entry, object) => entryDefines(entry, object, this.repository);

  siteOf(cluster: string, state: State): Site {
    const settings = settingsFor(this.settings, cluster);
    const siteWith = (more: readonly SourceEntry[]) =>
      siteOf(cluster, state, { ...settings, sources: [...settings.sources, ...more] }, this.outputPathOf(cluster));
    const listings = this.listings().filter((listing) => listing.cluster === cluster);
    return siteWith(sourcesImpliedBy(listings, this.repository, state, siteWith));
  }

  earlierOutputOf(cluster: string, baseCommit?: string): EarlierOutput {
    if (this.transaction.isUnfinished) {
      throw new InputError({
        where: this.nameOf(this.out),
        message: 'is being written, or a run was cut short; trueup synth restores it',
      });
    }
    const path = join(this.out, cluster);
    const folder = new OwnedFolder(path, this.nameOf(path));
    const inGit = posix.join(portableRelative(this.top, this.home), cluster);
    const atBase = baseCommit === undefined ? undefined : filesAtCommit(this.top, baseCommit, inGit);
    const base =
      atBase && new Map([...atBase].map(([file, content]) => [file, String(content).replaceAll('\r\n', '\n')]));
    return {
      folder,
      history: {
        current: recordsIn(folder.files, folder.name),
        base: base && recordsIn(base, `${this.options.base}:${inGit}`),
      },
      paths: [...(base ?? []), ...folder.files].filter(([file, text]) => isOwnFile(file, text)).map(([file]) => file),
    };
  }
}
