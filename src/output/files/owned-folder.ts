import { existsSync, lstatSync, readdirSync, readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { uniqueBy } from '../../core/base/collections.js';
import { type Problem, throwProblems } from '../../core/base/problems.js';
import type { FileChange } from './transaction.js';

/** A folder in which trueup replaces its own files, and leaves everyone else's alone. */
export class OwnedFolder {
  /** With `\n` line ends, whatever Git has checked out. */
  readonly files = new Map<string, string>();
  private readonly raw = new Map<string, string>();
  private readonly links = new Set<string>();

  constructor(
    private readonly path: string,
    /** For messages. */
    readonly name: string,
  ) {
    if (lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink()) this.links.add('.');
    else if (existsSync(path)) this.scan('');
  }

  /** What makes the folder hold these files. One that is already right is listed with equal texts. */
  changesTo(wanted: ReadonlyMap<string, string>, isOwn: (file: string, text: string) => boolean): FileChange[] {
    const problems: Problem[] = [];
    for (const [file, text] of wanted) {
      const [link, present] = [this.linkAbove(file), this.files.get(file)];
      if (link)
        problems.push({
          where: posix.join(this.name, link),
          message: 'is a link, and trueup does not write through links; replace it',
        });
      if (present !== undefined && present !== text && !isOwn(file, present)) {
        problems.push({
          where: `${this.name}/${file}`,
          message: 'was not written by trueup, which needs its place; move it away',
        });
      }
    }
    throwProblems(uniqueBy(problems, ({ where }) => where));

    const leaving = [...this.files].filter(([file, text]) => !wanted.has(file) && isOwn(file, text));
    return [...leaving.map(([file]) => file), ...wanted.keys()].map((file) => {
      const before = this.raw.get(file);
      return {
        path: join(this.path, file),
        before,
        after: this.files.get(file) === wanted.get(file) ? before : wanted.get(file),
      };
    });
  }

  private linkAbove(file: string): string | undefined {
    if (this.links.size === 0) return undefined;
    return this.links.has(file) ? file : file === '.' ? undefined : this.linkAbove(posix.dirname(file));
  }

  private scan(folder: string): void {
    for (const entry of readdirSync(join(this.path, folder), { withFileTypes: true })) {
      const file = posix.join(folder, entry.name);
      if (entry.isSymbolicLink()) this.links.add(file);
      if (entry.isDirectory()) this.scan(file);
      if (!entry.isFile()) continue;
      const text = readFileSync(join(this.path, file), 'utf8');
      this.raw.set(file, text);
      this.files.set(file, text.replaceAll('\r\n', '\n'));
    }
  }
}
