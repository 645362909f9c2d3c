import { getOrCreate, lazy, perObject, unique } from '../../core/base/collections.js';
import { isInside } from '../../core/base/paths.js';
import type { Project } from '../project/project.js';
import { snapshotChanges } from './checkout.js';
import type { Destination, OpenRequest } from './destination.js';
import { ownCommit } from './git/authorship.js';

const TITLE = 'Take a snapshot';

/**
 * Each pull request has the snapshot that explains it, so two from different runs change the same lines. To let both
 * merge, the snapshot is a commit of its own, which follows the snapshots of the other open pull requests.
 */
export class SnapshotCommits {
  /** The checkout with this run's snapshots. */
  readonly tree: () => string;
  private readonly commits = new Map<string, string>();

  constructor(
    private readonly project: Project,
    private readonly home: Destination,
  ) {
    const { committer } = home.parts;
    this.tree = lazy(() => committer.treeWith(committer.head, snapshotChanges(project, committer)));
  }

  /** The commit on which a parcel's corrections go. */
  startOf(branch: string): string {
    const others = [...this.home.requests].filter(([name, { isOwn }]) => isOwn && name !== branch);
    const earlier = unique(others.flatMap(([, request]) => this.snapshotOf(request))).sort();
    return getOrCreate(this.commits, earlier.join(), () => {
      const { committer, project } = this.home.parts;
      if (committer.pathsBetween(committer.head, this.tree()).length === 0) return committer.head;
      const parent = earlier.reduce((sofar, commit) => this.following(sofar, commit), committer.head);
      const isSame = committer.pathsBetween(parent, this.tree()).length === 0;
      return isSame ? parent : ownCommit(committer, this.tree(), TITLE, parent, project);
    });
  }

  private readonly snapshotOf = perObject(({ head }: OpenRequest): string[] => {
    const search = ['rev-list', '--max-count=1', `--grep=^${TITLE}$`, head, `^${this.home.tip}`];
    return [this.home.parts.committer.run(search)].filter(Boolean);
  });

  /** A commit that has both, if the second adds a snapshot to the first and nothing else. */
  private following(first: string, second: string): string {
    const { committer } = this.home.parts;
    const { tree, conflicts } = committer.merge(first, second);
    const paths = committer.pathsBetween(first, tree);
    const isSnapshot = paths.length > 0 && paths.every((path) => isInside(path, this.project.snapshotsHome));
    if (conflicts.length > 0 || !isSnapshot) return first;
    if (committer.isAncestor(first, second)) return second;
    return committer.commit(tree, 'Follow the snapshot of another pull request', first, second);
  }
}
