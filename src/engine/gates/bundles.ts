import { equal } from '../../core/base/json.js';
import { isHold } from '../../core/plan/plan.js';
import type { Attempts, Stops } from '../../deliver/stops.js';
import type { Target } from '../../deliver/target.js';

/**
 * A wave first tries to split the workloads that one edit changes. If no edit then reaches a target alone, it has to
 * go together with those that were left waiting: with the ones in its own app, if that will do.
 */
export function newBundles(targets: readonly Target[], attempts: Attempts, stops: Stops): Target[][] {
  return targets
    .filter((target) => isHold(attempts.get(target)))
    .flatMap((held) => {
      const left = targets.filter(
        (other) =>
          !stops.bundleOf(held).includes(other) &&
          [other, ...other.intents]
            .map((subject) => stops.on(subject))
            .some((stop) => stop?.type === 'waiting' && stop.sharesEditWith?.(held)),
      );
      const siblings = left.filter((other) => equal(appOf(other), appOf(held)));
      return left.length > 0 ? [[held, ...(siblings.length > 0 ? siblings : left)]] : [];
    });
}

function appOf({ owner }: Target): unknown {
  return owner.type === 'git' && [owner.app?.kind, owner.app?.namespace, owner.app?.name, owner.entry?.path];
}
