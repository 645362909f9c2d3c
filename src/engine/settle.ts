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
  for (let stops = firstStopsOf(surveys); ; ) {
    const routed = joined(await Promise.all(routes.map((route) => route.attempt(stops))));
    const next = nextStops(surveys, routed.attempts, stops);
    if (!next) return { ...routed, stops };
    stops = next;
  }
}

/** Like `settle`, but builds no app and is synchronous, which `tryPolicies` needs. */
export function settleWithoutRepository(survey: Survey): Settled {
  const routes = [manifestRoute([survey]), assumedGitRoute([survey])];
  for (let stops = firstStopsOf([survey]); ; ) {
    const routed = joined(routes.map((route) => route.attempt(stops)));
    const next = nextStops([survey], routed.attempts, stops);
    if (!next) return { ...routed, stops };
    stops = next;
  }
}

function joined(answers: readonly Routed[]): Routed {
  return Object.assign({}, ...answers, { attempts: new Map(answers.flatMap(({ attempts }) => [...attempts])) });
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
