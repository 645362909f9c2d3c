import type { Setback } from '../setback.js';
import { itsPod } from '../setback.js';

export function notAdmitted(why: string, fix: string, endsWith: Setback['endsWith'] = 'nothing'): Setback {
  return { reason: 'not-admitted', ...itsPod(`cannot be made: ${why}.`), fix, endsWith };
}
