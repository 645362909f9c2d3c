# Written by trueup. Do not edit or revert it: change the policy, or run trueup undo.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: trueup.prod
  namespace: argocd
spec:
  destination:
    namespace: argocd
    server: https://kubernetes.default.svc
  project: default
  source:
    path: manifests/prod/sync
    repoURL: https://git.example.com/platform.git
    targetRevision: main
  syncPolicy:
    automated:
      allowEmpty: true
      prune: true
      selfHeal: true
    retry:
      backoff:
        duration: "5s"
        factor: 2
        maxDuration: "3m"
      limit: 10
      refresh: true
