import type { Hold } from '../../../core/plan/plan.js';

/** Thrown where a part of an app cannot be found. `partOrMissing` turns it into a hold. */
export class NotFound extends Error {
  constructor(readonly hold: Hold) {
    super(hold.message);
  }
}

export function notRendered(message: string): NotFound {
  return new NotFound({ reason: 'not-rendered', message });
}
