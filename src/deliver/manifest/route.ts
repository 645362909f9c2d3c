import { isHold } from '../../core/plan/plan.js';
import { compileMatch } from '../../policy/define/match.js';
import { controllerNamed } from '../controllers/catalog.js';
import { correct } from '../correction.js';
import type { Attempt } from '../delivery.js';
import { repetitionInManifest } from '../guards/private-text.js';
import { isContested } from '../operator-holds.js';
import type { ClusterTargets, Route, Routed } from '../route.js';
import type { Stops } from '../stops.js';
import type { Target } from '../target.js';
import { isInGit } from '../target.js';
import type { ManifestOptions } from './deliver.js';
import { deliverByManifest, startOfManifest } from './deliver.js';

/** Delivers to the objects that no app deploys, by a partial manifest which the controller applies. */
export function manifestRoute(clusters: readonly ClusterTargets[]): Route<Routed> {
  const attempters = clusters.flatMap(({ targets, site: { settings }, store }) => {
    const gitops =
      controllerNamed(settings.gitops.controller).tracking?.fillIn(settings.gitops, store) ?? settings.gitops;
    const takeOver = settings.takeOver.map((match) => compileMatch(match, store));
    return targets.filter((target) => !isInGit(target)).map((target) => ({ target, gitops, takeOver }));
  });
  const known = new Map<Target, { stamp: string; attempt: Attempt }>();
  return {
    attempt(stops) {
      for (const { target, gitops, takeOver } of attempters) {
        const stamp = stops.stampOf(target);
        if (known.get(target)?.stamp === stamp) continue;
        const isTakenOver = takeOver.some((mismatchOf) => !mismatchOf(target.standing.baseline));
        known.set(target, { stamp, attempt: attemptManifest(target, stops, { ...gitops, isTakenOver }) });
      }
      return { attempts: new Map([...known].map(([target, { attempt }]) => [target, attempt])) };
    },
  };
}

function attemptManifest(target: Target, stops: Stops, options: ManifestOptions): Attempt {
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
