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

/** The components whose pods the operator replaces between two versions of a resource, with the number of those. */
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

/** For the plan: what of a change does not reach the pods that run. */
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

/** Whether a field of a resource is, or holds, one for which its operator restarts pods. */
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
 * To add its finalizer an operator writes the resource back, with every empty section of its Go type. It then manages
 * those, but does not set them.
 */
export function isOnlyEchoed(operated: Operated, manager: Manager, path: FieldPath): boolean {
  return (
    manager.operation === 'Update' &&
    manages(manager, ['metadata', 'finalizers']) &&
    describedPlacesOf(operated).some((place) => meets(place, path))
  );
}

/** Whether only its operator knows if a change to a custom resource restarts pods. A Retain restarts none. */
export function leavesItToOperator(
  object: AnyObject,
  differences: readonly Difference[],
  operated?: Operated,
): boolean {
  if (BUILT_IN_KINDS.has(kindOf(object)) || podTemplateOf(object)) return false;
  const after = applyDifferences(object, differences);
  const described = operated ? describedPlacesOf(operated) : [];
  // One may go into a list by a name, and the other by a number.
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

/** A resource's list is one field, so a path ends where a place goes into one. */
function meets(place: FieldPlace, path: FieldPath): boolean {
  return path.every((step, i) => i >= place.length || step === place[i]);
}
