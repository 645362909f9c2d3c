import type { Store } from '../../cluster/store/store.js';
import { applyDifferences } from '../../core/kube/diff.js';
import type { AnyObject } from '../../core/kube/identity.js';
import { idOf, isKind } from '../../core/kube/identity.js';
import type { Hold } from '../../core/plan/plan.js';
import type { Attempts } from '../../deliver/delivery.js';
import { deliveryTo } from '../../deliver/delivery.js';
import type { Stopped, Stops } from '../../deliver/stops.js';
import type { Target } from '../../deliver/target.js';
import { holdAuthors } from './hold-authors.js';

const KIND = 'StorageClass';
const KEYS = ['storageclass.kubernetes.io/is-default-class', 'storageclass.beta.kubernetes.io/is-default-class'];
const PATHS = KEYS.map((key) => ['metadata', 'annotations', key]);

function isDefault(storageClass: AnyObject): boolean {
  return KEYS.some((key) => storageClass.metadata.annotations?.[key] === 'true');
}

/** The default StorageClass moves in one step: a new one comes only if the old one goes, and the other way round. */
export function defaultClassHolds(
  targets: readonly Target[],
  attempts: Attempts,
  stops: Stops,
  store: Store,
): Stopped[] {
  const classes = targets.filter(({ live }) => isKind(live, KIND));
  const after = (target: Target) => deliveryTo(target, attempts)?.desired ?? target.standing.committed;
  /** A class whose stopped policy wants it to be, or not to be, the default. */
  const stoppedFrom = (wish: boolean) =>
    classes.find((target) => {
      const version = after(target);
      const wanted = target.intents.map((intent) => applyDifferences(version, intent.differencesFrom(version)));
      return isDefault(version) !== wish && wanted.some((one) => isDefault(one) === wish);
    });

  function judge(target: Target): Hold | undefined {
    const untouched = store.filter(KIND, isDefault).filter((live) => !classes.some((one) => one.live === live));
    store.vouchFor({ kind: KIND, query: '*: default', found: untouched, isSingle: false });
    const [rival] = [...untouched, ...classes.filter((one) => one !== target).map(after)].filter(isDefault);
    const isGaining = isDefault(after(target));
    if (isGaining !== Boolean(rival)) return undefined;
    const partner = stoppedFrom(!isGaining);
    if (partner) {
      const message = `It goes together with the change to ${idOf(partner.live)}, which this run does not deliver. Alone, it would leave the cluster with ${isGaining ? 'two default classes' : 'no default class'}.`;
      return { reason: 'depends-on-held', message };
    }
    return (
      rival && {
        reason: 'second-default',
        message: `${idOf(rival)} is the default too. Have a policy set its ${KEYS[0]} to "false", or do that by hand.`,
      }
    );
  }

  return classes.flatMap((target) => {
    const delivery = deliveryTo(target, attempts);
    const isMoving = delivery && isDefault(delivery.desired) !== isDefault(delivery.committed);
    return isMoving ? holdAuthors(target, delivery, PATHS, stops, () => judge(target)) : [];
  });
}
