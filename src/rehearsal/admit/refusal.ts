import type { Setback } from '../setback.js';

export function notAdmitted(why: string, fix: string, endsWith: Setback['endsWith'] = 'nothing'): Setback {
  return { reason: 'not-admitted', cause: `Its pod cannot be made: ${why}.`, fix, endsWith };
}
