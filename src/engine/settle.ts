import { isHold } from '../core/plan/plan.js';
import { correct, type Target } from '../deliver/correction.js';
import type { Attempt } from '../deliver/delivery.js';
import { repetitionInManifest, repetitionInSource } from '../deliver/guards/private-text.js';
import { deliverByManifest, startOfManifest } from '../deliver/manifest/deliver.js';
import { trackingIn } from '../deliver/owners/tracking.js';
import { remember } from '../memory/remember.js';
import { compileMatch } from '../policy/define/match.js';
import { compileExceptions } from './gates/exceptions.js';
import { nextStops } from './gates/gates.js';
import { firstStops, isContested } from './gates/holds.js';
import { scopeWaits } from './gates/scope.js';
import { type Attempts, Stops } from './gates/stops.js';
import { IN_SOURCE } from './git/start.js';
import type { Survey } from './survey.js';

/** What is delivered and what is stopped, once no gate has more to say. */
export interface Settled {
  readonly attempts: Attempts;
  readonly stops: Stops;
}

/** Asks the routes and the gates in turn, until all that is delivered may pass. */
export async function settle<InGit extends { readonly attempts: Attempts }>(
  surveys: readonly Survey[],
  attemptInGit: (stops: Stops) => Promise<InGit>,
): Promise<Settled & { inGit: InGit }> {
  const attemptManifests = compileManifests(surveys);
  const inApps = surveys.flatMap(({ targets }) => targets.filter(({ owner }) => owner.type === 'git'));
  let last: { stamp: string; inGit: InGit } | undefined;
  for (let stops = firstStopsOf(surveys); ; ) {
    const stamp = inApps.map((target) => stampOf(target, stops)).join(' ');
    last = last?.stamp === stamp ? last : { stamp, inGit: await attemptInGit(stops) };
    const attempts = new Map([...attemptManifests(stops), ...last.inGit.attempts]);
    const next = nextStops(surveys, attempts, stops);
    if (!next) return { attempts, stops, inGit: last.inGit };
    stops = next;
  }
}

/** Without a repository, an app's source is taken to say what the state says, and to take any edit. */
export function settleWithoutRepository(survey: Survey): Settled {
  const attemptManifests = compileManifests([survey]);
  const inApps = survey.targets.filter(({ owner }) => owner.type === 'git');
  for (let stops = firstStopsOf([survey]); ; ) {
    const attempts = new Map([
      ...attemptManifests(stops),
      ...inApps.map((target) => [target, assumeEdited(target, stops)] as const),
    ]);
    const next = nextStops([survey], attempts, stops);
    if (!next) return { attempts, stops };
    stops = next;
  }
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

/** Changes when a target's stops do. Until then, its route need not be asked again. */
function stampOf(target: Target, stops: Stops): string {
  return [target, ...target.intents].map((subject) => Number(Boolean(stops.on(subject)))).join('');
}

function compileManifests(surveys: readonly Survey[]): (stops: Stops) => [Target, Attempt][] {
  const known = new Map<Target, { stamp: string; attempt: Attempt }>();
  const attempters = surveys.flatMap(({ targets, site: { settings }, store }) => {
    const tracking = settings.gitops.tracking ?? trackingIn(store, settings.gitops);
    const takeOver = settings.takeOver.map((match) => compileMatch(match, store));
    return targets
      .filter(({ owner }) => owner.type !== 'git')
      .map((target) => ({ target, settings, takeOver, tracking }));
  });
  return (stops) =>
    attempters.map(({ target, settings, takeOver, tracking }) => {
      const stamp = stampOf(target, stops);
      if (known.get(target)?.stamp !== stamp) {
        const isTakenOver = takeOver.some((mismatchOf) => !mismatchOf(target.standing.baseline));
        known.set(target, {
          stamp,
          attempt: attemptManifest(target, stops, { ...settings.gitops, tracking, isTakenOver }),
        });
      }
      return [target, known.get(target)?.attempt];
    });
}

function attemptManifest(target: Target, stops: Stops, options: Parameters<typeof deliverByManifest>[1]): Attempt {
  const intents = stops.activeOf(target);
  const isKeptUp = target.standing.hasManifest && !target.isLapsed && !isContested(target) && !stops.on(target);
  if (intents.length === 0 && !isKeptUp) return undefined;
  const repetition = repetitionInManifest(target.live, options.isTakenOver);
  const correction = correct(target, intents, startOfManifest(target), repetition);
  if (isHold(correction)) return correction;
  return correction.asked.length > 0 || target.standing.recollection
    ? deliverByManifest(correction, options)
    : undefined;
}

function assumeEdited(target: Target, stops: Stops): Attempt {
  const { live, standing } = target;
  const start = { present: live, version: live, earlier: [], abilities: IN_SOURCE };
  const correction = correct(target, stops.activeOf(target), start, repetitionInSource(live));
  if (isHold(correction) || correction.changes.length === 0) return isHold(correction) ? correction : undefined;
  const { final, changes } = correction;
  const memory = remember({ route: 'source', final, changes, after: standing.recollection?.memory });
  return { route: 'source', final, committed: live, changes, fresh: changes, memory };
}
