import { throwProblems } from '../../core/base/problems.js';
import type { ObjectRef } from '../../core/kube/identity.js';
import { idOf } from '../../core/kube/identity.js';
import type { PieceName } from '../../core/plan/overview.js';
import type { ClusterPlan, Plan } from '../../core/plan/plan.js';
import type { FileChange } from '../../output/files/transaction.js';
import { changesText } from '../../output/files/transaction.js';
import type { Inputs } from '../project/inputs.js';
import type { Synthesis } from '../project/runs/synthesis.js';
import { synthesize } from '../project/runs/synthesis.js';
import type { OpenParcel } from './open-parcel.js';
import type { Piece } from './pieces.js';
import { contentOf, keyOf, PieceSet, piecesIn, proposedIn } from './pieces.js';
import type { Parcel } from './split.js';
import type { WantedPiece, WholePlan } from './wanted.js';

/** A parcel that has been planned. */
export interface PackedParcel extends Parcel {
  /** Only what merging it does. */
  readonly plan: Plan;
  /** Those of its pieces that can be delivered without the other parcels. */
  readonly delivered: readonly WantedPiece[];
  readonly recorded: readonly Piece[];
  readonly changes: readonly FileChange[];
  readonly content: string;
}

/**
 * Plans one parcel by itself, so that its edits are proved, and its restarts rehearsed, without the others'.
 * @throws InputError
 */
export async function pack(parcel: Parcel, open: OpenParcel | undefined, wanted: WholePlan): Promise<PackedParcel> {
  const { inputs } = wanted;
  const { pieces } = parcel;
  const own = open?.recorded ?? [];
  const synthesis = isWhole(parcel, own, wanted)
    ? wanted
    : pieces.length > 0
      ? await planAlone(parcel, own, inputs)
      : undefined;
  throwProblems(synthesis === wanted ? [] : (synthesis?.problems ?? []));

  const all = synthesis?.changes.filter(changesText) ?? [];
  const recorded = piecesIn(all, inputs.project.out);
  const [inRecord, paths] = [new PieceSet(recorded), new Set(all.map(({ path }) => path))];
  const delivered = pieces.filter((piece) =>
    piece.isRecorded ? inRecord.has(piece.cluster, idOf(piece.object)) : paths.has(piece.file),
  );
  // trueup's own files, such as the guard, get a pull request only if they are in use and no other one would bring them.
  const isUpkeep = wanted.pieces.length === 0 && inputs.project.writtenClusters().length > 0;
  const changes = delivered.length > 0 || isUpkeep ? all : [];
  return {
    ...parcel,
    plan: planOf(delivered, (synthesis ?? wanted).plan),
    delivered,
    recorded,
    changes,
    content: contentOf(pieces),
  };
}

/** Whether the plan of the whole project is this parcel's plan too. */
function isWhole({ pieces }: Parcel, own: readonly Piece[], wanted: WholePlan): boolean {
  if (pieces.length !== wanted.pieces.length) return false;
  const reviewed = new Map(wanted.pieces.map((piece) => [keyOf(piece), piece.memory?.reviewed]));
  const isKept = (piece: Piece) => !reviewed.has(keyOf(piece)) || reviewed.get(keyOf(piece)) === piece.memory?.reviewed;
  return own.every(isKept);
}

function planAlone({ pieces, isQuiet }: Parcel, own: readonly Piece[], inputs: Inputs): Promise<Synthesis> {
  const taken = new PieceSet(pieces);
  const clusters = new Set(pieces.map(({ cluster }) => cluster));
  return synthesize({
    ...inputs,
    providers: inputs.providers.filter(({ name }) => clusters.has(name)),
    partIn: (cluster) => ({
      share: { takes: (id, policy) => taken.has(cluster, id, policy), has: () => false },
      restarts: !isQuiet,
      proposed: proposedIn(cluster, own),
    }),
  });
}

/** The part of a plan that some pieces bring about. What is held or waits is the dashboard's to tell. */
export function planOf(pieces: readonly PieceName[], plan: Plan): Plan {
  const own = new PieceSet(pieces);
  const clusters = plan.clusters.flatMap((cluster): ClusterPlan | [] => {
    const policies = new Set(pieces.filter((piece) => piece.cluster === cluster.name).map(({ policy }) => policy));
    if (policies.size === 0 && pieces.length > 0) return [];
    const isOwn = ({ object }: { object: ObjectRef }) => own.has(cluster.name, idOf(object));
    return {
      ...cluster,
      changes: cluster.changes.filter(isOwn),
      withdrawn: cluster.withdrawn.filter(isOwn),
      syncChanges: cluster.syncChanges.filter((change) => change.policies.some((policy) => policies.has(policy))),
      held: [],
      waiting: [],
      excepted: [],
      findings: [],
      notEvaluated: [],
      partlyEvaluated: [],
      wave: undefined,
    };
  });
  return { ...plan, clusters, warnings: [], failed: [], rollouts: [] };
}
