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
}

function leftOut(reason: string): Stop {
  return { type: 'waiting', waitsFor: 'another-run', message: `It is left for another pull request, ${reason}.` };
}

export function isInScope({ fields }: Memory, { only }: Scope): boolean {
  return !only || policiesOf(fields).some((policy) => only.includes(policy));
}

/** Makes whatever `--stage` or `--only` leaves out wait for another run. `stage` is the stage that the target is in. */
export function scopeWaits(target: Target, stage: string | undefined, scope: Scope): Stopped[] {
  if (scope.stage && !scope.stage.includes(stage ?? '')) return [[target, leftOut('by --stage')]];
  const { only } = scope;
  if (!only) return [];
  const others = target.intents.filter(({ policy }) => !only.includes(policy.name));
  const record = target.standing.record ?? target.standing.predecessor;
  const isConcerned = others.length < target.intents.length || (record && isInScope(record, scope));
  const stop = leftOut(scope.isUndoAlone ? 'since an undo delivers nothing else' : 'by --only');
  return (isConcerned ? others : [target]).map((subject) => [subject, stop]);
}

export function restartWaits(targets: readonly Target[], attempts: Attempts, stops: Stops): Stopped[] {
  const restarters = targets.flatMap((target) => freshRestartersOf(target, deliveryTo(target, attempts), stops));
  return restarters.map((subject) => [subject, leftOut('by --no-restarts')]);
}
