import { annotationOf } from '../../../../core/kube/annotations.js';
import type { AnyObject } from '../../../../core/kube/identity.js';

/** Why `helm upgrade` would pass over an edit to this object. */
export function hookInertiaOf(built: AnyObject): string | undefined {
  const hook = annotationOf(built, 'helm.sh/hook');
  if (!hook || hook.includes('upgrade')) return undefined;
  return `It is a Helm hook (${hook}), which an upgrade does not touch: it changes when the release is installed anew.`;
}

export function isHook(object: AnyObject): boolean {
  return annotationOf(object, 'helm.sh/hook') !== undefined;
}
