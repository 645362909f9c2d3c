import { standInFor } from '../../cluster/operators/stand-in.js';
import type { Operated } from '../../cluster/store/operated.js';
import { replicasOf } from '../../cluster/store/rollout.js';
import { describeMove, keepsData, versionMoves } from '../../cluster/store/version-moves.js';
import { count } from '../../core/base/words.js';
import { isDestructive } from '../../core/kube/destructive.js';
import type { Difference } from '../../core/kube/diff.js';
import { applyDifferences } from '../../core/kube/diff.js';
import { overlaps } from '../../core/kube/field-path.js';
import type { AnyObject } from '../../core/kube/identity.js';
import { idOf, isKind } from '../../core/kube/identity.js';
import {
  claimsMountedBy,
  claimVolumesOf,
  containersOf,
  mountedClaimsOf,
  podTemplateOf,
} from '../../core/kube/workloads.js';
import { immutabilityFault } from './server-rules.js';

/** What a sync would do to an object that no policy has asked for, and that the guards would refuse of a policy. */
export interface SyncHarm {
  /** Continues "The sync would". */
  readonly deed: string;
  /** The fields that do it. Empty if the harm is to the object as a whole. */
  readonly differences: readonly Difference[];
}

/** Judges the differences that come with a sync, besides the planned ones. One that Git has made has the cause `commit`. */
export function harmOfSync(
  live: AnyObject,
  differences: readonly (Difference & { readonly cause?: string })[],
  operated?: Operated,
): SyncHarm | undefined {
  const id = idOf(live);
  const back = versionMoves(live, applyDifferences(live, differences), operated).find(({ order }) => order === 'older');
  if (back) {
    const causes = differences.filter(({ path }) => back.paths.some((other) => overlaps(path, other)));
    return { deed: `take ${id} back ${describeMove(back)}, which may not open its data`, differences: causes };
  }

  for (const difference of differences) {
    const after = applyDifferences(live, [difference]);
    // Nobody can have changed an immutable field in the cluster, but a claim may have been grown there.
    const mayBeRefused = difference.cause === 'commit' || isKind(live, 'PersistentVolumeClaim');
    const deed =
      lostMembers(live, after, operated) ??
      lostVolume(live, after) ??
      (isDestructive(difference.path, difference.to ?? '') ? `let Kubernetes delete the data of ${id}` : undefined) ??
      (mayBeRefused &&
        immutabilityFault(live, difference) &&
        `fail, since the API server refuses that change of ${id}`);
    if (deed) return { deed, differences: [difference] };
  }
  return undefined;
}

/** Judges an object that a sync deletes, since it has left Git. */
export function harmOfPruning(live: AnyObject, operated?: Operated): SyncHarm | undefined {
  const hasData = live.kind.startsWith('PersistentVolume') || claimVolumesOf(live).length > 0;
  return hasData || operated?.parts.some(keepsData)
    ? { deed: `delete ${idOf(live)}, which has left Git and keeps data`, differences: [] }
    : undefined;
}

function lostMembers(before: AnyObject, after: AnyObject, operated?: Operated): string | undefined {
  const pairs: AnyObject[][] = operated
    ? operated.parts.filter(keepsData).map((part) => [before, after].map((version) => standInFor(version, part)))
    : claimVolumesOf(before).length > 0
      ? [[before, after]]
      : [];
  const [had, has] = pairs.map((pair) => pair.map(replicasOf)).find(([old = 0, now = 0]) => now < old) ?? [];
  return had === undefined
    ? undefined
    : `scale ${idOf(before)}, which keeps data, from ${count(had, 'member')} to ${has}`;
}

function lostVolume(before: AnyObject, after: AnyObject): string | undefined {
  const mountsOf = (object: AnyObject) =>
    containersOf(podTemplateOf(object)?.spec).flatMap((container) => claimsMountedBy(container, object));
  const [lost] = [mountedClaimsOf, claimVolumesOf, mountsOf].flatMap((namesIn) =>
    namesIn(before).filter((name) => !namesIn(after).includes(name)),
  );
  return lost && `take volume ${lost} away from ${idOf(before)}`;
}
