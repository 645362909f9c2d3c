import { getOrCreate } from '../../core/base/collections.js';
import { type AnyObject, idOf } from '../../core/kube/identity.js';
import type { Attempts } from '../../deliver/delivery.js';
import { deliveryTo } from '../../deliver/delivery.js';
import type { Stop, Stopped, Stops } from '../../deliver/stops.js';
import type { Target } from '../../deliver/target.js';
import type { Policy } from '../../policy/define/policy.js';
import type { Intent } from '../../policy/evaluate/intent.js';
import { restartsOfDelivery } from './restarts.js';

interface Member {
  readonly target: Target;
  readonly intent: Intent;
}

/** The changes that one policy makes for one selected object, such as to a workload and its ConfigMap. */
export type Group = readonly Member[];

export function groupsOf(targets: readonly Target[]): Group[] {
  const groups = new Map<AnyObject, Map<Policy, Member[]>>();
  const members = targets.flatMap((target) => target.intents.map((intent) => ({ target, intent })));
  for (const member of members.filter((one) => !isSubject(one)))
    getOrCreate(
      getOrCreate(groups, member.intent.subject, () => new Map()),
      member.intent.policy,
      (): Member[] => [],
    ).push(member);
  for (const member of members.filter(isSubject))
    groups.get(member.intent.subject)?.get(member.intent.policy)?.push(member);
  return [...groups.values()].flatMap((byPolicy) => [...byPolicy.values()]);
}

function isSubject({ target, intent }: Member): boolean {
  return intent.subject === target.live;
}

function isStopped({ target, intent }: Member, type: Stop['type'], stops: Stops): boolean {
  return stops.onIntent(intent, target)?.type === type && intent.differencesFrom(target.standing.baseline).length > 0;
}

function stopRest(group: Group, stop: Stop, stops: Stops): Stopped[] {
  return group.filter(({ target, intent }) => !stops.onIntent(intent, target)).map(({ intent }) => [intent, stop]);
}

/** If the change to the selected object is held, so are the other changes of its group. */
export function groupHolds(groups: readonly Group[], stops: Stops): Stopped[] {
  return groups.flatMap((group) => {
    const held = group.find((member) => isSubject(member) && isStopped(member, 'held', stops));
    if (!held) return [];
    const message = `It goes together with the change to ${idOf(held.target.live)}, which cannot take effect yet. Deliver that first.`;
    return stopRest(group, { type: 'held', hold: { reason: 'depends-on-held', message } }, stops);
  });
}

/**
 * A group waits together, so that a ConfigMap does not change before its workload restarts. If several workloads share
 * the ConfigMap, it goes with the first one that restarts.
 */
export function groupWaits(groups: readonly Group[], attempts: Attempts, stops: Stops): Stopped[] {
  return groups.flatMap((group) => {
    const waiting = group.filter((member) => isStopped(member, 'waiting', stops));
    const isUnderWay = group.some(
      ({ target, intent }) => !stops.on(intent) && restartsOfDelivery(target, deliveryTo(target, attempts)) > 0,
    );
    const cause = waiting.find(isSubject) ?? (isUnderWay ? undefined : waiting[0]);
    const stop = cause && stops.onIntent(cause.intent, cause.target);
    if (!cause || stop?.type !== 'waiting') return [];
    const message = `It goes together with the change to ${idOf(cause.target.live)}, which waits.`;
    return stopRest(group, { ...stop, message }, stops);
  });
}
