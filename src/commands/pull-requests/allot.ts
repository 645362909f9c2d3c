import { uniqueBy } from '../../core/base/collections.js';
import type { Delay, Delayed, ParcelView, PieceName } from '../../core/plan/overview.js';
import type { Destinations } from './destinations.js';
import type { OpenParcel } from './open-parcel.js';
import { keyOf } from './pieces.js';
import type { Parcel, Split } from './split.js';
import type { WantedPiece } from './wanted.js';

export interface Allotment {
  /** Those to deliver. One that has no pieces is for a pull request that is no longer needed. */
  readonly parcels: readonly Parcel[];
  /** Those that trueup must not touch. */
  readonly untouched: readonly ParcelView[];
  readonly delayed: readonly Delayed[];
}

/** Puts the pieces into parcels as the settings split them, except that one which people have acted on keeps its pieces. */
export async function allot(
  wanted: readonly WantedPiece[],
  split: Split,
  destinations: Destinations,
  open: ReadonlyMap<string, OpenParcel>,
): Promise<Allotment> {
  const pieces = wanted.filter(({ file }) => destinations.of(file));
  const splitUp = (some: readonly WantedPiece[]) => split.parcelsOf(some, destinations.ownersOf);
  const natural = new Map(splitUp(pieces).map((parcel) => [parcel.branch, parcel]));

  const fixed = new Map<string, Parcel>();
  const untouched: ParcelView[] = [];
  for (const [branch, one] of open) {
    const parcel = split.parcelOf(branch, one.among(pieces), natural.get(branch));
    const protection = await one.protection();
    if (protection) untouched.push(one.viewAs(protection));
    // The forge is asked only if the answer matters, since most runs have nothing to do.
    const isApproved = !protection && !hasSamePieces(parcel, natural.get(branch)) && (await one.isApproved());
    if (protection || isApproved) fixed.set(branch, { ...parcel, isApproved });
  }

  const taken = new Set([...fixed.values()].flatMap(({ branch, pieces }) => (split.overlaps(branch) ? [] : pieces)));
  const rest = splitUp(pieces.filter((piece) => !taken.has(piece)));
  const free = rest.filter(({ branch }) => !fixed.has(branch));
  const placed = new Set([...fixed.values(), ...free].flatMap((parcel) => parcel.pieces));
  const shutOut = rest.flatMap(({ branch, pieces }) =>
    delayedBy(
      fixed.get(branch)?.isApproved ? 'approved' : 'depends',
      pieces.filter((piece) => !placed.has(piece)),
    ),
  );
  const unneeded = [...open.keys()].filter(
    (branch) => !fixed.has(branch) && !free.some((one) => one.branch === branch),
  );
  return {
    parcels: [
      ...free,
      ...[...fixed.values()].filter(({ isApproved }) => isApproved),
      ...unneeded.map((branch) => ({ branch, pieces: [] })),
    ],
    untouched,
    delayed: [
      ...delayedBy(
        'no-forge',
        wanted.filter(({ file }) => !destinations.of(file)),
      ),
      ...uniqueBy(shutOut, keyOf),
    ],
  };
}

function hasSamePieces({ pieces }: Parcel, other: Parcel | undefined): boolean {
  const own = new Set(pieces);
  return own.size === (other?.pieces.length ?? 0) && (other?.pieces.every((piece) => own.has(piece)) ?? true);
}

export function delayedBy(delay: Delay, pieces: readonly PieceName[]): Delayed[] {
  return pieces.map(({ cluster, object, policy }) => ({ cluster, object, policy, delay }));
}
