import { InputError } from '../../core/base/problems.js';
import type { ParcelStatus, ParcelView } from '../../core/plan/overview.js';
import type { ReviewState } from '../forges/forge.js';
import type { OpenRequest } from './destination.js';
import type { Destinations } from './destinations.js';
import { markIn } from './marks.js';
import type { Piece } from './pieces.js';
import { PieceSet, piecesIn } from './pieces.js';
import type { WantedPiece } from './wanted.js';

/** What the open pull requests of one parcel have, and what people have done with them. */
export class OpenParcel {
  /** As the record on its branch has them. */
  readonly recorded: readonly Piece[];

  constructor(
    readonly branch: string,
    readonly requests: readonly OpenRequest[],
    private readonly destinations: Destinations,
    out: string,
  ) {
    this.recorded = this.withRecord ? piecesOnBranch(this.withRecord, out) : [];
  }

  get withRecord(): OpenRequest | undefined {
    return this.requests.find(({ destination }) => destination === this.destinations.home);
  }

  /** Those of the wanted pieces that it has. */
  among(wanted: readonly WantedPiece[]): WantedPiece[] {
    const recorded = new PieceSet(this.recorded);
    return wanted.filter((piece) =>
      piece.isRecorded && this.withRecord
        ? recorded.includes(piece)
        : this.requests.some(({ paths }) => paths.has(piece.file)),
    );
  }

  /** It asks the forge each time, since an approval can come while the run plans. */
  async reviewStates(): Promise<Map<OpenRequest, ReviewState>> {
    const states = new Map<OpenRequest, ReviewState>();
    for (const request of this.requests)
      states.set(request, await request.destination.parts.forge.reviewStateOf(request.number));
    return states;
  }

  async isApproved(): Promise<boolean> {
    return [...(await this.reviewStates()).values()].includes('approved');
  }

  /** Why trueup must not touch it, if so. */
  async protection(): Promise<'taken-over' | 'half-merged' | undefined> {
    if (this.requests.some(({ isOwn }) => !isOwn)) return 'taken-over';
    // Once a companion is merged, no plan writes this record again, and an undo and the waves need it.
    const { content, companions = [] } = (this.withRecord && markIn(this.withRecord, 'pull request')) ?? {};
    for (const destination of this.destinations.all) {
      if (!companions.includes(destination.parts.name) || destination.requests.has(this.branch)) continue;
      const ended = await destination.lastEnded(this.branch);
      if (ended?.isMerged && markIn(ended, 'pull request')?.content === content) return 'half-merged';
    }
    return undefined;
  }

  viewAs(status: ParcelStatus): ParcelView {
    const links = this.requests.map((request) => request.destination.linkTo(request));
    return { branch: this.branch, title: this.requests[0]?.title ?? '', status, links };
  }
}

function piecesOnBranch({ destination, start, head, isOwn }: OpenRequest, out: string): Piece[] {
  try {
    return piecesIn(destination.parts.committer.changesBetween(start, head, out), out);
  } catch (error) {
    // A person's commit may have damaged the record. That branch is left alone anyway.
    if (isOwn || !(error instanceof InputError)) throw error;
    return [];
  }
}
