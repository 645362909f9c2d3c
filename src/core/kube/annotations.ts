import { APPLIERS, CONTROLLER_TRAITS } from './controllers.js';
import type { FieldPath } from './field-path.js';
import type { AnyObject } from './identity.js';

export const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';
export const INSTANCE_LABEL = 'app.kubernetes.io/instance';
export const HELM_RELEASE_NAME = 'meta.helm.sh/release-name';

const domainsIn = (domains: readonly string[]) => `^(${domains.join('|').replaceAll('.', '\\.')})/`;

/** The labels and annotations of the controllers and of Helm. Setting one could delete an object, or change its owner. */
export const CONTROLLER_KEYS = new RegExp(
  `${domainsIn([...APPLIERS.map(({ group }) => group), 'helm.sh', 'meta.helm.sh'])}(?!chart$)`,
);
const BOOKKEEPING = new RegExp(domainsIn(['trueup', ...CONTROLLER_TRAITS.map(({ appliers }) => appliers[0].group)]));

/** These mark a hook: an object that Helm or a controller runs during a sync, and does not keep in sync. */
export const HOOK_ANNOTATIONS = [
  'helm.sh/hook',
  ...CONTROLLER_TRAITS.flatMap(({ hookAnnotation }) => hookAnnotation ?? []),
];

/** The annotations in which trueup remembers, on an object itself, what it has written to that object. */
export const MEMORY = {
  object: 'trueup/object',
  route: 'trueup/route',
  revision: 'trueup/revision',
  fields: 'trueup/fields',
  tolerations: 'trueup/tolerations',
  reviewed: 'trueup/reviewed',
} as const;

/** Marks a manifest written with `gitops.guard: false`, so that a guard that is still installed lets it pass. */
export const UNGUARDED = 'trueup/unguarded';

/** Marks an object that the Kustomize transformers of trueup 0.1.0 have patched. */
export const PATCH_MARK = 'trueup/patch';

/** trueup adds these hashes of the data to the ConfigMaps and Secrets that it reads. They never reach a cluster. */
export const DIGESTS = 'trueup/digests';
export const FNV32 = 'trueup/fnv32';

/** On the workload that stands in for an operator's pods: the names of those pods' claims, joined by commas. */
export const CLAIMS = 'trueup/claims';

/** Replaces a credential or a Secret's value as soon as an object is read. */
export const REDACTED = '<redacted by trueup>';

export function annotationOf(object: AnyObject, key: string): string | undefined {
  return object.metadata.annotations?.[key];
}

/** Whether a label or annotation is one that trueup, Argo CD, Flux or kubectl adds to an applied manifest. */
export function isBookkeeping([top, section, key]: FieldPath, value: unknown): boolean {
  if (top !== 'metadata' || (section !== 'labels' && section !== 'annotations')) return false;
  const isOfOwnApp = section === 'labels' && String(value).startsWith('trueup.');
  return isOfOwnApp || key === LAST_APPLIED || BOOKKEEPING.test(String(key));
}

/** Sets one annotation of a draft. Spreading the map would read them all, and a snapshot keeps what is read. */
export function annotate(
  draft: { metadata?: { annotations?: Record<string, string> } },
  key: string,
  value: string,
): void {
  draft.metadata ??= {};
  draft.metadata.annotations ??= {};
  draft.metadata.annotations[key] = value;
}

export function hasHookAnnotation(object: AnyObject): boolean {
  return HOOK_ANNOTATIONS.some((key) => annotationOf(object, key));
}

/** A snapshot has only the key of this annotation, but `keep` is its one value. */
export function isKeptByHelm(live: AnyObject): boolean {
  return annotationOf(live, 'helm.sh/resource-policy') !== undefined;
}
