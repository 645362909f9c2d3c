import { equal } from '../../../core/base/json.js';
import { annotationOf } from '../../../core/kube/annotations.js';
import { formatPath } from '../../../core/kube/field-path.js';
import type { AnyObject } from '../../../core/kube/identity.js';
import { BUILT_IN_KINDS, isCustomResource, kindOf } from '../../../core/kube/kinds.js';
import { schemaAt } from '../../../core/kube/schema.js';
import type { Change } from '../../../core/plan/change.js';
import type { Hold } from '../../../core/plan/plan.js';
import { createsObject } from '../../../core/plan/routes.js';
import type { Correction } from '../../correction.js';
import { isDroppedByFlux } from './go-types.js';
import { KUSTOMIZE_PREFIX } from './kinds.js';

/** trueup has no schema of these kinds, but Flux adds nothing to such a manifest if it has only metadata. */
const BY_METADATA_ONLY = ['Ingress.networking.k8s.io', 'ResourceQuota'];

/** What Flux would not deliver as it is written: see `go-types.ts`. */
export function checkFluxDelivers(correction: Correction): Hold | undefined {
  const { isNew, baseline: live, recollection } = correction.target.standing;
  if (isNew || isCustomResource(live)) return undefined;
  const kind = kindOf(live);
  const isWhole = createsObject(recollection?.memory);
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

/** Server-side apply removes a field that its only manager leaves out. Flux is that manager once it has changed the field. */
function goesWhenLeftOut({ path, from }: Change, { target }: Correction): boolean {
  const { recollection } = target.standing;
  const written = recollection?.memory.fields.find((field) => field.policies.length > 0 && equal(field.path, path));
  return from === undefined || (written !== undefined && (!recollection?.isConfirmed || equal(written.value, from)));
}

/** Flux reads such a mark from the live object's labels and annotations alike. */
export function fluxMarkOn(live: AnyObject, name: string, value: string): string | undefined {
  const key = KUSTOMIZE_PREFIX + name;
  const values = [live.metadata.labels?.[key], annotationOf(live, key)];
  return values.some((one) => one?.toLowerCase() === value.toLowerCase()) ? `${key}: ${value}` : undefined;
}

export function exclusion(live: AnyObject): Hold | undefined {
  const mark = fluxMarkOn(live, 'reconcile', 'disabled') ?? fluxMarkOn(live, 'ssa', 'Ignore');
  if (!mark) return undefined;
  return {
    reason: 'reserved',
    message: `It has ${mark}, so Flux would pass over its manifest. Remove that from the object, or change it by hand.`,
  };
}
