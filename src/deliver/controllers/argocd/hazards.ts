import { annotationOf, INSTANCE_LABEL } from '../../../core/kube/annotations.js';
import type { AnyObject } from '../../../core/kube/identity.js';
import { controllerOf, isKind } from '../../../core/kube/identity.js';
import { parseImage } from '../../../core/kube/image.js';
import type { Change } from '../../../core/plan/change.js';
import type { Hold } from '../../../core/plan/plan.js';
import type { GitOps } from '../../../policy/settings/settings.js';
import type { Refusal } from '../../delivery.js';
import { refuse } from '../../delivery.js';
import type { App } from '../../git/apps/app.js';
import { nameOfApp } from '../../git/apps/app.js';
import { OWN_APP_PREFIX } from '../../owners/apps.js';
import { SYNC_OPTIONS } from './spec.js';

export const IMAGE_UPDATER_LIST = 'argocd-image-updater.argoproj.io/image-list';

/** Argo CD reads these from the live object too, not only from its manifest. */
function syncOptionsOf(object: AnyObject): string[] {
  return (annotationOf(object, SYNC_OPTIONS) ?? '').split(',').map((option) => option.trim());
}

export function automation(changes: readonly Change[], app: App): Refusal | undefined {
  const list = (app.ref?.facts && annotationOf(app.ref.facts, IMAGE_UPDATER_LIST)) ?? '';
  const watched = list.split(',').map((entry) =>
    entry
      .trim()
      .replace(/^[^=:]*=/, '')
      .replace(/:[^/]*$/, ''),
  );
  const isWatched = (image: unknown) =>
    watched.some((name) => name && `/${parseImage(String(image))?.repository}`.endsWith(`/${name}`));
  const ofImages = changes.filter(({ path, from }) => path.at(-1) === 'image' && isWatched(from));
  const message = `Argo CD Image Updater watches this image in ${nameOfApp(app)}, and would set it back. Change the updater's own constraint.`;
  return refuse(ofImages, 'automated', message);
}

export function recreation(changes: readonly Change[], live: AnyObject, built: AnyObject): Refusal | undefined {
  const options = [live, built].flatMap(syncOptionsOf);
  const isForced = options.includes('Force=true') && options.includes('Replace=true');
  const message =
    'It has Force=true and Replace=true in argocd.argoproj.io/sync-options, so Argo CD would delete it and make it anew. Remove those, or make the change by hand.';
  return isForced ? refuse(changes, 'force-replace', message) : undefined;
}

export function forceMarkOn(live: AnyObject): string | undefined {
  const option = syncOptionsOf(live).find((one) => one === 'Force=true' || one === 'Replace=true');
  return option && `${option} in ${SYNC_OPTIONS}`;
}

/** If Argo CD tracks by label, it overwrites a label that selectors often use. A pod could then leave its StatefulSet. */
export function relabelling(live: AnyObject, { tracking }: GitOps): Hold | undefined {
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
