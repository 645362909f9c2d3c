import { equal, own } from '../../../core/base/json.js';
import type { Difference } from '../../../core/kube/diff.js';
import { diffObjects } from '../../../core/kube/diff.js';
import type { FieldPath } from '../../../core/kube/field-path.js';
import { getField } from '../../../core/kube/field-path.js';
import type { AnyObject } from '../../../core/kube/identity.js';
import { kindOf } from '../../../core/kube/kinds.js';
import { schemaAt } from '../../../core/kube/schema.js';
import { asTolerations, isOrderTelling, isTolerationsPath, lacking } from '../../../core/kube/tolerations.js';
import { touches } from '../../../core/plan/change.js';
import type { Versions } from '../../../core/plan/versions.js';
import type { App } from '../apps/app.js';
import type { ObjectPlace } from '../apps/place.js';
import type { Write } from '../edits/write.js';

/** What one object is to be built as. */
export interface Wish extends Pick<Versions, 'desired'> {
  readonly app: App;
  /** The id of the object as the app builds it, which may lack the live object's namespace. */
  readonly id: string;
  readonly requests: readonly Request[];
  /** The app does not build the object yet. */
  readonly isNew?: boolean;
}

/** One field of a wish. */
export interface Request extends Write<ObjectPlace> {
  readonly path: FieldPath;
  readonly policies: readonly string[];
  /** A patch of ours gives the field this value already, so the request only keeps it. */
  readonly isKept: boolean;
  /** A patch of ours sets the field today, to this value or another. */
  readonly wasPatched: boolean;
}

export function keyOf(app: App, id: string): string {
  return `${app.destination} ${id}`;
}

/**
 * Whether tolerations differ only in an order that means nothing. A chart may put its own after those of its values.
 */
function isReordering({ path, from, to }: Difference): boolean {
  return (
    isTolerationsPath(path) &&
    !isOrderTelling(asTolerations(from), asTolerations(to)) &&
    asTolerations(from).length === asTolerations(to).length &&
    lacking(to, from).length + lacking(from, to).length === 0
  );
}

export function hasArrived({ path, isKept }: Request, object: AnyObject, { desired }: Wish): boolean {
  // Helm prints a null that has no default to remove, and the API server takes that for an amount of zero.
  const isAmount = schemaAt(kindOf(object), path)?.format === 'quantity';
  if (isAmount && own(getField(object, path.slice(0, -1)), String(path.at(-1))) === null) return false;
  // Reordering tolerations restarts the pods, so a kept request needs their exact order.
  return !touches(
    diffObjects(object, desired).filter((difference) => isKept || !isReordering(difference)),
    path,
  );
}

/**
 * The differences that do not lead towards the wish. Adding only some of the wished tolerations does lead towards it.
 */
export function straying(differences: readonly Difference[], after: AnyObject, wish: Wish): Difference[] {
  const { desired, requests } = wish;
  const remaining = diffObjects(after, desired);
  return differences.filter(({ path, from, to }) => {
    const goal = remaining.find((other) => touches([other], path));
    if (!goal || !isTolerationsPath(path)) return goal !== undefined;
    // Our patch will append the other tolerations. The pods would restart if that gave another order than today's.
    const isKept = requests.some((request) => request.isKept && touches([request], path));
    if (isKept && !equal(to, asTolerations(goal.to).slice(0, asTolerations(to).length))) return true;
    const lost = lacking(from, to);
    return lacking(lacking(to, from), goal.to).length > 0 || lacking(lost, goal.to).length < lost.length;
  });
}
