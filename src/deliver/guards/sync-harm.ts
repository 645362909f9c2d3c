import { standInFor } from '../../cluster/operators/stand-in.js';
import type { Operated } from '../../cluster/store/operated.js';
import { replicasOf } from '../../cluster/store/rollout.js';
import { describeMove, keepsData, versionMoves } from '../../cluster/store/version-moves.js';
import { isEmpty } from '../../core/base/json.js';
import { count } from '../../core/base/words.js';
import { REDACTED } from '../../core/kube/annotations.js';
import { configReferencesOf } from '../../core/kube/config-references.js';
import { isCredentialName } from '../../core/kube/credential-names.js';
import { isDestructive } from '../../core/kube/destructive.js';
import type { Difference } from '../../core/kube/diff.js';
import { applyDifferences } from '../../core/kube/diff.js';
import { isConfig } from '../../core/kube/digests.js';
import { formatPath, getField, overlaps } from '../../core/kube/field-path.js';
import type { AnyObject } from '../../core/kube/identity.js';
import { idOf, isKind } from '../../core/kube/identity.js';
import {
  claimsMountedBy,
  claimVolumesOf,
  containersOf,
  mountedClaimsOf,
  podTemplateOf,
} from '../../core/kube/workloads.js';
import { mapAt } from '../../core/yaml/location.js';
import { immutabilityFault } from './server-rules.js';

/** What a sync would do to an object that no policy has asked for, and that the guards would refuse of a policy. */
export interface SyncHarm {
  /** Continues "The sync would". */
  readonly deed: string;
  /** The fields that do it. Empty if the harm is to the object as a whole, or if their values must not be shown. */
  readonly differences: readonly Difference[];
  /** What to do, if neither a commit of the live value nor a sync is enough. `resync` says how to have the app synced. */
  remedy?(resync: string): string;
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
    if (changesCredential(live, difference))
      return { deed: `change a credential of ${id}, at ${formatPath(difference.path)}`, differences: [] };
    const after = applyDifferences(live, [difference]);
    // Nobody can have changed an immutable field in the cluster, but a claim may have been grown there.
    const mayBeRefused = difference.cause === 'commit' || isKind(live, 'PersistentVolumeClaim');
    const deed =
      harmOfScaling(live, after, difference.cause === 'commit', operated) ??
      lostVolume(live, after) ??
      (isDestructive(difference.path, difference.to ?? '') ? `let Kubernetes delete the data of ${id}` : undefined);
    if (deed) return { deed, differences: [difference] };
    if (!mayBeRefused || !immutabilityFault(live, difference)) continue;
    const recreation = (resync: string) =>
      isKind(live, 'StatefulSet')
        ? ` or, if Git is right, delete the StatefulSet with --cascade=orphan, which keeps its pods and claims, and ${resync}`
        : '';
    return {
      deed: `fail, since the API server refuses that change of ${id}`,
      differences: [difference],
      remedy: (resync) => `First commit what the cluster has${recreation(resync)}.`,
    };
  }
  return undefined;
}

/** An object that a sync deletes. */
export interface Deletion {
  /** As the state has it or, failing that, as Git had it. If neither does, its `spec` is empty. */
  readonly object: AnyObject;
  /** Set if an operator's resource has volumes, or may have. */
  readonly hasOperatedData: boolean;
  /** The app or the set of apps that has left Git, if the object only goes with that. */
  readonly along?: AnyObject;
}

/** Judges what a sync deletes, since it has left Git. `others` are the objects that stay. */
export function harmOfPruning(
  { object: live, hasOperatedData, along }: Deletion,
  others: readonly AnyObject[],
): SyncHarm | undefined {
  const subject = along
    ? `${idOf(along)}, which has left Git, and with it ${idOf(live)}, which`
    : `${idOf(live)}, which has left Git and`;
  const deleting = (why: string) => ({ deed: `delete ${subject} ${why}`, differences: [] });
  if (isEmpty(mapAt(live, 'spec')) && (hasOperatedData || isKind(live, 'StatefulSet')))
    return deleting('may keep data');
  const hasData = live.kind.startsWith('PersistentVolume') || claimVolumesOf(live).length > 0;
  if (hasData || hasOperatedData) return deleting('keeps data');
  if (isKind(live, 'Namespace')) return deleting('takes all that is in it along');
  const user = others.find((other) => isUsedBy(live, other));
  const remedy = () => 'First put it back into Git, or copy it under another name and commit that name.';
  return user && { ...deleting(`is still used by ${idOf(user)}`), remedy };
}

function isUsedBy(config: AnyObject, workload: AnyObject): boolean {
  if (!isConfig(config) || workload.metadata.namespace !== config.metadata.namespace) return false;
  const forPulls = podTemplateOf(workload)?.spec.imagePullSecrets?.map(({ name }) => ({ kind: 'Secret', name })) ?? [];
  return [...configReferencesOf(workload), ...forPulls].some(
    ({ kind, name }) => kind === config.kind && name === config.metadata.name,
  );
}

/** Whether one literal under a name such as `PASSWORD` gives way to another. A reference to a Secret is no literal. */
function changesCredential(live: AnyObject, { path, to }: Difference): boolean {
  const [entry, key] = path.slice(-2);
  const name = key === 'value' && typeof entry === 'object' ? entry.name : key;
  const texts = [getField(live, path), to];
  return isCredentialName(String(name)) && texts.includes(REDACTED) && texts.every((text) => typeof text === 'string');
}

/** A database that someone has stopped may be in the middle of a restore, so only a commit may start it. */
function harmOfScaling(
  before: AnyObject,
  after: AnyObject,
  isCommitted: boolean,
  operated?: Operated,
): string | undefined {
  const pairs: AnyObject[][] = operated
    ? operated.parts.filter(keepsData).map((part) => [before, after].map((version) => standInFor(version, part)))
    : claimVolumesOf(before).length > 0
      ? [[before, after]]
      : [];
  const isHarmful = ([old = 0, now = 0]: number[]) => now < old || (old === 0 && now > 0 && !isCommitted);
  const [had, has] = pairs.map((pair) => pair.map(replicasOf)).find(isHarmful) ?? [];
  if (had === 0) return `start ${idOf(before)}, which keeps data and has been stopped`;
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
