import { equal } from '../../core/base/json.js';
import { type Difference, diffObjects } from '../../core/kube/diff.js';
import { type FieldPath, overlaps } from '../../core/kube/field-path.js';
import type { AnyObject } from '../../core/kube/identity.js';
import type { StatefulSet } from '../../core/kube/types.js';
import { podTemplateOf } from '../../core/kube/workloads.js';
import { valueIn } from './components.js';
import type { Oversight } from './operator.js';
import { type OperatedPart, standInFor } from './stand-in.js';

export const RESTART_ANNOTATION = /restart|rolling-update/i;

/** What an operator does to the pods of one component when its resource changes. */
export interface Reaction {
  /** The component's stand-in workload, as it is after the change. */
  readonly standIn: StatefulSet;
  readonly isRolling: boolean;
  /** Set if the pods would roll, were it not for this `idleIf` condition. */
  readonly idleFor?: string;
  /** The changed fields that the operator ignores, and that reach the pods only with its next rollout. */
  readonly deferred: readonly FieldPath[];
  /** The fields that are removed from the resource, but that the operator leaves on the pods. */
  readonly kept: readonly FieldPath[];
}

export function reactionTo(part: OperatedPart, before: AnyObject, after: AnyObject): Reaction {
  const { podFields, idleFor, kind } = part.component;
  const standIn = standInFor(after, part);
  const changes = diffObjects(standInFor(before, part), standIn)
    .filter(({ path }) => path[1] === 'template')
    .map((difference) => {
      const { isInPlace, overlooks } = podFields.find(({ path }) => overlaps(path, difference.path.slice(2))) ?? {};
      const oversight = isOverlooked(overlooks, difference) ? overlooks : undefined;
      return { path: difference.path, isInPlace, oversight };
    });
  const isDue =
    changes.some(({ isInPlace, oversight }) => !isInPlace && !oversight) || rollsUnseen(part, before, after);
  const isRolling = isDue && idleFor === undefined;
  const pathsOf = (...oversights: Oversight[]) =>
    changes.filter(({ oversight }) => oversight && oversights.includes(oversight)).map(({ path }) => path);
  return {
    standIn,
    isRolling,
    idleFor: isDue ? idleFor : undefined,
    deferred: isDue ? [] : pathsOf('changes', 'swaps'),
    // A replaced pod is built afresh, and so loses a removed key. A StatefulSet is updated, and keeps it.
    kept: (isRolling && kind === 'Pod') || part.children.length === 0 ? [] : pathsOf('removals'),
  };
}

export function isOverlooked(oversight: Oversight | undefined, { from, to }: Omit<Difference, 'path'>): boolean {
  if (oversight === 'swaps') return Array.isArray(from) && Array.isArray(to) && from.length === to.length;
  return oversight === 'changes' || (oversight === 'removals' && to === undefined);
}

/** Whether the operator restarts pods for a change that the stand-in's pod template does not show. */
function rollsUnseen({ component, children }: OperatedPart, before: AnyObject, after: AnyObject): boolean {
  // Without its image field the operator falls back on a default, which is unknown and probably differs.
  const losesImage = component.containers
    .flatMap(({ image }) => Object.values(image))
    .some((places) => valueIn(before, places) !== undefined && valueIn(after, places) === undefined);
  const isRemade = component.volumes.some(
    ({ size, remakesChildren }) => remakesChildren && !equal(valueIn(before, size), valueIn(after, size)),
  );
  const annotations = children.flatMap((child) => Object.keys(podTemplateOf(child)?.metadata?.annotations ?? {}));
  return losesImage || (isRemade && annotations.some((key) => RESTART_ANNOTATION.test(key)));
}
