import { componentsOf } from '../../../cluster/operators/components.js';
import { keepsData } from '../../../cluster/store/version-moves.js';
import { uniqueBy } from '../../../core/base/collections.js';
import { isEmpty } from '../../../core/base/json.js';
import { hasHookAnnotation } from '../../../core/kube/annotations.js';
import { isConfig } from '../../../core/kube/digests.js';
import type { AnyObject } from '../../../core/kube/identity.js';
import { idOf } from '../../../core/kube/identity.js';
import { kindOf } from '../../../core/kube/kinds.js';
import { mapAt } from '../../../core/yaml/location.js';
import { appKindOf } from '../../controllers/catalog.js';
import type { SyncHarm } from '../../guards/sync-harm.js';
import { harmOfPruning } from '../../guards/sync-harm.js';
import type { SideChange } from '../../side-change.js';
import { wholeChange } from '../../side-change.js';
import { builtFor } from '../build/renderer.js';
import { isHookRun } from '../proof/shifts.js';
import type { AppObjects } from './app-objects.js';
import type { Comparison } from './comparison.js';
import { contentsOf, type DeletedObject, outlineOf } from './contents.js';

/** What a sync does to the objects that have left Git. */
export interface Pruning {
  readonly deleted: readonly SideChange[];
  /** The harm that a sync may do, if someone asks for pruning or if no annotation that we cannot see prevents it. */
  readonly possible: readonly SyncHarm[];
}

/** Judges all that the app has had and no longer builds, also of kinds that the state lacks. */
export function pruningOf({ app, build, synced, isPastWhole, objects }: Comparison): Pruning {
  const { ref } = app;
  // What a failed part or an unread input would have built must not pass for deleted.
  if (!ref?.facts || build.failures.length + build.origin.unread.length > 0) return { deleted: [], possible: [] };
  const [kind, facts] = [appKindOf(ref), ref.facts];
  const wasNeverBuilt = (object: AnyObject) => synced !== undefined && isPastWhole && !builtFor(object, synced);
  const listed = kind.resourcesOf(facts).flatMap((resource) => {
    const [object, { kind, isDropped }] = [outlineOf(resource), resource];
    if (synced && builtFor(object, synced)) return [];
    // The controller's build may have more than ours, such as the CRDs that a chart keeps outside its templates.
    return kind === 'CustomResourceDefinition' || (!isDropped && wasNeverBuilt(object)) ? [] : object;
  });
  const earlier = [...(synced?.objects.values() ?? [])].map(({ object }) => object);
  const gone = [...listed, ...earlier, ...objects.workloadsOf(app)].filter((object) => !builtFor(object, build));
  const users = [...build.objects.values()].map(({ object }) => object);

  const [deleted, possible]: [SideChange[], SyncHarm[]] = [[], []];
  for (const known of uniqueBy(gone, idOf)) {
    const found = objects.find(known);
    const object = found ?? known;
    if (object === 'absent' || isHookRun(object) || hasHookAnnotation(object)) continue;
    const isPruned = kind.prunes(facts, object);
    // One that has outlived a sync may have an annotation that spares it.
    const isDue = Boolean(found) || !wasNeverBuilt(object);
    for (const one of [{ object, isLive: Boolean(found) }, ...contentsOf(object, objects)]) {
      const along = one.object === object ? undefined : object;
      const harm = harmOfPruning({ object: one.object, hasOperatedData: hasOperatedData(one, objects), along }, users);
      const mayHarm = harm && kind.prunesIfAsked?.(object);
      // People prune a Secret without a second look, where they would stop at a claim. So one in use counts in any case.
      if (isDue && (isPruned || (mayHarm && isConfig(object))))
        deleted.push({ ...wholeChange(one.object, 'deleted'), harm });
      else if (mayHarm) possible.push(harm);
    }
  }
  return { deleted, possible };
}

function hasOperatedData({ object, isLive }: DeletedObject, { cluster }: AppObjects): boolean {
  const { operated } = cluster.store;
  if (isLive) return operated.of(object)?.parts.some(keepsData) ?? false;
  const operator = operated.operators.find(({ kind }) => kind === kindOf(object));
  if (!operator) return false;
  return isEmpty(mapAt(object, 'spec')) || componentsOf(object, operator).some(({ volumes }) => volumes.length > 0);
}
