import type { Hold } from '../../../core/plan/plan.js';

/** Thrown while a part is being found. */
export class NotFound extends Error {
  constructor(readonly hold: Hold) {
    super(hold.message);
  }
}

export function notRendered(message: string): NotFound {
  return new NotFound({ reason: 'not-rendered', message });
}
