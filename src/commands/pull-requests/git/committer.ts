import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join, resolve } from 'node:path';
import { portableRelative } from '../../../core/base/paths.js';
import { InputError } from '../../../core/base/problems.js';
import { askGit, contentsOf, findCommit, git } from '../../../deliver/git/repository/git.js';
import type { FileChange } from '../../../output/files/transaction.js';
import type { CiJob } from '../job.js';

const [NAME, EMAIL] = ['trueup', 'trueup@noreply.invalid'];
const NO_BLOB = /^0+$/;

/** Makes and compares commits beside a checkout. Its objects and its index are in another folder, so nothing changes there. */
export class Committer {
  static readonly email = EMAIL;
  readonly env: NodeJS.ProcessEnv;
  readonly folder: string;
  /** The commit that is checked out. */
  readonly head: string;

  /** @throws InputError */
  constructor(
    readonly top: string,
    { scratch, options }: CiJob,
  ) {
    const head = findCommit(top, 'HEAD');
    if (!head) throw new InputError({ where: top, message: 'is no Git checkout with a commit' });
    this.head = head;
    this.folder = mkdtempSync(join(scratch, 'git-'));
    const [gitDir = '', objects = ''] = askGit(top, 'rev-parse', '--absolute-git-dir', '--git-path', 'objects');
    mkdirSync(join(this.folder, 'objects'));
    this.env = {
      ...options.env,
      GIT_DIR: gitDir,
      GIT_WORK_TREE: top,
      GIT_INDEX_FILE: join(this.folder, 'index'),
      GIT_OBJECT_DIRECTORY: join(this.folder, 'objects'),
      GIT_ALTERNATE_OBJECT_DIRECTORIES: resolve(top, objects),
      GIT_AUTHOR_NAME: NAME,
      GIT_AUTHOR_EMAIL: EMAIL,
      GIT_COMMITTER_NAME: NAME,
      GIT_COMMITTER_EMAIL: EMAIL,
    };
  }

  /** Reads commits from another repository too, which has the history that a shallow checkout lacks. */
  borrowHistory(gitDir: string): void {
    this.env.GIT_ALTERNATE_OBJECT_DIRECTORIES += delimiter + join(gitDir, 'objects');
    this.env.GIT_SHALLOW_FILE = '';
  }

  run(args: readonly string[], input?: string): string {
    return String(git(this.top, ['--literal-pathspecs', ...args], input, this.env)).trimEnd();
  }

  /** Undefined if Git fails, which is how it answers no. */
  ask(...args: string[]): string | undefined {
    try {
      return this.run(args);
    } catch {
      return undefined;
    }
  }

  isAncestor(older: string, newer: string): boolean {
    return older === newer || this.ask('merge-base', '--is-ancestor', older, newer) !== undefined;
  }

  /** A tree with some files changed. They pass the repository's filters, so line ends and encryption are as for `git add`. */
  treeWith(start: string, changes: readonly FileChange[]): string {
    const folder = mkdtempSync(join(this.folder, 'files-'));
    const paths = changes.map(({ path, after }) => {
      const file = portableRelative(this.top, path);
      if (after !== undefined) {
        mkdirSync(dirname(join(folder, file)), { recursive: true });
        writeFileSync(join(folder, file), after);
      }
      return `${file}\0`;
    });
    const env = { ...this.env, GIT_WORK_TREE: folder };
    const plain = ['fileMode', 'sparseCheckout', 'splitIndex', 'fsmonitor'].flatMap((key) => [
      '-c',
      `core.${key}=false`,
    ]);
    git(folder, [...plain, 'read-tree', start], '', env);
    git(folder, [...plain, 'update-index', '--add', '--remove', '-z', '--stdin'], paths.join(''), env);
    rmSync(folder, { recursive: true });
    return this.run([...plain, 'write-tree']);
  }

  commit(tree: string, message: string, ...parents: string[]): string {
    return this.run(['commit-tree', ...parents.flatMap((parent) => ['-p', parent]), tree], message);
  }

  /** The absolute paths of the files that differ. */
  pathsBetween(from: string, to: string): string[] {
    const listing = this.run(['diff-tree', '-r', '-z', '--name-only', from, to]);
    return listing.split('\0').flatMap((path) => (path ? join(this.top, path) : []));
  }

  /** The files of a folder that differ, with their texts. */
  changesBetween(from: string, to: string, folder: string): FileChange[] {
    const listing = this.run(['diff-tree', '-r', '-z', from, to, '--', portableRelative(this.top, folder)]);
    const entries = [...listing.matchAll(/(\w+) (\w+) \w\0([^\0]+)\0/g)];
    const blobs = entries.flatMap(([, before = '', after = '']) => [before, after]).filter((one) => !NO_BLOB.test(one));
    const texts = new Map(contentsOf(this.top, blobs, this.env).map((content, i) => [blobs[i], String(content)]));
    return entries.map(([, before, after, path = '']) => ({
      path: join(this.top, path),
      before: texts.get(before),
      after: texts.get(after),
    }));
  }

  /** What merging two commits would give. With conflicts, the tree has their markers. */
  merge(ours: string, theirs: string): { tree: string; conflicts: string[] } {
    const args = ['merge-tree', '--write-tree', '-z', '--name-only', '--no-messages', ours, theirs];
    const { status, stdout, stderr } = spawnSync('git', args, { cwd: this.top, env: this.env, maxBuffer: 2 ** 31 });
    const [tree, ...conflicts] = String(stdout).split('\0').filter(Boolean);
    if (tree) return { tree, conflicts };
    const message = status === 129 ? 'is too old; trueup needs 2.38 or later' : `cannot merge: ${stderr}`.trim();
    throw new InputError({ where: 'git', message });
  }
}
