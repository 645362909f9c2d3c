import { groupBy } from '../../core/base/collections.js';
import { isInside } from '../../core/base/paths.js';
import { InputError } from '../../core/base/problems.js';
import type { Amendment, Link, ParcelStatus, ParcelView } from '../../core/plan/overview.js';
import type { FileChange } from '../../output/files/transaction.js';
import { changesText } from '../../output/files/transaction.js';
import { amendmentText } from '../../output/reports/forge/amendment.js';
import { pullRequestTitle } from '../../output/reports/forge/pull-request.js';
import { amendmentOf } from './amendment.js';
import { isProjectFile } from './checkout.js';
import { commentOnce } from './comments.js';
import type { OpenRequest } from './destination.js';
import { type Destination, isCurrent } from './destination.js';
import { markIn, withoutMark } from './marks.js';
import type { OpenParcel } from './open-parcel.js';
import type { PackedParcel } from './pack.js';
import type { Piece } from './pieces.js';
import { contentOf } from './pieces.js';
import type { Publisher } from './publish.js';
import { publish } from './publish.js';
import { SnapshotCommits } from './snapshot-commits.js';
import type { WholePlan } from './wanted.js';

export interface CourierParts extends Publisher {
  readonly wanted: WholePlan;
  /** The clusters whose state is missing or old in this run. */
  readonly unsure: readonly string[];
}

/** One destination's part of a parcel. */
interface Leg {
  readonly destination: Destination;
  readonly tree: string;
  readonly request?: OpenRequest;
  /** Undefined if there is no such branch yet. */
  readonly difference?: Pick<Amendment, 'conflicts' | 'files'>;
}

/**
 * Brings the branches and pull requests of a parcel up to date. A run may be killed after any step, so each step is one
 * that the next run finds done, or does.
 */
export class Courier {
  private readonly snapshots: SnapshotCommits;
  private readonly edited: ReadonlySet<string>;

  constructor(private readonly parts: CourierParts) {
    this.snapshots = new SnapshotCommits(parts.project, parts.destinations.home);
    this.edited = new Set(parts.wanted.changes.filter(changesText).map(({ path }) => path));
  }

  /** @throws Overtaken */
  async expectSameBases(destinations: readonly Destination[]): Promise<void> {
    const { project, clerk } = this.parts;
    // A dry run is also for trying policies that are not merged yet.
    if (clerk.isDryRun) return;
    for (const one of destinations)
      await one.expectSameBase((path) => this.edited.has(path) || isProjectFile(project, path));
  }

  /** What a person has done that keeps a parcel from getting a pull request that it lacks. */
  async refusalOf(parcel: PackedParcel): Promise<ParcelView | undefined> {
    const { branch, content } = parcel;
    for (const destination of this.changesOf(parcel).keys()) {
      if (destination.requests.has(branch)) continue;
      const ended = await destination.lastEnded(branch);
      if (ended && !ended.isMerged && markIn(ended, 'pull request')?.content === content)
        return viewOf(parcel, 'declined', [destination.linkTo(ended)]);
      const head = await destination.headOf(branch);
      // After a squash merge, the branch still has commits that the base lacks.
      if (head && !destination.isOwn(branch, head) && !(ended?.isMerged && ended.head === head))
        return viewOf(parcel, 'blocked');
    }
    return undefined;
  }

  async send(parcel: PackedParcel, open: OpenParcel | undefined): Promise<ParcelView> {
    const { clerk, destinations } = this.parts;
    const { branch } = parcel;
    const legs = await this.legsOf(parcel);
    const stale = legs.filter(({ difference }) => !difference || !isCurrent(difference));
    const spare = (open?.requests ?? []).filter((request) => !legs.some((leg) => leg.request === request));

    if (open && stale.length + spare.length > 0) {
      const states = await open.reviewStates();
      const approved = open.requests.filter((request) => states.get(request) === 'approved');
      const hasGrown = open.among(parcel.pieces).length < parcel.pieces.length;
      if (approved.length > 0 && (hasGrown || this.isUnsure(open))) return open.viewAs('approved');
      // The comment goes first: after the push, a later run could not tell that there was an approval.
      for (const request of approved) {
        const difference = stale.find((leg) => leg.request === request)?.difference;
        if (difference || spare.includes(request)) await this.explain(request, open, parcel.recorded, difference);
      }
    }

    const title = pullRequestTitle(parcel);
    await this.expectSameBases(legs.filter((leg) => stale.includes(leg) || !leg.request).map((leg) => leg.destination));
    for (const { destination, tree } of stale) {
      const what = `${destination.branchOf(branch)} to ${destination.parts.name}: ${title}`;
      const parent =
        destination === destinations.home ? this.snapshots.startOf(branch) : destination.parts.committer.head;
      await clerk.does('push', what, () => destination.push(branch, { tree, title, parent }));
    }
    for (const request of spare) await this.close(request);
    const links = await publish(
      parcel,
      legs.map(({ destination }) => destination),
      this.parts,
    );
    return viewOf(parcel, parcel.isApproved ? 'approved' : 'open', links);
  }

  /** Closes a parcel's pull requests. False if they stay, since a cluster that has failed may still need them. */
  async withdraw(open: OpenParcel): Promise<boolean> {
    if (this.isUnsure(open)) return false;
    await this.expectSameBases([this.parts.destinations.home]);
    for (const [request, state] of await open.reviewStates()) {
      if (state === 'approved') await this.explain(request, open, []);
      await this.close(request);
    }
    return true;
  }

  /** Without its mark, so that no run takes it for one that a person has closed. */
  private async close(request: OpenRequest): Promise<void> {
    const { forge } = request.destination.parts;
    await this.parts.clerk.does('close', request.url, () =>
      forge.editPullRequest(request.number, withoutMark(request), 'closed'),
    );
  }

  /** A newer snapshot alone is no reason to push. */
  private readonly counts = (path: string): boolean => !isInside(path, this.parts.project.snapshotsHome);

  private isUnsure({ recorded }: OpenParcel): boolean {
    const { unsure } = this.parts;
    return unsure.length > 0 && (recorded.length === 0 || recorded.some(({ cluster }) => unsure.includes(cluster)));
  }

  /** The one with the record comes first, since an edit that is merged without its record cannot be undone. */
  private changesOf({ changes }: PackedParcel): Map<Destination, FileChange[]> {
    const { destinations, project } = this.parts;
    const groups = groupBy(changes, ({ path }) => destinations.of(path));
    const [stray] = groups.get(undefined) ?? [];
    if (stray)
      throw new InputError({
        where: project.nameOf(stray.path),
        message: 'is in a checkout without a remote on this forge; run trueup synth and commit it',
      });
    return new Map(destinations.all.flatMap((one) => (groups.has(one) ? [[one, groups.get(one) ?? []]] : [])));
  }

  private async legsOf(parcel: PackedParcel): Promise<Leg[]> {
    const legs: Leg[] = [];
    for (const [destination, changes] of this.changesOf(parcel)) {
      const { committer } = destination.parts;
      const tree = committer.treeWith(
        destination === this.parts.destinations.home ? this.snapshots.tree() : committer.head,
        changes,
      );
      const request = destination.requests.get(parcel.branch);
      const head = request?.head ?? (await destination.headOf(parcel.branch));
      const isUsable = head && (request || destination.isOwn(parcel.branch, head));
      legs.push({
        destination,
        tree,
        request,
        difference: isUsable ? destination.compare(head, tree, this.counts) : undefined,
      });
    }
    return legs;
  }

  private async explain(
    request: OpenRequest,
    open: OpenParcel,
    now: readonly Piece[],
    difference?: Leg['difference'],
  ): Promise<void> {
    const pieces = amendmentOf(open.recorded, now, this.parts.wanted.plan);
    const text = amendmentText({ ...pieces, conflicts: [], files: [], ...difference, isClosed: !difference });
    await this.parts.clerk.does('comment', `on ${request.url}, which was approved`, () =>
      commentOnce(request.destination.parts.forge, request.number, `amends ${request.head} to ${contentOf(now)}`, text),
    );
  }
}

export function viewOf(
  parcel: Pick<PackedParcel, 'branch' | 'plan' | 'audience'>,
  status: ParcelStatus,
  links: readonly Link[] = [],
): ParcelView {
  return { branch: parcel.branch, title: pullRequestTitle(parcel), status, links };
}
