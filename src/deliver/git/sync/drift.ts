import { getField, itemsOn } from '../../../core/kube/field-path.js';
import type { Change } from '../../../core/plan/change.js';
import { touches } from '../../../core/plan/change.js';
import type { Intent } from '../../../policy/evaluate/intent.js';
import { changesOf } from '../../../policy/evaluate/merge.js';
import type { Refusal } from '../../delivery.js';
import { refuse } from '../../delivery.js';
import type { GitCorrection } from '../correction/git-correction.js';

const IN_GIT =
  'Git has nothing to correct, and no sync is on its way, so a webhook, a controller or a person has set the live value. Change it there.';
const UNPACKED =
  'Git has nothing to correct, and no sync is on its way. If its chart has changed without a new version, raise that version. Otherwise a webhook, a controller or a person has set the live value, so change it there.';
const ONLY_LIVE =
  "Its app's files do not have that part of it, so a webhook, a controller or a person has added it. Change it there.";

/**
 * What a policy wants of the live object and not of the one that Git builds, so that no edit would help. Undefined if
 * the policy has not run on that build. The caller leaves out what a sync is about to bring.
 */
export function driftOf(correction: GitCorrection | undefined, intent: Intent): Refusal | undefined {
  if (!correction?.active.includes(intent)) return undefined;
  const { target, built, fresh } = correction;
  const changes = changesOf(intent, target.live).filter(({ path }) => !touches(fresh, path));
  const isOnlyLive = ({ path }: Change) =>
    itemsOn(path).some((item) => getField(target.live, item) && !getField(built.object, item));
  return refuse(changes, 'drifted', changes.every(isOnlyLive) ? ONLY_LIVE : built.part.packing ? UNPACKED : IN_GIT);
}
