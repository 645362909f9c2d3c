import { groupBy, sortBy } from '../../core/base/collections.js';
import { safeName } from '../../core/base/names.js';
import { InputError } from '../../core/base/problems.js';
import { listOf } from '../../core/base/words.js';
import type { Settings } from '../../policy/settings/settings.js';
import type { Owners } from '../forges/forge.js';
import type { WantedPiece } from './wanted.js';

const [QUIET, RESTARTS] = ['corrections', 'restarts'];
const DEFAULT_PREFIX = 'trueup/';

type SplitBy = NonNullable<NonNullable<Settings['pullRequests']>['splitBy']>;

/** The pieces that go together: in one pull request or, where they edit other repositories or branches, in one for each. */
export interface Parcel {
  readonly branch: string;
  readonly pieces: readonly WantedPiece[];
  readonly audience?: string;
  /** It leaves out whatever restarts pods. */
  readonly isQuiet?: boolean;
  /** It is cut down to the pieces that its approved pull requests have. */
  readonly isApproved?: boolean;
}

/** For each way to split: the names of a piece's parcel. */
const NAMES: Record<SplitBy, (piece: WantedPiece, ownersOf: Owners) => readonly string[]> = {
  policy: ({ subject }) => [subject.policy || 'no-policy'],
  cluster: ({ cluster }) => [cluster],
  stage: ({ subject }) => [subject.stage ?? 'no-stage'],
  namespace: ({ subject }) => [subject.namespace ?? 'cluster-wide'],
  owner: ({ subject }, ownersOf) => ownersOf(subject.file).toSorted(),
};

/** How the settings divide the work among branches. */
export class Split {
  readonly prefix: string;
  readonly by?: SplitBy;
  /** Under a split, this branch takes what cannot be split. */
  readonly quietBranch: string;
  readonly restartBranch: string;

  /** @throws InputError */
  constructor({ pullRequests, rollout }: Settings) {
    this.prefix = pullRequests?.prefix ?? DEFAULT_PREFIX;
    this.by = pullRequests?.splitBy;
    [this.quietBranch, this.restartBranch] = [this.prefix + QUIET, this.prefix + RESTARTS];
    if (this.by === 'stage' && !rollout?.stages?.length)
      throw new InputError({
        where: 'trueup.yaml',
        message: 'pullRequests.splitBy is stage, but rollout has no stages',
      });
  }

  /** People name branches `trueup/…` too, as for an upgrade. */
  names(branch: string): boolean {
    const shapes = [QUIET, RESTARTS, `(${Object.keys(NAMES).join('|')})/((?!--)[^/])+`];
    return new RegExp(`^${this.prefix}(${shapes.join('|')})$`).test(branch);
  }

  /** Without a split, the branch with the restarts has the other's pieces too. */
  overlaps(branch: string): boolean {
    return !this.by && [this.quietBranch, this.restartBranch].includes(branch);
  }

  /** The parcel of a branch that keeps to some pieces. `natural` is the one that it would have otherwise. */
  parcelOf(branch: string, pieces: readonly WantedPiece[], natural?: Parcel): Parcel {
    const usual = this.overlaps(branch)
      ? this.parcelsOf(pieces, () => [])
      : [{ branch, pieces, audience: natural?.audience }];
    return usual.find((parcel) => parcel.branch === branch) ?? { branch, pieces: [] };
  }

  parcelsOf(pieces: readonly WantedPiece[], ownersOf: Owners): Parcel[] {
    const { by, prefix } = this;
    if (!by) {
      const quiet = pieces.filter(({ subject }) => !subject.restarts);
      return [
        { branch: this.quietBranch, pieces: quiet, isQuiet: true },
        ...(quiet.length < pieces.length ? [{ branch: this.restartBranch, pieces }] : []),
      ];
    }
    const namesOf = (piece: WantedPiece) => NAMES[by](piece, ownersOf);
    const groups = groupBy(pieces, (piece) => `${prefix}${by}/${branchNameOf(namesOf(piece))}`);
    return [...groups].map(([branch, own]) => {
      const names = listOf(namesOf(own[0]));
      return { branch, pieces: own, audience: by === 'owner' ? names || 'files without an owner' : `${by} ${names}` };
    });
  }
}

function branchNameOf(names: readonly string[]): string {
  const words = names.map((name) => name.replace(/^@/, '').replace(/[/@]/g, '-').toLowerCase());
  // Git refuses a name that ends in .lock, and two hyphens set off the branch of an environment.
  return safeName(words.join('.') || 'no-owner').replace(/\.(?=lock$)|-{2,}/g, '_');
}

export function protectsVolume({ pieces }: Parcel): boolean {
  return pieces.some((piece) => piece.protectsVolume);
}

/** The order in which parcels get the room under the limit: volumes first, then what restarts nothing. */
export function byUrgency<One extends Parcel>(parcels: readonly One[]): One[] {
  const restarts = ({ pieces }: Parcel) => pieces.some(({ subject }) => subject.restarts);
  return sortBy(parcels, (parcel) => `${Number(!protectsVolume(parcel))}${Number(restarts(parcel))} ${parcel.branch}`);
}
