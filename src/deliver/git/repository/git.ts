import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { basename, dirname, join, posix } from 'node:path';
import { getOrCreate, groupBy } from '../../../core/base/collections.js';
import { portableRelative } from '../../../core/base/paths.js';
import { InputError, messageOf } from '../../../core/base/problems.js';

/** The top of the repository around a folder, or the folder itself if it is in none. */
export function repositoryTopOf(folder: string): string {
  for (let top = folder; ; top = dirname(top)) {
    if (existsSync(join(top, '.git'))) return top;
    if (dirname(top) === top) return folder;
  }
}

export function git(cwd: string, args: readonly string[], input?: string, env?: NodeJS.ProcessEnv): Buffer {
  return execFileSync('git', args, { cwd, input, env, stdio: 'pipe', maxBuffer: 2 ** 31 });
}

/** The lines that Git prints: none if it fails, as it does outside a repository. */
export function askGit(top: string, ...args: string[]): string[] {
  return String(outputOf(top, args)).split('\n').filter(Boolean);
}

function outputOf(top: string, args: readonly string[]): Buffer {
  try {
    return git(top, args);
  } catch {
    return Buffer.alloc(0);
  }
}

export function findCommit(top: string, ref: string): string | undefined {
  return askGit(top, 'rev-parse', '--verify', '--end-of-options', `${ref}^{commit}`)[0];
}

/** The files of a folder at a commit, by their path in that folder. */
export function filesAtCommit(top: string, commit: string, folder: string): Map<string, Buffer> {
  const listing = git(top, ['--literal-pathspecs', 'ls-tree', '-r', '-z', commit, '--', `${folder}/`]).toString();
  const blobs = [...listing.matchAll(/\d+ blob (\w+)\t([^\0]+)\0/g)];
  const contents = contentsOf(
    top,
    blobs.map(([, hash = '']) => hash),
  );
  return new Map(blobs.map(([, , path = ''], i) => [posix.relative(folder, path), contents[i] as Buffer]));
}

export function contentsOf(top: string, blobs: readonly string[], env?: NodeJS.ProcessEnv): Buffer[] {
  const contents = git(top, ['cat-file', '--batch'], blobs.map((hash) => `${hash}\n`).join(''), env);
  let offset = 0;
  return blobs.map(() => {
    const start = contents.indexOf('\n', offset) + 1;
    const end = start + Number(contents.toString('utf8', offset, start).split(' ')[2]);
    offset = end + 1;
    return contents.subarray(start, end);
  });
}

/** A file at a commit, by its path from the top. It is empty if the commit lacks it. */
export function fileAtCommit(top: string, commit: string, path: string): Buffer {
  return outputOf(top, ['cat-file', '--filters', `${commit}:${path}`]);
}

/** The files, from the top, that differ between a commit and the working tree. Undefined if Git lacks the commit. */
export function filesChangedSince(top: string, ref: string): Set<string> | undefined {
  const commit = findCommit(top, ref);
  if (!commit) return undefined;
  const lists = [
    git(top, ['diff', '--name-only', '--no-renames', '-z', commit, '--']),
    git(top, ['ls-files', '--others', '--exclude-standard', '-z']),
  ];
  return new Set(lists.join('').split('\0'));
}

/** Lists the blobs that each commit of the branch has given some files. */
const FILE_LOG = ['--literal-pathspecs', 'log', '--first-parent', '--raw', '--no-abbrev'];

/** Keeps a command line within what any system allows. */
const PATHS_PER_CALL = 200;

/**
 * Tells what each of some files was in the last commits that changed it, the latest first. Git walks a long history
 * once for all of them.
 */
export function earlierVersionsOf(files: readonly string[], limit = 20): (file: string) => Buffer[] {
  const log = [...FILE_LOG, '--format=', '-z', '--no-renames'];
  const changes = new Map<string, { top: string; path: string; blob: string }[]>();
  for (const [top, own] of groupBy(files, (file) => repositoryTopOf(dirname(file))))
    for (let start = 0; start < own.length; start += PATHS_PER_CALL) {
      const paths = own.slice(start, start + PATHS_PER_CALL).map((file) => portableRelative(top, file));
      const listing = askGit(top, ...log, '--', ...paths).join('\n');
      for (const [, blob = '', path = ''] of listing.matchAll(/ (\w+) [AM]\0([^\0]+)\0/g))
        getOrCreate(changes, join(top, path), () => []).push({ top, path, blob });
    }
  return (file) =>
    (changes.get(file) ?? [])
      .slice(0, limit)
      .map(({ top, path, blob }) => git(top, ['cat-file', '--filters', `--path=${path}`, blob]));
}

/** The last commits that changed a file, the latest first, each with the file's content. */
export function* historyOf(file: string, limit: number): Generator<{ commit: string; content: Buffer }> {
  const log = [...FILE_LOG, `-${limit}`, '--format=%H', '--diff-filter=AM'];
  let commit = '';
  for (const line of askGit(dirname(file), ...log, '--', basename(file))) {
    const [, , , blob] = line.split(' ');
    // `--filters` gives the content the line ends that the checkout has.
    if (blob)
      yield { commit, content: git(dirname(file), ['cat-file', '--filters', `--path=${basename(file)}`, blob]) };
    else commit = line;
  }
}

/** The lines, at a commit, of the files whose path has this ending. */
export function linesAt(folder: string, commit: string, ending: string): string[] {
  const plain = ['-h', '--no-color', '--no-line-number', '--no-column'];
  return askGit(folder, 'grep', ...plain, '-e', '', commit, '--', `:(top)*${ending}`);
}

export function isShallow(folder: string): boolean {
  return askGit(folder, 'rev-parse', '--is-shallow-repository')[0] === 'true';
}

/** When the checked-out branch last changed one of these files, in milliseconds. */
export function lastChangeOf(top: string, files: readonly string[]): number | undefined {
  const [seconds] = askGit(top, '--literal-pathspecs', 'log', '-1', '--first-parent', '--format=%ct', '--', ...files);
  return seconds === undefined ? undefined : Number(seconds) * 1000;
}

/**
 * Puts these files, and no others, in the index of the repository at `top`. Like `git add`, it passes over what Git
 * ignores and what is in another repository.
 * @throws InputError
 */
export function addToIndex(top: string, files: readonly string[]): void {
  const wanted = new Set(files.map((file) => portableRelative(top, file)));
  try {
    const changed = git(top, ['ls-files', '--modified', '--others', '--exclude-standard', '-z']).toString().split('\0');
    const input = changed.flatMap((path) => (wanted.has(path) ? `${path}\0` : [])).join('');
    git(top, ['update-index', '--add', '--remove', '-z', '--stdin'], input);
  } catch (error) {
    const said = messageOf(error).replace(/\s+/g, ' ').trim();
    throw new InputError({ where: '--git-add', message: `the files are written, but not added: ${said}` });
  }
}

/** The first of some paths that `git add` would pass over, and the file and line that say so. */
export function firstIgnored(top: string, paths: readonly string[]): { path: string; rule: string } | undefined {
  const { stdout } = spawnSync('git', ['check-ignore', '--stdin', '--verbose', '-z'], {
    cwd: top,
    input: paths.join('\0'),
    maxBuffer: 2 ** 31,
  });
  const [, file, line, , path] =
    [...String(stdout ?? '').matchAll(/([^\0]*)\0(\d+)\0([^\0]*)\0([^\0]*)\0/g)].find(
      ([, , , pattern]) => !pattern?.startsWith('!'),
    ) ?? [];
  return path === undefined ? undefined : { path, rule: `${file}:${line}` };
}

/** The address of `origin`, or else of the first remote, without any login in it. */
export function remoteUrlOf(folder: string): string | undefined {
  const remotes = askGit(folder, 'remote');
  const remote = remotes.includes('origin') ? 'origin' : remotes[0];
  return withoutLogin(askGit(folder, 'config', '--get', `remote.${remote}.url`)[0] ?? '');
}

/** An address without its user and password. Undefined if no controller could use it, as with a relative path. */
export function withoutLogin(address: string): string | undefined {
  if (/^git@[\w.-]+:[\w./~-]+$/.test(address)) return address;
  if (!URL.canParse(address)) return undefined;
  const { protocol, host, pathname, username } = new URL(address);
  const user = protocol === 'ssh:' && username === 'git' ? 'git@' : '';
  return host || protocol === 'file:' ? `${protocol}//${user}${host}${pathname}` : undefined;
}
