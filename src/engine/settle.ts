import { assumedGitRoute } from '../deliver/git/route.js';
import { manifestRoute } from '../deliver/manifest/route.js';
import type { Route, Routed } from '../deliver/route.js';
import { Stops } from '../deliver/stops.js';
import { compileExceptions } from './gates/exceptions.js';
import { nextStops } from './gates/gates.js';
import { firstStops } from './gates/holds.js';
import { scopeWaits } from './gates/scope.js';
import type { Survey } from './survey.js';

/** What is delivered and what is stopped, once no gate has more to say. */
export interface Settled extends Routed {
  readonly stops: Stops;
}

/** Asks the routes what they would deliver and the gates what they stop, in turn, until the gates change nothing. */
export async function settle(surveys: readonly Survey[], routes: readonly Route[]): Promise<Settled> {
  let next: Stops | Settled = firstStopsOf(surveys);
  while (next instanceof Stops) next = judged(surveys, next, await Promise.all(attempts(routes, next)));
  return next;
}

/** Like `settle`, but builds no app and is synchronous, which `tryPolicies` needs. */
export function settleWithoutRepository(survey: Survey): Settled {
  const routes = [manifestRoute([survey]), assumedGitRoute([survey])];
  let next: Stops | Settled = firstStopsOf([survey]);
  while (next instanceof Stops) next = judged([survey], next, attempts(routes, next));
  return next;
}

const attempts = <Answer>(routes: readonly Route<Answer>[], stops: Stops) => routes.map((one) => one.attempt(stops));

/** One round of the gates: the stops to ask the routes with again or, if no gate has more to say, the result. */
function judged(surveys: readonly Survey[], stops: Stops, answers: readonly Routed[]): Stops | Settled {
  const all = new Map(answers.flatMap((answer) => [...answer.attempts]));
  return nextStops(surveys, all, stops) ?? Object.assign({}, ...answers, { attempts: all, stops });
}

function firstStopsOf(surveys: readonly Survey[]): Stops {
  const stopped = surveys.flatMap(({ targets, site, store, today, scope, stageOf }) => {
    const exceptionFor = compileExceptions(site.settings.exceptions, store, today);
    return targets.flatMap((target) => [
      ...scopeWaits(target, stageOf(target.live), scope),
      ...firstStops(target, exceptionFor),
    ]);
  });
  return new Stops(new Map(stopped));
}
