import type { FieldPath } from './field-path.js';
import type { AnyObject } from './identity.js';

export const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';
export const ARGO_TRACKING_ID = 'argocd.argoproj.io/tracking-id';
export const INSTANCE_LABEL = 'app.kubernetes.io/instance';
export const HELM_RELEASE_NAME = 'meta.helm.sh/release-name';

/** With a label or an annotation of these, a manifest could make a controller delete an object, or change who owns it. */
export const CONTROLLER_KEYS =
  /^(argocd\.argoproj\.io|(kustomize|helm)\.toolkit\.fluxcd\.io|(meta\.)?helm\.sh)\/(?!chart$)/;

/** They mark an object that is run during a sync, and is not kept. */
export const HOOK_ANNOTATIONS = ['helm.sh/hook', 'argocd.argoproj.io/hook'];

/** What trueup wrote to an object. */
export const MEMORY = {
  object: 'trueup/object',
  route: 'trueup/route',
  revision: 'trueup/revision',
  fields: 'trueup/fields',
  tolerations: 'trueup/tolerations',
  reviewed: 'trueup/reviewed',
} as const;

/** On a manifest that was written with `gitops.guard: false`, so that a guard which is still installed leaves it alone. */
export const UNGUARDED = 'trueup/unguarded';

/** On an object that the generated transformers of 0.1.0 have patched. */
export const PATCH_MARK = 'trueup/patch';

/** On a ConfigMap or Secret of the state, never in the cluster. */
export const DIGESTS = 'trueup/digests';
export const FNV32 = 'trueup/fnv32';

/** On the stand-in for an operator's pods: the names of their claims. */
export const CLAIMS = 'trueup/claims';

/** Stands for a value that must not leave the cluster. */
export const REDACTED = '<redacted by trueup>';

export function annotationOf(object: AnyObject, key: string): string | undefined {
  return object.metadata.annotations?.[key];
}

/** Whether a label or an annotation is one that a sync of ours sets along with the correction. */
export function isBookkeeping([top, section, key]: FieldPath, value: unknown): boolean {
  if (top !== 'metadata' || (section !== 'labels' && section !== 'annotations')) return false;
  const isOfOwnApp = section === 'labels' && String(value).startsWith('trueup.');
  return (
    isOfOwnApp ||
    key === LAST_APPLIED ||
    /^(trueup|argocd\.argoproj\.io|kustomize\.toolkit\.fluxcd\.io)\//.test(String(key))
  );
}

/** For a draft. Spreading its annotations would read them all, and a snapshot keeps what a policy reads. */
export function annotate(
  draft: { metadata?: { annotations?: Record<string, string> } },
  key: string,
  value: string,
): void {
  draft.metadata ??= {};
  draft.metadata.annotations ??= {};
  draft.metadata.annotations[key] = value;
}
