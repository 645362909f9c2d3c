import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { InputError } from '../base/problems.js';

/** The top of the repository around a folder, or the folder itself if it is in none. */
export function repositoryTopOf(folder: string): string {
  for (let top = folder; ; top = dirname(top)) {
    if (existsSync(join(top, '.git'))) return top;
    if (dirname(top) === top) return folder;
  }
}

function git(cwd: string, args: readonly string[], input?: string): Buffer {
  return execFileSync('git', args, { cwd, input, stdio: 'pipe', maxBuffer: 2 ** 31 });
}

export function resolveCommit(top: string, ref: string): string {
  try {
    return git(top, ['rev-parse', '--verify', '--end-of-options', `${ref}^{commit}`])
      .toString()
      .trim();
  } catch {
    throw new InputError({
      where: `--base ${ref}`,
      message: 'is not a commit that Git knows here; in CI, fetch that branch first',
    });
  }
}

/** The files of a folder at a commit, by their path in that folder. */
export function filesAtCommit(top: string, commit: string, folder: string): Map<string, string> {
  const listing = git(top, ['--literal-pathspecs', 'ls-tree', '-r', '-z', commit, '--', `${folder}/`]).toString();
  const blobs = [...listing.matchAll(/\d+ blob (\w+)\t([^\0]+)\0/g)];
  const contents = git(top, ['cat-file', '--batch'], blobs.map(([, hash]) => `${hash}\n`).join(''));
  let offset = 0;
  return new Map(
    blobs.map(([, , path = '']) => {
      const start = contents.indexOf('\n', offset) + 1;
      const end = start + Number(contents.toString('utf8', offset, start).split(' ')[2]);
      offset = end + 1;
      return [path.slice(folder.length + 1), contents.toString('utf8', start, end).replaceAll('\r\n', '\n')];
    }),
  );
}

/** The address of `origin` without any login in it. */
export function originOf(folder: string): string | undefined {
  try {
    const address = git(folder, ['config', '--get', 'remote.origin.url']).toString().trim();
    if (/^git@[\w.-]+:[\w./~-]+$/.test(address)) return address;
    const { protocol, host, pathname, username } = new URL(address);
    return host
      ? `${protocol}//${protocol === 'ssh:' && username === 'git' ? 'git@' : ''}${host}${pathname}`
      : undefined;
  } catch {
    return undefined;
  }
}
