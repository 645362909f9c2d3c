import { groupBy } from '../../core/base/collections.js';
import { portableRelative } from '../../core/base/paths.js';
import { InputError } from '../../core/base/problems.js';
import type { Amendment, Link } from '../../core/plan/overview.js';
import { isShallow } from '../../deliver/git/repository/git.js';
import type { EndedPullRequest, Forge, Owners, PullRequest } from '../forges/forge.js';
import { isOwnBranch, ownCommit } from './git/authorship.js';
import type { Committer } from './git/committer.js';
import type { Heads, Remote } from './git/remote.js';
import type { Split } from './split.js';

/** The run has to stop, since what it has planned is out of date. The next one starts from the new commits. */
export class Overtaken extends Error {}

export interface OpenRequest extends PullRequest {
  readonly destination: Destination;
  readonly head: string;
  /** The commit at which it left its base. */
  readonly start: string;
  /** The absolute paths of the files that it changes. */
  readonly paths: ReadonlySet<string>;
  /** No person has committed to it. */
  readonly isOwn: boolean;
}

interface NewCommit {
  readonly tree: string;
  readonly title: string;
  readonly parent: string;
}

export interface DestinationParts {
  readonly name: string;
  readonly base: string;
  /** Added to a parcel's branch, since a repository has one destination for each branch that an environment follows. */
  readonly suffix: string;
  /** The project's folder and base, for the commits. */
  readonly project: string;
  readonly committer: Committer;
  readonly forge: Forge;
  /** A dry run without a token has none. */
  readonly remote?: Remote;
  readonly owners: () => Owners | undefined;
}

/** A branch of a repository that pull requests are merged into, with the checkout of it that was planned from. */
export class Destination {
  /** By the branch of their parcel. */
  readonly requests = new Map<string, OpenRequest>();
  /** The base's commit on the forge. */
  tip: string;
  private heads: Heads = new Map();

  constructor(readonly parts: DestinationParts) {
    this.tip = parts.committer.head;
  }

  /** Reads the branches and the open pull requests. Gives the groups that have twins, as after a race. */
  async load(split: Split): Promise<PullRequest[][]> {
    const { base, committer, forge, remote, suffix, name } = this.parts;
    if (!remote) return [];
    this.heads = await remote.heads(base, `${split.prefix}*`);
    const tip = this.heads.get(base);
    if (!tip) throw new InputError({ where: name, message: `has no branch ${base} to open pull requests into` });
    this.tip = tip;
    if (isShallow(committer.top)) await remote.fetchHistory(base);

    const parcelOf = (branch: string) => branch.slice(0, branch.length - suffix.length);
    const isOurs = (branch: string) =>
      branch.endsWith(suffix) && this.heads.has(branch) && split.names(parcelOf(branch));
    const listed = [...this.heads.keys()].some(isOurs) ? await forge.openPullRequests(base) : [];
    const groups = [...groupBy(listed, ({ branch }) => branch).values()].filter(([{ branch }]) => isOurs(branch));
    await remote.fetch([tip, ...groups.flatMap(([{ branch }]) => this.heads.get(branch) ?? [])]);
    for (const [request] of groups) {
      const head = this.heads.get(request.branch) as string;
      const start = committer.ask('merge-base', tip, head) ?? tip;
      const paths = new Set(committer.pathsBetween(start, head));
      this.requests.set(parcelOf(request.branch), {
        ...request,
        destination: this,
        head,
        start,
        paths,
        isOwn: this.isOwn(parcelOf(request.branch), head),
      });
    }
    return groups.filter(({ length }) => length > 1);
  }

  branchOf(parcelBranch: string): string {
    return parcelBranch + this.parts.suffix;
  }

  /** The commit of a parcel's branch, whether or not a pull request is open. */
  async headOf(parcelBranch: string): Promise<string | undefined> {
    const head = this.heads.get(this.branchOf(parcelBranch));
    if (head) await this.parts.remote?.fetch([head]);
    return head;
  }

  isOwn(parcelBranch: string, head: string): boolean {
    return isOwnBranch(this.parts.committer, { name: this.branchOf(parcelBranch), head }, this.tip, this.parts.project);
  }

  lastEnded(parcelBranch: string): Promise<EndedPullRequest | undefined> {
    return this.parts.forge.lastEndedPullRequest(this.branchOf(parcelBranch), this.parts.base);
  }

  linkTo({ url }: PullRequest): Link {
    return { place: this.parts.name, url };
  }

  /** How merging a branch as it is would differ from a tree, in the files that either changes and that count. */
  compare(head: string, tree: string, counts: (path: string) => boolean): Pick<Amendment, 'conflicts' | 'files'> {
    const { committer } = this.parts;
    const { tree: merged, conflicts } = committer.merge(this.tip, head);
    const changed = new Set([
      ...committer.pathsBetween(this.tip, merged),
      ...committer.pathsBetween(committer.head, tree),
    ]);
    const files = committer
      .pathsBetween(merged, tree)
      .filter((path) => changed.has(path) && counts(path))
      .map((path) => portableRelative(committer.top, path));
    return { conflicts, files: files.filter((file) => !conflicts.includes(file)) };
  }

  /**
   * Puts a tree on a parcel's branch.
   * @throws Overtaken
   */
  async push(parcelBranch: string, { tree, title, parent }: NewCommit): Promise<void> {
    const { committer, project, remote, name } = this.parts;
    const branch = this.branchOf(parcelBranch);
    const commit = ownCommit(committer, tree, title, parent, project);
    if (remote && !(await remote.push(commit, branch, this.heads.get(branch))))
      throw new Overtaken(`Someone has pushed to ${branch} of ${name} during this run.`);
  }

  /**
   * A base moves all day. That matters only if it has got changes to the files that the plan rests on.
   * @throws Overtaken
   */
  async expectSameBase(matters: (path: string) => boolean): Promise<void> {
    const { base, committer, remote, name } = this.parts;
    if (!remote) return;
    this.tip = (await remote.heads(base)).get(base) ?? this.tip;
    await remote.fetch([this.tip]);
    if (!committer.isAncestor(committer.head, this.tip)) {
      const message = `is at a commit that ${base} of ${name} does not have, which a pull request would publish; check out ${base}`;
      throw new InputError({ where: committer.top, message });
    }
    const path = committer.pathsBetween(committer.head, this.tip).find(matters);
    if (path)
      throw new Overtaken(
        `${base} of ${name} has a newer ${portableRelative(committer.top, path)} than this checkout.`,
      );
  }
}

export function isCurrent({ conflicts, files }: Pick<Amendment, 'conflicts' | 'files'>): boolean {
  return conflicts.length + files.length === 0;
}
