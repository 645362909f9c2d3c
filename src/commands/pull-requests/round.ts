import { uniqueBy } from '../../core/base/collections.js';
import type { Problem } from '../../core/base/problems.js';
import { collecting } from '../../core/base/problems.js';
import type { Delay, Link, ParcelView, PieceName } from '../../core/plan/overview.js';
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

/** One pass over all parcels: which there are, in what order they go, and which get the room under the limit. */
export class Round {
  readonly views = new Map<string, ParcelView>();
  readonly delayed: (PieceName & { readonly delay: Delay })[] = [];
  readonly declined: Record<string, { content: string; link: Link }> = {};
  readonly problems: Problem[] = [];
  private readonly approved = new Set<string>();
  /** The branches that take room under the limit. */
  private readonly occupied: Set<string>;
  /** The pieces that their own parcel could not deliver. */
  private readonly leftOver: WantedPiece[] = [];
  private readonly sent: PackedParcel[] = [];
  private failures = 0;

  constructor(private readonly parts: RoundParts) {
    this.occupied = new Set(parts.open.keys());
  }

  /** @throws Overtaken */
  async run(): Promise<void> {
    const { split, open } = this.parts;
    const parcels = byUrgency(await this.parcels());
    const isOpen = ({ branch }: Parcel) => open.has(branch);
    const hasRest = split.by && !this.views.has(split.quietBranch) && !this.approved.has(split.quietBranch);

    // What is open goes first, since closing some of it makes room.
    for (const parcel of parcels.filter(isOpen)) await this.handle(parcel);
    for (const branch of open.keys())
      if (
        !parcels.some((parcel) => parcel.branch === branch) &&
        !this.views.has(branch) &&
        !(hasRest && branch === split.quietBranch)
      )
        await this.handle({ branch, pieces: [] }, { isGone: true });
    await this.attempt(() => this.makeRoom(0));
    for (const parcel of parcels.filter((one) => !isOpen(one))) await this.handle(parcel);

    // One Helm value may feed the workloads of two teams, so that neither's pull request can have it alone.
    if (hasRest) await this.handle({ branch: split.quietBranch, pieces: this.leftOver.splice(0) });
    const delivered = new PieceSet(this.sent.flatMap((parcel) => parcel.delivered));
    this.delay(uniqueBy(this.leftOver, keyOf).filter(delivered.lacks), 'depends');
  }

  /** The parcels as the settings split them, but for those that keep the pieces they have. */
  private async parcels(): Promise<Parcel[]> {
    const { split, destinations, wanted, open } = this.parts;
    const pieces = wanted.pieces.filter(({ file }) => destinations.of(file));
    this.delay(
      wanted.pieces.filter(({ file }) => !destinations.of(file)),
      'no-forge',
    );
    const natural = new Map(split.parcelsOf(pieces, destinations.ownersOf).map((parcel) => [parcel.branch, parcel]));

    const kept = new Map<string, Parcel>();
    for (const [branch, one] of open) {
      const parcel = split.parcelOf(branch, one.among(pieces), natural.get(branch));
      const has = new Set(parcel.pieces);
      const wants = natural.get(branch)?.pieces ?? [];
      const protection = await one.protection();
      if (protection) this.views.set(branch, one.viewAs(protection));
      // The forge is asked only if the answer matters, since most runs have nothing to do.
      else if ((has.size !== wants.length || wants.some((piece) => !has.has(piece))) && (await one.isApproved()))
        this.approved.add(branch);
      else continue;
      kept.set(branch, parcel);
    }

    const taken = new Set(
      [...kept.values()].filter(({ branch }) => !split.overlaps(branch)).flatMap((one) => one.pieces),
    );
    const free = split.parcelsOf(
      pieces.filter((piece) => !taken.has(piece)),
      destinations.ownersOf,
    );
    const rest = free.filter(({ branch }) => !kept.has(branch));
    const placed = new Set([...kept.values(), ...rest].flatMap((parcel) => parcel.pieces));
    for (const { branch, pieces: own } of free.filter(({ branch }) => kept.has(branch))) {
      const waiting = own.filter((piece) => !placed.has(piece));
      this.delay(waiting, this.approved.has(branch) ? 'approved' : 'depends');
      for (const piece of waiting) placed.add(piece);
    }
    return [...rest, ...[...kept.values()].filter(({ branch }) => this.approved.has(branch))];
  }

  private handle(parcel: Parcel, { isGone = false } = {}): Promise<void> {
    return this.attempt(async () => {
      const view = isGone ? await this.withdraw(parcel.branch) : await this.deliver(parcel);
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
    const { wanted, courier } = this.parts;
    const { branch, pieces } = parcel;
    const open = this.parts.open.get(branch);
    const unplanned = { branch, plan: planOf(pieces, wanted.plan) };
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
    return courier.send(packed, open, this.approved.has(branch));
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
    return (
      this.occupied.size + more <=
      (this.parts.wanted.inputs.project.settings.pullRequests?.limit ?? Number.POSITIVE_INFINITY)
    );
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

  private delay(pieces: readonly PieceName[], delay: Delay): void {
    for (const { cluster, object, policy } of pieces) this.delayed.push({ cluster, object, policy, delay });
  }
}
