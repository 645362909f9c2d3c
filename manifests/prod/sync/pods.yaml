# Written by trueup. Do not edit or revert it: change the policy, or run trueup undo.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "1"
  name: trueup.prod.pods
  namespace: argocd
spec:
  destination:
    server: https://kubernetes.default.svc
  ignoreDifferences:
    - group: "*"
      jqPathExpressions:
        - ". | .[keys[] | select(. != \"apiVersion\" and . != \"kind\" and . != \"metadata\" and . != \"spec\")]"
        - ".metadata.annotations // empty | .[keys[] | select(. != \"trueup/revision\" and . != \"argocd.argoproj.io/tracking-id\" and . != \"argocd.argoproj.io/sync-options\")]"
      jsonPointers:
        - /spec
        - /metadata/labels
        - /metadata/uid
        - /metadata/finalizers
        - /metadata/ownerReferences
      kind: "*"
  project: default
  source:
    directory:
      include: "{apply/*/pods/*.yaml,gates/pods.yaml}"
      recurse: true
    path: manifests/prod
    repoURL: https://git.example.com/platform.git
    targetRevision: main
  syncPolicy:
    automated:
      allowEmpty: false
      prune: false
      selfHeal: false
    retry:
      backoff:
        duration: "5s"
        factor: 2
        maxDuration: "3m"
      limit: 10
      refresh: true
    syncOptions:
      - ApplyOutOfSyncOnly=true
