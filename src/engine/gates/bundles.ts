import { isHold } from '../../core/plan/plan.js';
import type { Attempts } from '../../deliver/delivery.js';
import { deliveryTo } from '../../deliver/delivery.js';
import { appKeyOf } from '../../deliver/owners/owner.js';
import type { Stops } from '../../deliver/stops.js';
import type { Target } from '../../deliver/target.js';

/**
 * One edit, such as of a shared Helm value, may change more workloads than the wave has admitted. If no narrower edit
 * exists, the admitted workload is held or, where a value of ours was to give way, loses its change. It is then bundled
 * with those that wait, with the ones of its own app first.
 */
export function newBundles(targets: readonly Target[], attempts: Attempts, stops: Stops): Target[][] {
  const sharers = targets.filter((target) =>
    stops.allOn(target).some((stop) => stop.type === 'waiting' && stop.sharesEditWith),
  );
  if (sharers.length === 0) return [];
  const hasNoChange = (target: Target) =>
    !deliveryTo(target, attempts)?.fresh.length && !stops.allOn(target).some(({ type }) => type !== 'excepted');
  // A route that has holds to tell may not have got to the other targets' changes.
  const refused = targets.filter((target) => isHold(attempts.get(target)));
  return (refused.length > 0 ? refused : targets.filter(hasNoChange)).flatMap((held) => {
    const left = sharers.filter(
      (other) =>
        !stops.bundleOf(held).includes(other) &&
        stops.allOn(other).some((stop) => stop.type === 'waiting' && stop.sharesEditWith?.(held)),
    );
    const siblings = left.filter((other) => appKeyOf(other.owner) === appKeyOf(held.owner));
    return left.length > 0 ? [[held, ...(siblings.length > 0 ? siblings : left)]] : [];
  });
}
