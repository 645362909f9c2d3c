import type { NotEditable } from '../../../core/yaml/editor.js';
import { Automated } from '../../../core/yaml/rewrite.js';
import type { Fault } from '../proof/proof.js';

/** Why an offer has failed. */
export interface Obstacle extends Omit<Fault, 'type'> {
  readonly type: Fault['type'] | 'automated' | 'not-editable';
  /** How many strangers read the file, if nothing else speaks against editing it. */
  readonly strangers?: number;
}

/** A request that meets several obstacles reports the one that comes first here, since it tells a person most. */
const TELLING: Obstacle['type'][] = [
  'automated',
  'refused',
  'shared',
  'not-editable',
  'side-effect',
  'unbuilt',
  'miss',
];

export function mostTelling(obstacles: readonly Obstacle[]): Obstacle | undefined {
  // Of several shared files, the one with the fewest other readers is the nearest to being the app's own.
  const crowd = ({ strangers = Number.MAX_SAFE_INTEGER }: Obstacle) => strangers;
  return obstacles.toSorted((a, b) => TELLING.indexOf(a.type) - TELLING.indexOf(b.type) || crowd(a) - crowd(b))[0];
}

export function obstacleOf(error: NotEditable, file: string): Obstacle {
  if (error instanceof Automated) {
    const message = `In ${file}, ${error.message}. Change the automation's own policy.`;
    return { type: 'automated', hold: { reason: 'automated', message } };
  }
  const message = `trueup cannot edit ${file}: ${error.message}. Change it there by hand.`;
  return { type: 'not-editable', hold: { reason: 'other-app', message } };
}
