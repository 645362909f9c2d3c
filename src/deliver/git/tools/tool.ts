import type { Difference } from '../../../core/kube/diff.js';
import type { FieldPath } from '../../../core/kube/field-path.js';
import type { AnyObject } from '../../../core/kube/identity.js';
import type { Hold } from '../../../core/plan/plan.js';
import type { SourceEntry } from '../../../policy/settings/settings.js';
import type { App } from '../apps/app.js';
import type { ObjectPlace } from '../apps/place.js';
import type { Surroundings } from '../apps/surroundings.js';
import type { Toolbox } from '../build/toolbox.js';
import type { Write } from '../edits/write.js';
import type { Artifact } from '../repository/artifact.js';
import type { Repository, RepositoryFile } from '../repository/repository.js';
import type { Tree } from '../repository/tree.js';

/** A way to turn files into objects: a plain folder, Kustomize or Helm. */
export interface Tool<P extends Part = Part> {
  /**
   * `take` tells renders of the same input apart, since a template may make up random values.
   * @throws BuildFailure
   */
  render(part: P, tree: Tree, toolbox: Toolbox, take: number): Promise<Rendered[]>;
  /** Guesses which lines set a field of a built object, the likeliest first. The proof tells which guess is right. */
  sourceWrites(write: Write<ObjectPlace>, built: Built<P>, bench: Workbench): Guesses;
  /** The same for the places where a patch of ours could set the field. */
  patchWrites(write: Write<ObjectPlace>, built: Built<P>, bench: Workbench): Guesses;
  readonly templating?: Templating<P>;
  /** The names of the files that make a folder this tool's. */
  readonly markers: readonly string[];
  /** What it builds for an entry under `sources`. Undefined if the entry is not for this tool. */
  entryPart(source: EntrySource): Part | ((installation: Installation) => Part) | undefined;
  /** The files that the folder of a marker builds on, if someone can deploy that folder as it is. */
  basesOf?(marker: RepositoryFile, tree: Tree): readonly string[];
  /** The files that a marker lists as patches. What they have looks like an object, but is only a part of one. */
  patchFilesOf?(marker: RepositoryFile, tree: Tree): readonly string[];
}

/** Where an entry under `sources` points. `path` and `folder` start at the top of the repository. */
export interface EntrySource {
  readonly entry: SourceEntry;
  readonly repository: Repository;
  readonly tree: Tree;
  readonly artifact: Artifact;
  readonly path: string;
  /** The file on disk, unless the path is a folder. */
  readonly file?: string;
  readonly folder: string;
  /** Whether a folder has the marker of any tool. */
  isMarked(folder: string): boolean;
}

/** What a tool that fills templates needs besides an entry's files. */
export interface Installation {
  readonly release: string;
  readonly namespace: string;

  readonly around: Surroundings;
}

/** Writes that may have the wanted effect. A hold among them says why a guess leads nowhere. */
type Guesses = Iterable<Write | Hold> | AsyncIterable<Write | Hold>;

/** What a tool has besides if it fills templates with values. One value may reach many objects, and a template may refuse it. */
export interface Templating<P extends Part> {
  valuesOf(part: P): unknown;
  /** Whether a difference between `built` and another version of it follows from other values, as a checksum does. */
  isDerived(difference: Difference, built: Built<P>): boolean;
  /** Whether its templates may make up values. */
  mayBeRandom(part: P, tree: Tree, toolbox: Toolbox): Promise<boolean>;
  /** The part as it is rendered in a cluster that has these objects, where a template can look them up. */
  asUpgrade(part: P, installed: readonly AnyObject[]): P;
  /** Guesses which values make it build a budget like this one for a workload, which the write's place names. */
  budgetWrites(budget: AnyObject, write: Write<ObjectPlace>, workload: Built<P>, bench: Workbench): Guesses;
  /** For a field that no value sets. */
  noValueFor(app: App, path: FieldPath): Hold;
  /** What to do if a template refuses a value. */
  readonly refusalAdvice: string;
}

/** What one tool builds of an app. */
export interface Part {
  readonly tool: Tool;
  /** The files on disk that the build reads. */
  readonly files: readonly string[];
  /** The namespace that the build gives to all its objects, whatever their files say. */
  readonly forcedNamespace?: string;
  /** The charts, each with its version, that the build has only as a copy of another version. */
  readonly approximated?: readonly string[];
  readonly packing?: Packing;
}

/** The controller has packed some files of a checkout, and reads them again only when a version changes. */
export interface Packing {
  readonly files: readonly string[];
  /** The one of them that has the version. */
  readonly versionFile: string;
  /** Whether a content of that file has the version that is deployed. */
  isDeployed(content: Buffer): boolean;
  /** When the app was installed, in milliseconds. They were packed no earlier. */
  readonly installedAt: number;
}

export interface Rendered {
  readonly object: AnyObject;
  /** The file on disk that defines the object, if one does. */
  readonly file?: string;
}

/** An object as its controller would apply it. */
export interface Built<P extends Part = Part> extends Rendered {
  readonly part: P;
  /** The object before Flux has filled in its variables. What is copied into a file comes from this. */
  readonly unfilled: AnyObject;
  /** The inputs that could not be read, and that the object was built without. */
  readonly unread: readonly string[];
}

/** What a tool may consult while it guesses. */
export interface Workbench {
  readonly toolbox: Toolbox;
  /** The files with the edits that have been proved so far. */
  readonly tree: Tree;
  /** The files before all edits. */
  readonly start: Tree;
  /** Whether every guess so far has ended in a file that others read. Looking for another key would not help then. */
  isCornered?(): boolean;
  /** Whether several apps read a file. */
  isShared(file: string): boolean;
  builtAt(place: ObjectPlace, tree: Tree): Promise<Built | undefined>;
  /** Renders a part that has made-up values. Undefined if that fails. */
  tryOut(app: App, part: Part): Promise<Rendered[] | undefined>;
  /** Why the object that declares an app cannot be edited. */
  obstacleOf(app: App, tree: Tree): Promise<Hold | undefined>;
}
