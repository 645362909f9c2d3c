export const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';
export const ARGO_TRACKING_ID = 'argocd.argoproj.io/tracking-id';
export const HELM_RELEASE_NAME = 'meta.helm.sh/release-name';
