import { unique } from '../../../core/base/collections.js';
import { equal } from '../../../core/base/json.js';
import { annotationOf, HOOK_ANNOTATIONS } from '../../../core/kube/annotations.js';
import { type Difference, diffObjects } from '../../../core/kube/diff.js';
import { type AnyObject, isKind } from '../../../core/kube/identity.js';
import { touches } from '../../../core/plan/change.js';
import type { Build } from '../build/renderer.js';
import type { Built } from '../tools/tool.js';

/** How one object differs between two builds. */
export interface Shift {
  readonly id: string;
  readonly before?: Built;
  readonly after?: Built;
  /** Empty if the object comes or goes. */
  readonly differences: readonly Difference[];
}

export function shiftsBetween(from: Build, to: Build): Shift[] {
  return unique([...from.objects.keys(), ...to.objects.keys()]).flatMap((id) => {
    const [before, after] = [from.objects.get(id), to.objects.get(id)];
    const differences = before && after ? diffObjects(before.object, after.object) : [];
    return differences.length > 0 || !before || !after ? [{ id, before, after, differences }] : [];
  });
}

export function differencesIn(shifts: readonly Shift[], id: string): readonly Difference[] {
  return shifts.flatMap((shift) => (shift.id === id ? shift.differences : []));
}

/** Whether a difference between two versions of an object is one of its chart's checksums or version labels. */
export function isDerivedIn(built: Built, difference: Difference): boolean {
  return built.part.tool.templating?.isDerived(difference, built) ?? false;
}

/** Takes out of some shifts what also differs between two builds of the same files, such as a random password. */
export function withoutNoise(shifts: readonly Shift[], noise: readonly Shift[]): Shift[] {
  const kindOf = ({ before, after }: Shift) => (before ?? after)?.object.kind;
  return shifts.flatMap((shift) => {
    if (shift.differences.length === 0)
      return noise.some((other) => other.differences.length === 0 && kindOf(other) === kindOf(shift)) ? [] : [shift];
    const random = differencesIn(noise, shift.id);
    const differences = shift.differences.filter(({ path }) => !touches(random, path));
    return differences.length > 0 ? [{ ...shift, differences }] : [];
  });
}

/**
 * A Job that runs with every sync, such as a migration. No policy can select it, since it does not exist between syncs.
 */
export function isHookRun(object: AnyObject): boolean {
  const isHook = HOOK_ANNOTATIONS.some((key) => annotationOf(object, key) !== undefined);
  return isHook && (isKind(object, 'Job') || isKind(object, 'Pod'));
}

/** Whether a hook only gets what a workload of its app is meant to get. */
export function isFollowingHook(
  { before, after, differences }: Shift,
  all: readonly Shift[],
  isWished: (id: string) => boolean,
): boolean {
  if (!before || !after || !isHookRun(after.object)) return false;
  const wished = all.filter(({ id }) => isWished(id)).flatMap((shift) => shift.differences);
  return differences.every(({ path, to }) =>
    wished.some((other) => equal([other.path.at(-1), other.to], [path.at(-1), to])),
  );
}
