import { sumOf } from '../../core/base/collections.js';
import { equal } from '../../core/base/json.js';
import { listOf } from '../../core/base/words.js';
import { applyDifferences, type Difference } from '../../core/kube/diff.js';
import { type FieldPath, type FieldPlace, formatPath, getField } from '../../core/kube/field-path.js';
import type { AnyObject } from '../../core/kube/identity.js';
import { BUILT_IN_KINDS, kindOf } from '../../core/kube/kinds.js';
import { leavesBetween } from '../../core/kube/leaves.js';
import { type Manager, manages } from '../../core/kube/managers.js';
import { podTemplateOf } from '../../core/kube/workloads.js';
import { podPlacesOf } from '../operators/components.js';
import { RESTART_ANNOTATION, reactionTo } from '../operators/reaction.js';
import type { OperatedPart } from '../operators/stand-in.js';
import type { Operated } from './operated.js';
import { readyOf } from './rollout.js';

/** The components whose pods the operator restarts for a change to its resource, each with its pod counts. */
export function rollingParts(
  { parts }: Operated,
  before: AnyObject,
  after: AnyObject,
): { part: OperatedPart; replicas: number; ready: number }[] {
  return parts.flatMap((part) => {
    const { isRolling, standIn } = reactionTo(part, before, after);
    return isRolling ? [{ part, replicas: standIn.spec.replicas ?? 0, ready: sumOf(part.children, readyOf) }] : [];
  });
}

/** Notes for the plan about each part of a change that the operator will not pass on to the running pods. */
export function unreachedPodNotes({ operator, parts }: Operated, before: AnyObject, after: AnyObject): string[] {
  return parts.flatMap((part) => {
    const { standIn, idleFor, deferred, kept } = reactionTo(part, before, after);
    const { name } = standIn.metadata;
    const named = (paths: readonly FieldPath[]) => listOf(paths.map((path) => formatPath(path)));
    return [
      idleFor !== undefined && `${operator.name} restarts no pod of ${name} while the resource has ${idleFor}.`,
      deferred.length > 0 &&
        `${operator.name} does not act on this change of ${named(deferred)}, so the pods of ${name} get it only with the operator's next rollout.`,
      kept.length > 0 &&
        `${operator.name} does not take ${named(kept)} away. Remove it from ${listOf(part.children.map(({ kind, metadata }) => `${kind} ${metadata.name}`))} by hand.`,
    ].filter((note) => note !== false);
  });
}

/** Whether a change to this field of a resource, or inside it, can make the operator restart pods. */
export function isPodField({ parts }: Operated, path: FieldPath): boolean {
  return parts.some(({ component: { podFields, containers } }) => {
    const restarting = podFields.filter(({ isInPlace, overlooks }) => !isInPlace && overlooks !== 'changes');
    return podPlacesOf({ podFields: restarting, containers }).some((place) => meets(place, path));
  });
}

function describedPlacesOf({ parts }: Operated): FieldPlace[] {
  return parts.flatMap(({ component }) => [
    ...podPlacesOf(component),
    ...component.volumes.flatMap(({ size }) => size),
    ...component.required.map(([place]) => place),
  ]);
}

/**
 * Whether an operator manages a field only by accident. To add its finalizer it writes the whole resource back, with
 * every empty section of its Go type, and so comes to own sections that it never sets.
 */
export function isOnlyEchoed(operated: Operated, manager: Manager, path: FieldPath): boolean {
  return (
    manager.operation === 'Update' &&
    manages(manager, ['metadata', 'finalizers']) &&
    describedPlacesOf(operated).some((place) => meets(place, path))
  );
}

/**
 * Whether a change to a custom resource may restart pods in ways that trueup cannot predict. Setting a reclaim policy
 * to Retain restarts none.
 */
export function leavesItToOperator(
  object: AnyObject,
  differences: readonly Difference[],
  operated?: Operated,
): boolean {
  if (BUILT_IN_KINDS.has(kindOf(object)) || podTemplateOf(object)) return false;
  const after = applyDifferences(object, differences);
  const described = operated ? describedPlacesOf(operated) : [];
  // Whether two places overlap, even if one finds a list entry by its name and the other by its index.
  const isSameWay = (one: FieldPlace, other: FieldPlace) =>
    one.every(
      (step, i) =>
        i >= other.length ||
        equal(step, other[i]) ||
        (typeof step !== 'string' &&
          [object, after].some((version) => {
            const entry = getField(version, one.slice(0, i + 1));
            return entry !== undefined && entry === getField(version, other.slice(0, i + 1));
          })),
    );
  return differences
    .flatMap(({ path, from, to }) => leavesBetween(from, to, path))
    .some(({ within, to }) =>
      within[0] === 'metadata'
        ? within[1] === 'annotations' && RESTART_ANNOTATION.test(String(within[2]))
        : to !== 'Retain' && !described.some((place) => isSameWay(within, place)),
    );
}

/** Whether a path and a place overlap. A custom resource's list is one field, so the path may stop at the list. */
function meets(place: FieldPlace, path: FieldPath): boolean {
  return path.every((step, i) => i >= place.length || step === place[i]);
}
