import type { Trouble } from './result.js';

/** A trouble that keeps a pod from being made, placed or started. */
export interface Setback extends Trouble {
  /** What may end it: room on some node, a change among the pods of its namespace, either one, or nothing. */
  readonly endsWith: 'room' | 'neighbours' | 'either' | 'nothing';
}

export function isSetback(result: object): result is Setback {
  return 'endsWith' in result;
}

export function troubleOf({ reason, cause, fix }: Trouble): Trouble {
  return { reason, cause, fix };
}
