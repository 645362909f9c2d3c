# Written by trueup. Do not edit or revert it: change the policy, or run trueup undo.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "1"
  name: trueup.prod.adopted
  namespace: argocd
spec:
  destination:
    server: https://kubernetes.default.svc
  ignoreDifferences:
    - group: "*"
      jsonPointers:
        - /spec/replicas
      kind: "*"
  project: default
  source:
    directory:
      include: "{apply/*/adopted/*.yaml,gates/adopted.yaml}"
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
      - RespectIgnoreDifferences=true
