import { cpSync, existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { INDEX_FILE, savedIndexOf } from '../../cluster/state/snapshot.js';
import { unique } from '../../core/base/collections.js';
import { isInside, portableRelative } from '../../core/base/paths.js';
import { throwProblems } from '../../core/base/problems.js';
import { filesAtCommit, filesChangedSince, firstIgnored } from '../../deliver/git/repository/git.js';
import { OwnedFolder } from '../../output/files/owned-folder.js';
import type { FileChange } from '../../output/files/transaction.js';
import { changesText } from '../../output/files/transaction.js';
import { type Project, SETTINGS_FILES } from '../project/project.js';
import type { Destinations } from './destinations.js';
import type { Committer } from './git/committer.js';
import type { CiJob } from './job.js';

/** Whether a file decides what every plan of the project is: a setting, a policy or what trueup has written. */
export function isProjectFile({ root, policies, out, snapshotsHome }: Project, path: string): boolean {
  return (
    SETTINGS_FILES.some((name) => path === join(root, name)) ||
    [policies, out, snapshotsHome].some((folder) => isInside(path, folder))
  );
}

/** A copy of the project's snapshots, which a new snapshot can replace without a change to the checkout. */
export function copyOfSnapshots({ snapshotsHome }: Project, { scratch }: CiJob): string {
  const copy = join(scratch, 'snapshots');
  if (existsSync(snapshotsHome)) cpSync(snapshotsHome, copy, { recursive: true, dereference: true });
  return copy;
}

/**
 * What brings the committed snapshots up to those that were planned from. A raw export can hold passwords, so only the
 * files that `trueup snapshot` has written count.
 */
export function snapshotChanges({ snapshots, snapshotsHome }: Project, committer: Committer): FileChange[] {
  const { top, head } = committer;
  if (!existsSync(snapshots) || !isInside(snapshotsHome, top)) return [];
  return readdirSync(snapshots).flatMap((cluster) => {
    const [folder, home] = [join(snapshots, cluster), join(snapshotsHome, cluster)];
    const index = statSync(folder).isDirectory() ? savedIndexOf(folder) : undefined;
    if (!index || firstIgnored(top, [portableRelative(top, join(home, INDEX_FILE))])) return [];
    const committed = filesAtCommit(top, head, portableRelative(top, home));
    const now = new OwnedFolder(folder, cluster).files;
    const own = new Set([INDEX_FILE, ...index.files]);
    return unique([...own, ...[...committed.keys()].filter((file) => file.endsWith(`.${INDEX_FILE}`))])
      .map((file) => ({
        path: join(home, file),
        before: committed.get(file)?.toString(),
        after: own.has(file) ? now.get(file) : undefined,
      }))
      .filter(changesText);
  });
}

/**
 * Refuses changes that are not committed, where a pull request would publish them or rest on them. Another step of the
 * job may have put a password into a values file.
 * @throws InputError
 */
export function expectCommitted(project: Project, destinations: Destinations, changes: readonly FileChange[]): void {
  const edited = new Set(changes.filter(changesText).map(({ path }) => path));
  const present = new Set(changes.filter(({ before }) => before !== undefined).map(({ path }) => path));
  const counts = (path: string) =>
    edited.has(path) ||
    present.has(path) ||
    (isProjectFile(project, path) && !isInside(path, project.out) && !isInside(path, project.snapshotsHome));
  const dirty = destinations.all.flatMap(({ parts: { committer } }) => {
    const { top, head } = committer;
    const tracked = new Set(
      committer
        .run(['ls-tree', '-r', '-z', '--name-only', head])
        .split('\0')
        .map((file) => join(top, file)),
    );
    const ignored = [...edited].filter(
      (path) => present.has(path) && destinations.of(path)?.parts.committer === committer && !tracked.has(path),
    );
    return [...changedPathsIn(top, head).filter(counts), ...ignored];
  });
  throwProblems(
    unique(dirty).map((path) => ({
      where: project.nameOf(path),
      message: 'has changes that are not committed, and a pull request starts from the commit; commit or restore it',
    })),
  );
}

/** The absolute paths of the files that differ from a commit. */
export function changedPathsIn(top: string, commit: string): string[] {
  return [...(filesChangedSince(top, commit) ?? [])].filter(Boolean).map((file) => join(top, file));
}
