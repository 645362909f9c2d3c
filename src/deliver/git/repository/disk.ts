import { readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { join, sep } from 'node:path';
import { getOrCreate, memoized } from '../../../core/base/collections.js';

export interface DiskEntry {
  /** The real path, with symbolic links followed. */
  readonly path: string;
  readonly isFolder: boolean;
}

/** The file system, read once, so that a run sees one version of each file. Paths are absolute. */
export class Disk {
  private readonly entries = new Map<string, DiskEntry | undefined>();

  /** With `contentOf`, files are read through that function, as when edits have not been written yet. */
  constructor(private readonly contentOf?: (file: string) => Buffer | undefined) {}

  find(path: string): DiskEntry | undefined {
    return getOrCreate(this.entries, path, () => {
      try {
        const stats = statSync(path, { throwIfNoEntry: false });
        const isFolder = stats?.isDirectory() ?? false;
        return isFolder || stats?.isFile() ? { path: realpathSync.native(path), isFolder } : undefined;
      } catch {
        // Every text of a kustomization is tried as a path, and some are too long or have illegal characters.
        return undefined;
      }
    });
  }

  readonly list = memoized((folder: string): string[] => {
    const found = this.find(folder);
    const children = found?.isFolder ? readdirSync(folder, { withFileTypes: true }) : [];
    // The listing tells what each entry is, which saves two system calls a file. Only a link has to be followed.
    const [named, real] = [folder, found?.path ?? folder].map((path) => join(path, sep));
    for (const child of children.filter((one) => one.isFile() || one.isDirectory()))
      getOrCreate(this.entries, named + child.name, () => ({
        path: real + child.name,
        isFolder: child.isDirectory(),
      }));
    return children.map(({ name }) => name).sort();
  });

  read(file: string): Buffer | undefined {
    return (this.contentOf ?? this.readOnce)(file);
  }

  private readonly readOnce = memoized((file: string) =>
    this.find(file)?.isFolder === false ? readFileSync(file) : undefined,
  );
}
