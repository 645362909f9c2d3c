import { existsSync, lstatSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { InputError } from '../../../core/base/problems.js';
import { askGit, findCommit, git } from '../../../deliver/git/repository/git.js';
import { DEFAULT_REVISION } from '../../../policy/settings/settings.js';
import type { CheckedRequest } from '../../forges/forge.js';
import type { Project } from '../../project/project.js';
import type { CiJob } from '../job.js';

/**
 * The commit that a pull request starts from.
 * @throws InputError
 */
export function baseCommitOf(
  top: string,
  given: string | undefined,
  { baseCommit, baseBranch }: CheckedRequest,
  revision = DEFAULT_REVISION,
): string {
  const branch = baseBranch ?? revision;
  const usual = branch === DEFAULT_REVISION ? ['origin/HEAD', 'origin/main', 'origin/master'] : [`origin/${branch}`];
  const names = given ? [given] : baseCommit ? [baseCommit] : usual;
  const tip = names.map((name) => findCommit(top, name)).find(Boolean);
  const [start] = tip ? askGit(top, 'merge-base', tip, 'HEAD') : [];
  if (start) return start;
  throw new InputError({
    where: given ? `--base ${given}` : (names[0] as string),
    message: `${tip ? 'has no commit in common with this checkout' : 'is not a commit that Git knows here'}; fetch the whole history, or name the base with --base`,
  });
}

/**
 * Checks the base out beside the project, and gives the project's folder there. It gets links to what a job has besides
 * the commit: packages, other checkouts and copies of charts.
 */
export function checkOutBase({ top, root, settings }: Project, commit: string, { scratch }: CiJob): string {
  // The copy keeps its whole path, so that one such as ../warehouse stays inside the scratch folder.
  const inCopy = (path: string) => join(scratch, 'base', path.replace(/^\w:/, ''));
  const copy = inCopy(top);
  mkdirSync(copy, { recursive: true });
  const common = resolve(top, askGit(top, 'rev-parse', '--git-common-dir')[0] ?? '.git');
  // This is how `git worktree` links a second checkout, but it leaves no entry in the repository.
  const gitDir = join(scratch, 'base.git');
  mkdirSync(gitDir);
  writeFileSync(join(gitDir, 'commondir'), common);
  writeFileSync(join(gitDir, 'HEAD'), commit);
  writeFileSync(join(copy, '.git'), `gitdir: ${gitDir}`);
  git(copy, ['read-tree', '-u', '--reset', '--no-recurse-submodules', commit]);

  const ancestors = (folder: string): string[] => [
    folder,
    ...(dirname(folder) === folder ? [] : ancestors(dirname(folder))),
  ];
  const besides = [
    ...ancestors(root).map((folder) => join(folder, 'node_modules')),
    ...[...(settings.repositories ?? []), ...(settings.charts ?? [])].map(({ path }) => resolve(root, path)),
  ];
  for (const path of besides) {
    if (!existsSync(path) || lstatSync(inCopy(path), { throwIfNoEntry: false })) continue;
    mkdirSync(dirname(inCopy(path)), { recursive: true });
    symlinkSync(path, inCopy(path), 'junction');
  }
  mkdirSync(inCopy(root), { recursive: true });
  return inCopy(root);
}
