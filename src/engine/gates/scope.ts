import { idOf } from '../../core/kube/identity.js';
import { policiesOf } from '../../core/plan/change.js';
import type { Attempts } from '../../deliver/delivery.js';
import { deliveryTo } from '../../deliver/delivery.js';
import type { Stop, Stopped, Stops } from '../../deliver/stops.js';
import type { Target } from '../../deliver/target.js';
import type { Memory } from '../../memory/memory.js';
import { freshRestartersOf } from './restarts.js';

/** The part of the work that a run takes on. The rest of the output stays as it is. */
export interface Scope {
  /** Names of policies. */
  readonly only?: readonly string[];
  /** Names of stages. */
  readonly stage?: readonly string[];
  readonly restarts?: boolean;
  /** `only` comes from `trueup undo` alone, and not from an `--only` flag. */
  readonly isUndoAlone?: boolean;
  readonly share?: Share;
}

/** One pull request's part of the work. Each question is about an object's id, and one policy or else any. */
export interface Share {
  takes(id: string, policy?: string): boolean;
  /** What a pull request has already goes first in a wave, and is not left out for its restarts. */
  has(id: string, policy?: string): boolean;
}

function leftOut(reason: string): Stop {
  return { type: 'waiting', waitsFor: 'another-run', message: `It is left for another pull request, ${reason}.` };
}

export function isInScope({ object, fields }: Memory, { only, share }: Scope): boolean {
  if (share) return share.takes(idOf(object));
  return !only || policiesOf(fields).some((policy) => only.includes(policy));
}

/** Makes whatever the scope leaves out wait for another run. `stage` is the stage that the target is in. */
export function scopeWaits(target: Target, stage: string | undefined, scope: Scope): Stopped[] {
  if (scope.stage && !scope.stage.includes(stage ?? '')) return [[target, leftOut('by --stage')]];
  const { only, share } = scope;
  if (!only && !share) return [];
  const id = idOf(target.live);
  const others = target.intents.filter(({ policy: { name } }) => !(share?.takes(id, name) ?? only?.includes(name)));
  const record = target.standing.record ?? target.standing.predecessor;
  const isConcerned = others.length < target.intents.length || (record ? isInScope(record, scope) : share?.takes(id));
  const stop = leftOut(
    share
      ? 'since this one has other changes'
      : scope.isUndoAlone
        ? 'since an undo delivers nothing else'
        : 'by --only',
  );
  return (isConcerned ? others : [target]).map((subject) => [subject, stop]);
}

export function restartWaits(
  targets: readonly Target[],
  attempts: Attempts,
  stops: Stops,
  { share }: Scope,
): Stopped[] {
  const restarters = targets.flatMap((target) =>
    freshRestartersOf(target, deliveryTo(target, attempts), stops).filter(
      (subject) => !share?.has(idOf(target.live), 'policy' in subject ? subject.policy.name : undefined),
    ),
  );
  return restarters.map((subject) => [subject, leftOut(share ? 'since it restarts pods' : 'by --no-restarts')]);
}
