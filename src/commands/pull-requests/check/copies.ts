import {
  cpSync,
  existsSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { portableRelative } from '../../../core/base/paths.js';
import { askGit, git } from '../../../deliver/git/repository/git.js';
import type { Project } from '../../project/project.js';
import { changedPathsIn } from '../checkout.js';
import { Committer } from '../git/committer.js';
import type { CiJob } from '../job.js';

/**
 * Checks a commit out beside the project, and gives the project's folder there. It gets links to what a job has besides
 * the commit: packages, other checkouts and copies of charts.
 */
export function checkOut({ top, root, settings }: Project, commit: string, { scratch }: CiJob): string {
  const folder = mkdtempSync(join(scratch, 'checkout-'));
  // The copy keeps its whole path, so that one such as ../warehouse stays inside the scratch folder.
  const inCopy = (path: string) => join(folder, 'files', path.replace(/^\w:/, ''));
  const copy = inCopy(top);
  mkdirSync(copy, { recursive: true });
  const common = resolve(top, askGit(top, 'rev-parse', '--git-common-dir')[0] ?? '.git');
  // This is how `git worktree` links a second checkout, but it leaves no entry in the repository.
  const gitDir = join(folder, 'git');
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

/**
 * A checkout of a commit with the project's changes merged in, those that are not committed too. Gives the project's
 * folder there, or undefined if the two conflict.
 */
export function checkOutMerged(project: Project, commit: string, job: CiJob): string | undefined {
  const committer = new Committer(project.top, job);
  const { tree, conflicts } = committer.merge(commit, committer.head);
  const moved = new Set(committer.pathsBetween(committer.head, tree));
  const uncommitted = changedPathsIn(project.top, committer.head);
  if (conflicts.length > 0 || uncommitted.some((path) => moved.has(path))) return undefined;

  const directory = checkOut(project, commit, job);
  const copy = resolve(directory, portableRelative(project.root, project.top));
  const env = { ...committer.env, GIT_WORK_TREE: copy };
  git(copy, ['read-tree', commit], '', env);
  git(copy, ['read-tree', '-u', '--reset', '--no-recurse-submodules', tree], '', env);
  for (const path of uncommitted) {
    const target = join(copy, portableRelative(project.top, path));
    const entry = lstatSync(path, { throwIfNoEntry: false });
    // A file under one of the copy's links is the checkout's own, and is there already.
    if (!entry) rmSync(target, { force: true });
    else if (entry.isFile() && !(existsSync(target) && realpathSync(target) === path)) cpSync(path, target);
  }
  return directory;
}
