import { annotationOf, INSTANCE_LABEL } from '../../core/kube/annotations.js';
import { formatPath } from '../../core/kube/field-path.js';
import { type AnyObject, controllerOf, isKind } from '../../core/kube/identity.js';
import { kindOf } from '../../core/kube/kinds.js';
import { repeatedKeyIn } from '../../core/kube/repeated-keys.js';
import { schemaOfKind } from '../../core/kube/schema.js';
import type { Hold } from '../../core/plan/plan.js';
import type { GitOps } from '../../policy/settings/settings.js';
import { syncOptionsOf } from '../controllers/argocd/hazards.js';
import { OWN_APP_PREFIX } from '../owners/apps.js';

/** What about an object makes any manifest of ours harmful, whatever it says. */
export function hazardIn(live: AnyObject, gitops: Pick<GitOps, 'controller' | 'tracking'>): Hold | undefined {
  const ofController = gitops.controller === 'argocd' ? relabelling(live, gitops.tracking) : exclusion(live);
  return replacement(live) ?? ofController ?? repetition(live);
}

function replacement(live: AnyObject): Hold | undefined {
  const option = syncOptionsOf(live).find((one) => one === 'Force=true' || one === 'Replace=true');
  const mark = option ? `${option} in argocd.argoproj.io/sync-options` : fluxMarkOn(live, 'force', 'enabled');
  if (!mark) return undefined;
  return {
    reason: 'force-replace',
    message: `It has ${mark}, so its controller could delete it and fail to make it again from a partial manifest. Remove that from the object.`,
  };
}

/** Flux reads these from the live object's labels and annotations alike. */
function fluxMarkOn(live: AnyObject, name: string, value: string): string | undefined {
  const key = `kustomize.toolkit.fluxcd.io/${name}`;
  const values = [live.metadata.labels?.[key], annotationOf(live, key)];
  return values.some((one) => one?.toLowerCase() === value.toLowerCase()) ? `${key}: ${value}` : undefined;
}

function exclusion(live: AnyObject): Hold | undefined {
  const mark = fluxMarkOn(live, 'reconcile', 'disabled') ?? fluxMarkOn(live, 'ssa', 'Ignore');
  if (!mark) return undefined;
  return {
    reason: 'reserved',
    message: `It has ${mark}, so Flux would pass over its manifest. Remove that from the object, or change it by hand.`,
  };
}

/** Tracking by label overwrites a label that selectors often use. A pod would leave its StatefulSet. */
function relabelling(live: AnyObject, tracking: GitOps['tracking']): Hold | undefined {
  const value = live.metadata.labels?.[INSTANCE_LABEL];
  if (value === undefined || value.startsWith(OWN_APP_PREFIX) || tracking === 'annotation') return undefined;
  if (tracking)
    return {
      reason: 'reserved',
      message: `Argo CD tracks by ${tracking}, and would overwrite its label ${INSTANCE_LABEL}. Switch Argo CD to annotation tracking, or change it by hand.`,
    };
  const message = `If Argo CD tracks by label it would overwrite ${INSTANCE_LABEL}, and the pod would leave its workload. The state does not tell; if it tracks by annotation, say so in trueup.yaml:\ngitops: { tracking: annotation }`;
  return isKind(live, 'Pod') && controllerOf(live) ? { reason: 'reserved', message } : undefined;
}

/** Argo CD cannot compare such an object, and then syncs nothing else in its app either. */
function repetition(live: AnyObject): Hold | undefined {
  const path = repeatedKeyIn(live, schemaOfKind(kindOf(live)));
  return (
    path && {
      reason: 'invalid',
      message: `It has ${formatPath(path)} twice, which server-side apply cannot merge. Remove one of them.`,
    }
  );
}
