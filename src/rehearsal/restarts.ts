import { Chooser, playAll } from './chooser.js';
import type { RestartResult } from './play-rollouts.js';
import { playRollouts, TROUBLES } from './play-rollouts.js';
import { Replacer } from './replace/replacer.js';
import { rolloutsByUpdate } from './replace/rollouts.js';
import type { ObjectUpdate, Scene } from './scene.js';
import { Simulation } from './simulation.js';

/** Every plan pays for these plays, so they are fewer than those of a scenario. */
const PODS_IN_ALL_PLAYS = 5000;

/** What would most likely come of each update, if all are rolled out one after another. */
export function rehearseRestarts(updates: readonly ObjectUpdate[], scene: Scene): Map<ObjectUpdate, RestartResult> {
  const rollouts = new Map([...rolloutsByUpdate(updates, scene)].filter(([, all]) => all.length > 0));
  if (rollouts.size === 0) return new Map();
  if (scene.nodes.length === 0) scene.lacks.add('Node');
  if (!scene.sketches.listOf('Pod')?.hasSums) scene.knows('Pod');
  const play = (chooser: Chooser) => playRollouts(rollouts, new Replacer(new Simulation(scene, chooser)));
  // Without nodes, no choice makes a difference.
  const plays =
    scene.nodes.length > 0
      ? playAll(PODS_IN_ALL_PLAYS / (scene.pods.length + 10 * rollouts.size), play)
      : [play(new Chooser(0))];
  return new Map(
    [...rollouts.keys()].map((update) => [update, likelyOf(plays.map((play) => play.get(update) as RestartResult))]),
  );
}

/** What happens in most plays is taken to happen. What happens in fewer is a risk. */
function likelyOf(plays: readonly RestartResult[]): RestartResult {
  const risks = [...(plays[0]?.risks ?? [])];
  const [failure, dataLoss, drainFailure] = TROUBLES.map((key) => {
    const troubles = plays.flatMap((play) => play[key] ?? []);
    const isLikely = 2 * troubles.length > plays.length || (2 * troubles.length === plays.length && plays[0]?.[key]);
    if (!isLikely) risks.push(...troubles.slice(0, 1).map((trouble) => ({ ...trouble, isUnlikely: true })));
    return isLikely && troubles[0] ? { ...troubles[0], isUncertain: troubles.length < plays.length } : undefined;
  });
  return { failure, dataLoss, drainFailure, risks };
}
