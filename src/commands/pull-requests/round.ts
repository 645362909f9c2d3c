import { uniqueBy } from '../../core/base/collections.js';
import type { Problem } from '../../core/base/problems.js';
import { collecting } from '../../core/base/problems.js';
import type { Delayed, Link, ParcelView } from '../../core/plan/overview.js';
import { allot, delayedBy } from './allot.js';
import { type Courier, viewOf } from './courier.js';
import type { Destinations } from './destinations.js';
import type { Marks } from './marks.js';
import type { OpenParcel } from './open-parcel.js';
import type { PackedParcel } from './pack.js';
import { pack, planOf } from './pack.js';
import { contentOf, keyOf, PieceSet } from './pieces.js';
import type { Parcel } from './split.js';
import { byUrgency, protectsVolume, type Split } from './split.js';
import type { WantedPiece, WholePlan } from './wanted.js';

/** A failure that comes back for parcel after parcel is the forge's, and each try takes its retries. */
const MAX_FAILURES = 3;

export interface RoundParts {
  readonly split: Split;
  readonly destinations: Destinations;
  readonly wanted: WholePlan;
  /** By branch. */
  readonly open: ReadonlyMap<string, OpenParcel>;
  readonly courier: Courier;
  /** What the last run has noted of the parcels that a person has closed. */
  readonly declined: () => Promise<Marks['dashboard']['declined']>;
}

/** One pass over all parcels: in what order they go, and which get the room under the limit. */
export class Round {
  /** By branch. */
  readonly views = new Map<string, ParcelView>();
  readonly declined: Record<string, { content: string; link: Link }> = {};
  readonly problems: Problem[] = [];
  /** The branches that take room under the limit. */
  private readonly occupied: Set<string>;
  /** The pieces that their own parcel could not deliver. */
  private readonly leftOver: WantedPiece[] = [];
  private readonly sent: PackedParcel[] = [];
  private failures = 0;

  constructor(private readonly parts: RoundParts) {
    this.occupied = new Set(parts.open.keys());
  }

  /**
   * Gives the pieces that no pull request has.
   * @throws Overtaken
   */
  async run(): Promise<Delayed[]> {
    const { split, destinations, wanted, open } = this.parts;
    const { parcels, untouched, delayed } = await allot(wanted.pieces, split, destinations, open);
    for (const view of untouched) this.views.set(view.branch, view);
    // One Helm value may feed the workloads of two teams, so that neither's pull request can have it alone.
    const isFixed = (branch: string) =>
      this.views.has(branch) || parcels.some((one) => one.branch === branch && one.isApproved);
    const forLeftOvers = split.by && !isFixed(split.quietBranch) ? split.quietBranch : undefined;
    const inOrder = byUrgency(parcels.filter(({ branch }) => branch !== forLeftOvers));

    // What is open goes first, since closing some of it makes room.
    for (const parcel of inOrder.filter(({ branch }) => open.has(branch))) await this.handle(parcel);
    await this.attempt(() => this.makeRoom(0));
    for (const parcel of inOrder.filter(({ branch }) => !open.has(branch))) await this.handle(parcel);
    if (forLeftOvers) await this.handle({ branch: forLeftOvers, pieces: this.leftOver.splice(0) });

    const delivered = new PieceSet(this.sent.flatMap((parcel) => parcel.delivered));
    return [...delayed, ...delayedBy('depends', uniqueBy(this.leftOver, keyOf).filter(delivered.lacks))];
  }

  private handle(parcel: Parcel): Promise<void> {
    return this.attempt(async () => {
      const view = await this.deliver(parcel);
      if (view) this.views.set(parcel.branch, view);
    });
  }

  private async attempt(step: () => Promise<unknown>): Promise<void> {
    if (this.failures >= MAX_FAILURES) return;
    const earlier = this.problems.length;
    await collecting(this.problems, step);
    if (this.problems.length > earlier) this.failures++;
  }

  private async deliver(parcel: Parcel): Promise<ParcelView | undefined> {
    const { split, wanted, courier } = this.parts;
    const { branch, pieces } = parcel;
    const open = this.parts.open.get(branch);
    if (pieces.length === 0 && branch !== split.quietBranch) return this.withdraw(branch);
    const unplanned = { ...parcel, plan: planOf(pieces, wanted.plan) };
    if (!open && pieces.length > 0) {
      const noted = (await this.parts.declined())[branch];
      if (noted?.content === contentOf(pieces))
        return this.decline(viewOf(unplanned, 'declined', [noted.link]), noted.content);
      if (!this.hasRoomFor(1) && !protectsVolume(parcel)) return viewOf(unplanned, 'queued');
    }

    wanted.inputs.project.options.onProgress?.(`Planning ${branch}`);
    const packed = await pack(parcel, open, wanted);
    const delivered = new Set(packed.delivered);
    this.leftOver.push(...pieces.filter((piece) => !delivered.has(piece)));
    if (packed.changes.length === 0) return this.withdraw(branch);

    const refusal = await courier.refusalOf(packed);
    if (refusal?.status === 'declined') return (await this.withdraw(branch)) ?? this.decline(refusal, packed.content);
    if (refusal) return refusal;
    if (!open && !(protectsVolume(parcel) ? await this.makeRoom(1) : this.hasRoomFor(1)))
      return viewOf(packed, 'queued');
    this.occupied.add(branch);
    this.sent.push(packed);
    return courier.send(packed, open);
  }

  private decline(view: ParcelView, content: string): ParcelView {
    for (const link of view.links) this.declined[view.branch] = { content, link };
    return view;
  }

  /** Gives a view only if the pull requests have to stay. */
  private async withdraw(branch: string): Promise<ParcelView | undefined> {
    const open = this.parts.open.get(branch);
    if (open && !(await this.parts.courier.withdraw(open))) return open.viewAs('open');
    this.occupied.delete(branch);
    return undefined;
  }

  private hasRoomFor(more: number): boolean {
    const { limit } = this.parts.wanted.inputs.project.settings.pullRequests ?? {};
    return limit === undefined || this.occupied.size + more <= limit;
  }

  /** Closes the least urgent pull requests that no one has reviewed. They are opened again when there is room. */
  private async makeRoom(more: number): Promise<boolean> {
    for (const parcel of byUrgency(this.sent).reverse()) {
      const open = this.parts.open.get(parcel.branch);
      if (this.hasRoomFor(more)) break;
      if (!open || !this.occupied.has(parcel.branch) || protectsVolume(parcel)) continue;
      const isUnreviewed = [...(await open.reviewStates()).values()].every((state) => state === 'unreviewed');
      if (isUnreviewed && !(await this.withdraw(parcel.branch)))
        this.views.set(parcel.branch, viewOf(parcel, 'queued'));
    }
    return this.hasRoomFor(more);
  }
}
