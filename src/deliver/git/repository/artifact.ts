import { join, posix } from 'node:path';
import { getOrCreate, memoized, unique } from '../../../core/base/collections.js';
import { ignore } from '../../../core/base/libraries.js';
import { isInside, portableRelative } from '../../../core/base/paths.js';
import type { Disk, DiskEntry } from './disk.js';

/** A file or folder of a checkout, at its place in an artifact. */
export interface Mount {
  readonly at: string;
  /** The top of the checkout. No link may lead out of it. */
  readonly top: string;
  readonly from: string;
  /** Whether a path, from the top of the checkout, is left out. A folder's path ends in `/`. */
  readonly excludes?: (path: string) => boolean;
}

/** The files that a controller builds from: a whole checkout or, with Flux, parts of several. Paths start at its top. */
export class Artifact {
  private readonly contents = new Map<string, string[]>();
  private readonly joined = memoized((folder: string) => memoized((name: string) => posix.join(folder, name)));

  constructor(
    private readonly disk: Disk,
    readonly mounts: readonly Mount[],
  ) {}

  /** The file on disk that a path stands for. The path may come in two parts, to be joined. */
  fileAt(path: string, name?: string): string | undefined {
    const entry = this.find(name === undefined ? path : this.pathIn(path, name));
    return entry?.isFolder === false ? entry.path : undefined;
  }

  /** Joins two paths. Each version of an app's files asks for the same ones, so they are kept. */
  pathIn(folder: string, name: string): string {
    return this.joined(folder)(name);
  }

  /** The files on disk for those of some paths that have one. */
  filesAt(paths: readonly string[]): string[] {
    return paths.flatMap((path) => this.fileAt(path) ?? []);
  }

  /** Where on disk a file that is not there yet would be. Undefined if Git or the controller would leave it out. */
  newFileAt(path: string): string | undefined {
    const mount = this.mountsAbove(path).at(-1);
    if (!mount || mount.excludes?.(mount.path) || ignoredBy(this.disk, mount.top, '.gitignore')(mount.path))
      return undefined;
    const steps = mount.path.split('/');
    const depth = steps.findIndex((step, i) => !this.disk.list(join(mount.top, ...steps.slice(0, i))).includes(step));
    const home = depth < 0 ? undefined : this.disk.find(join(mount.top, ...steps.slice(0, depth)));
    const isOpen = home?.isFolder && isInside(home.path, mount.top) && !steps.includes('.git');
    return isOpen ? join(home.path, ...steps.slice(depth)) : undefined;
  }

  isFolder(path: string): boolean {
    return this.find(path)?.isFolder ?? this.mountsBelow(path).length > 0;
  }

  /** The paths of what a folder holds, sorted. */
  list(folder: string): string[] {
    const onDisk = this.mountsAbove(folder).flatMap(({ top, path }) => this.disk.list(join(top, path)));
    return unique([...onDisk, ...this.mountsBelow(folder)])
      .sort()
      .map((name) => posix.join(folder, name))
      .filter((path) => this.fileAt(path) ?? this.isFolder(path));
  }

  /** The paths of all files under a folder, but for those in folders that `enters` refuses. */
  filesUnder(folder: string, enters?: (folder: string) => boolean): string[] {
    // A symbolic link to an enclosing folder would make the scan endless.
    const scan = (path: string, above: readonly unknown[]): string[] =>
      this.list(path).flatMap((child) => {
        if (this.fileAt(child)) return child;
        const real = this.find(child)?.path ?? child;
        return above.includes(real) || enters?.(child) === false ? [] : scan(child, [...above, real]);
      });
    const all = () => scan(folder, [this.find(folder)?.path]);
    return enters ? all() : getOrCreate(this.contents, folder, all);
  }

  private readonly find = memoized((path: string): DiskEntry | undefined => {
    const found = this.mountsAbove(path).map(({ top, path, excludes }) => {
      const entry = this.disk.find(join(top, path));
      if (!entry || !isInCheckout(entry.path, top, path)) return undefined;
      return path !== '.' && excludes?.(entry.isFolder ? `${path}/` : path) ? undefined : entry;
    });
    return found.findLast(Boolean);
  });

  private mountsAbove(path: string) {
    const normal = posix.join('.', path, '.');
    if (`${normal}/`.startsWith('../')) return [];
    return this.mounts
      .filter(({ at }) => at === '.' || isInside(`/${normal}`, `/${at}`))
      .map(({ at, top, from, excludes }) => {
        const inner = at === '.' ? normal : posix.relative(`/${at}`, `/${normal}`);
        return { top, excludes, path: from === '.' && inner ? inner : posix.join(from, inner, '.') };
      });
  }

  /** The names in a folder that lead to a mount. */
  private mountsBelow(folder: string): string[] {
    return this.mounts
      .filter(({ at }) => at !== '.' && !folder.startsWith('..') && isInside(`/${at}`, `/${folder}`))
      .flatMap(({ at }) => posix.relative(`/${folder}`, `/${at}`).split('/')[0] || []);
  }
}

/** Whether a path leads to a file that Git could have. A link may lead out of the checkout, or into `.git`. */
function isInCheckout(real: string, top: string, path: string): boolean {
  const isDirect = real === join(top, path) && !path.startsWith('..');
  return (
    (isDirect || isInside(real, top)) && !(isDirect ? path : portableRelative(top, real)).split('/').includes('.git')
  );
}

/** What the `.gitignore` or `.sourceignore` files of a checkout leave out. `last` has rules that override them. */
export function ignoredBy(disk: Disk, top: string, name: string, last = ''): (path: string) => boolean {
  const rulesIn = memoized((folder: string) => {
    const texts = [disk.read(join(top, folder, name))?.toString() ?? '', folder === '' ? last : ''];
    return texts.some(Boolean) ? ignore()({ ignorecase: false }).add(texts.join('\n')) : undefined;
  });
  return (path) => {
    const steps = path.replace(/\/$/, '').split('/');
    const verdicts = steps.map((_, depth) => {
      const folder = steps.slice(0, depth).join('/');
      return rulesIn(folder)?.test(folder ? path.slice(folder.length + 1) : path);
    });
    return verdicts.findLast((verdict) => verdict?.ignored || verdict?.unignored)?.ignored ?? false;
  };
}
