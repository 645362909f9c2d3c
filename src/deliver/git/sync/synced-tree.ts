import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { getOrCreate, memoized, unique } from '../../../core/base/collections.js';
import { isInside, portableRelative } from '../../../core/base/paths.js';
import { appKindOf } from '../../controllers/catalog.js';
import type { App } from '../apps/app.js';
import { lineageOf } from '../apps/app.js';
import type { Readers } from '../apps/readers.js';
import { filesOfLineage } from '../apps/readers.js';
import { askGit, fileAtCommit, filesChangedSince } from '../repository/git.js';
import type { Repository } from '../repository/repository.js';
import type { Tree } from '../repository/tree.js';
import { syncedCommitsOf } from './last-sync.js';
/** The repository as an app was last synced from it. */
export interface SyncedTree {
  readonly tree: Tree;
  /** Manifests have been deleted since, and a tree cannot bring those back. */
  readonly lacksFiles: boolean;
}

/** Gives undefined if the state does not tell of an app's last sync, or the clone lacks that commit. */
export function compileSyncedTrees(repository: Repository, readers: Readers): (app: App) => SyncedTree | undefined {
  const histories = repository.checkouts.map(({ top }) => new PastCommits(top));
  const syncedTreeOf = memoized(find);
  const inheritedFrom = memoized((parent: App) => new Set(filesOfLineage(parent, readers)));

  function find(app: App): SyncedTree | undefined {
    const { ref, parent } = app;
    if (!ref?.facts) return undefined;
    const kind = appKindOf(ref);
    const syncedAt = kind.syncedAt(ref.facts);
    // A release is upgraded as soon as its declaration is applied. So all the releases of a parent share one build of that.
    const isPrompt = kind.isDeclarationOnly && syncedAt !== undefined && !kind.isSuspended?.(ref.facts);
    const ofParent = isPrompt && parent ? syncedTreeOf(parent) : undefined;
    const inherited = ofParent && parent && inheritedFrom(parent);
    const files = (ofParent ? [app] : lineageOf(app)).flatMap(readers.filesOf).filter((file) => !inherited?.has(file));

    let { tree, lacksFiles } = ofParent ?? { tree: repository.tree, lacksFiles: false };
    for (const history of histories) {
      const own = unique(files).filter((file) => isInside(file, history.top));
      if (own.length === 0) continue;
      const commit =
        syncedCommitsOf(ref.facts).find((one) => history.changedSince(one)) ?? history.commitAt(syncedAt, own);
      const changed = commit && history.changedSince(commit);
      if (!commit || !changed) return undefined;
      const old = own.filter((file) => changed.has(portableRelative(history.top, file)));
      if (old.length > 0) tree = tree.withContents(old.map((file) => [file, history.contentAt(commit, file)]));
      lacksFiles ||= history.hasLostManifestsSince(commit);
    }
    return syncedAt === undefined && syncedCommitsOf(ref.facts).length === 0 ? undefined : { tree, lacksFiles };
  }
  return syncedTreeOf;
}

/** Asks Git each question about a checkout's past only once. */
export class PastCommits {
  private log?: { commit: string; time: number }[];

  private readonly contents = new Map<string, Buffer>();

  constructor(readonly top: string) {}

  /** Times are in seconds. A commit in the very second of a sync counts as later, unless the app needs its files. */
  commitAt(time: number | undefined, files: readonly string[]): string | undefined {
    if (time === undefined) return undefined;
    this.log ??= this.commitsTo([]);
    const before = this.log.find((entry) => entry.time < time)?.commit;
    const latest = this.log.find((entry) => entry.time <= time)?.commit;
    const hasFiles = before && (before === latest || files.every((file) => this.contentAt(before, file).length > 0));
    return hasFiles ? before : latest;
  }

  /** The commits that have changed some paths or, without paths, all commits. The latest comes first. */
  commitsTo(paths: readonly string[]): { commit: string; time: number }[] {
    return askGit(this.top, '--literal-pathspecs', 'log', '--first-parent', '--format=%H %ct', '--', ...paths).map(
      (line) => {
        const [commit = '', seconds] = line.split(' ');
        return { commit, time: Number(seconds) * 1000 };
      },
    );
  }

  readonly changedSince = memoized((commit: string) => filesChangedSince(this.top, commit));

  readonly hasLostManifestsSince = memoized((commit: string) =>
    [...(this.changedSince(commit) ?? [])].some(
      (file) => /\.(ya?ml|json)$/.test(file) && !existsSync(join(this.top, file)),
    ),
  );

  contentAt(commit: string, file: string): Buffer {
    return getOrCreate(this.contents, `${commit} ${file}`, () =>
      fileAtCommit(this.top, commit, portableRelative(this.top, file)),
    );
  }
}
