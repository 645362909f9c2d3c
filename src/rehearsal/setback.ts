import type { Trouble } from './result.js';

/** A trouble that a plan can tell of a pod that is yet to be made. */
export interface Foreseen extends Trouble {
  /** The cause without its subject, such as "would fit no node." Undefined if the pod is not its subject. */
  readonly forecast?: string;
}

/** A cause whose subject is the pod. */
export function itsPod(predicate: string, forecast = predicate): Pick<Foreseen, 'cause' | 'forecast'> {
  return { cause: `Its pod ${predicate}`, forecast };
}

/** A trouble that keeps a pod from being made, placed or started. */
export interface Setback extends Foreseen {
  /** What may end it: room on some node, a change among the pods of its namespace, either one, or nothing. */
  readonly endsWith: 'room' | 'neighbours' | 'either' | 'nothing';
}

export function isSetback(result: object): result is Setback {
  return 'endsWith' in result;
}

export function troubleOf({ reason, cause, fix }: Trouble): Trouble {
  return { reason, cause, fix };
}

export function foreseenOf(setback: Setback): Foreseen {
  return { ...troubleOf(setback), forecast: setback.forecast };
}
