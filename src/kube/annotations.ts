import type { AnyObject } from './identity.js';

export const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';
export const ARGO_TRACKING_ID = 'argocd.argoproj.io/tracking-id';
export const HELM_RELEASE_NAME = 'meta.helm.sh/release-name';

/** What trueup wrote to an object. */
export const MEMORY = {
  object: 'trueup/object',
  route: 'trueup/route',
  revision: 'trueup/revision',
  fields: 'trueup/fields',
  tolerations: 'trueup/tolerations',
} as const;

/** On a patched object: lets the later steps of its patch select it, and no namesake. */
export const PATCH_MARK = 'trueup/patch';

/** On a redacted ConfigMap or Secret, in a snapshot only. */
export const DIGESTS = 'trueup/digests';

/** Stands for a value that must not leave the cluster. */
export const REDACTED = '<redacted by trueup>';

export function annotationOf(object: AnyObject, key: string): string | undefined {
  return object.metadata.annotations?.[key];
}
