# Written by trueup. Do not edit or revert it: change the policy, or run trueup undo.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "-1"
  name: trueup.prod.guard
  namespace: argocd
spec:
  destination:
    server: https://kubernetes.default.svc
  project: default
  source:
    path: manifests/prod/apply/_cluster/guard
    repoURL: https://git.example.com/platform.git
    targetRevision: main
  syncPolicy:
    automated:
      allowEmpty: false
      prune: false
      selfHeal: true
    retry:
      backoff:
        duration: "5s"
        factor: 2
        maxDuration: "3m"
      limit: 10
      refresh: true
    syncOptions:
      - ServerSideApply=true
