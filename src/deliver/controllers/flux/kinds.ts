export const KUSTOMIZATION = 'Kustomization.kustomize.toolkit.fluxcd.io';
export const HELM_RELEASE = 'HelmRelease.helm.toolkit.fluxcd.io';
export const ARTIFACT_GENERATOR = 'ArtifactGenerator.source.extensions.fluxcd.io';
export const fluxSourceKind = (kind: string) => `${kind}.source.toolkit.fluxcd.io`;

/** What the labels and annotations of kustomize-controller start with. */
export const KUSTOMIZE_PREFIX = 'kustomize.toolkit.fluxcd.io/';
