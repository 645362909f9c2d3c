import { equal } from '../../core/base/json.js';
import { formatPath } from '../../core/kube/field-path.js';
import { BUILT_IN_KINDS, isCustomResource, kindOf } from '../../core/kube/kinds.js';
import { schemaAt } from '../../core/kube/schema.js';
import type { Change } from '../../core/plan/change.js';
import type { Hold } from '../../core/plan/plan.js';
import { isDroppedByFlux } from '../controllers/flux/go-types.js';
import type { Correction } from '../correction.js';

/** trueup has no schema of these, but Flux adds nothing to a manifest that has only their metadata. */
const BY_METADATA_ONLY = ['Ingress.networking.k8s.io', 'ResourceQuota'];

/** What Flux would not deliver as it is written: see `kube/flux-types.ts`. */
export function checkFluxDelivers(correction: Correction): Hold | undefined {
  const { isNew, baseline: live, recollection } = correction.target.standing;
  if (isNew || isCustomResource(live)) return undefined;
  const kind = kindOf(live);
  const isWhole = recollection?.memory.route === 'create';
  const isKnown = BUILT_IN_KINDS.has(kind) || BY_METADATA_ONLY.includes(kind);
  if (!isKnown && !isWhole)
    return {
      reason: 'unsupported',
      message: `Flux fills in blanks for what a partial ${live.kind} leaves out, and could erase its other fields. Change it by hand, or move it into an app's files, which trueup can edit.`,
    };

  for (const change of correction.changes) {
    const { path, to, policies } = change;
    const name = formatPath(path);
    if (!isWhole && !schemaAt(kind, path))
      return {
        reason: 'unsupported',
        policies,
        message: `trueup does not know what Flux sends for ${name}. Change it by hand, or move the object into an app's files, which trueup can edit.`,
      };
    if (to !== undefined && isDroppedByFlux(kind, path, to) && !goesWhenLeftOut(change, correction))
      return {
        reason: 'cannot-remove',
        policies,
        message: `Flux leaves ${name}: ${JSON.stringify(to)} out of what it sends, so the value that someone else has set would stay. Change it by hand.`,
      };
  }
  return undefined;
}

/** Server-side apply removes a field that its only manager leaves out, and a change has made Flux that. */
function goesWhenLeftOut({ path, from }: Change, { target }: Correction): boolean {
  const { recollection } = target.standing;
  const written = recollection?.memory.fields.find((field) => field.policies.length > 0 && equal(field.path, path));
  return from === undefined || (written !== undefined && (!recollection?.isConfirmed || equal(written.value, from)));
}
